"""A cache with a size limit in bytes. Its owner is immutable, so entries are never invalidated."""

import threading
import weakref
from collections.abc import Callable, Hashable
from typing import Any

from dismax.common.cancellation import check_cancelled
from dismax.common.memory_budget import MEMORY_BUDGET

_BYTES_PER_ENTRY = 1024  # overhead of the key and the Python wrapper objects
_BUDGET_CHECK_STEP_BYTES = 256 << 10


class Cache:
    """Evicts in FIFO order, so a cache hit takes no lock. A value's size is its `nbytes`."""

    def __init__(self, max_bytes: int) -> None:
        self._max_bytes = self._free_bytes = max_bytes
        self._unchecked_bytes = 0
        self._entries: dict[Hashable, Any] = {}
        self._lock = threading.Lock()

    def __contains__(self, key: Hashable) -> bool:
        return key in self._entries

    def get_or_compute[T, *Ts](
        self, key: Hashable, compute: Callable[[*Ts], T], *arguments: *Ts
    ) -> T:
        value: T | None = self._entries.get(key)
        if value is None:
            check_cancelled()
            value = compute(*arguments)
            self._put_entry(key, value)
            if (added_bytes := self._unchecked_bytes) > _BUDGET_CHECK_STEP_BYTES:
                self._unchecked_bytes = 0
                _large_caches[id(self)] = self
                MEMORY_BUDGET.limit_caches(added_bytes)
        return value

    def clear_entries(self) -> None:
        with self._lock:
            self._entries = {}
            self._free_bytes = self._max_bytes

    def _put_entry(self, key: Hashable, value: Any) -> None:
        with self._lock:
            if key in self._entries:
                return
            self._entries[key] = value
            self._free_bytes -= (entry_bytes := _estimate_entry_bytes(value))
            self._unchecked_bytes += entry_bytes
            if self._free_bytes < 0:
                # Evicting in batches amortizes the dict's scan for its first live key.
                for oldest_key in list(self._entries)[: len(self._entries) // 8 + 1]:
                    self._free_bytes += _estimate_entry_bytes(self._entries.pop(oldest_key))
                while self._free_bytes < 0 and self._entries:
                    self._free_bytes += _estimate_entry_bytes(
                        self._entries.pop(next(iter(self._entries)))
                    )


_large_caches: weakref.WeakValueDictionary[int, Cache] = weakref.WeakValueDictionary()


def _clear_large_caches() -> None:
    for cache in _large_caches.copy().values():
        cache.clear_entries()


MEMORY_BUDGET.cache_clearers.append(_clear_large_caches)


def _estimate_entry_bytes(value: Any) -> int:
    return getattr(value, "nbytes", 0) + _BYTES_PER_ENTRY
