"""The process's memory budget, like Elasticsearch's parent circuit breaker.

Work is admitted if the measured private memory, plus what running work has reserved, plus its own
estimate stays under a share of the limit.
"""

import gc
import math
import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dismax.common.allocator import get_free_heap_bytes, release_freed_memory
from dismax.common.monotonic import get_monotonic_time
from dismax.common.units import format_byte_size
from dismax.errors import ApiError

if TYPE_CHECKING:
    import psutil

# Shares of the limit. Writes stop first, which leaves room to search and to delete.
WRITE_SHARE = 0.8
READ_SHARE = 0.9
_CACHE_SHARE = 0.7
_MAX_UNMEASURED_CACHE_SHARE = 0.002
MIN_LIMIT_BYTES = 128 << 20
_MAX_UNMEASURED_BYTES = 1 << 20  # small estimates share one measurement
_MEASUREMENT_LIFETIME_SECONDS = 0.02
_MIN_SECONDS_BETWEEN_RECLAIMS = 0.25
_CGROUP_ROOT = Path("/sys/fs/cgroup")


class CircuitBreakingError(ApiError):
    type = "circuit_breaking_exception"
    status = 429


class MemoryBudget:
    def __init__(self) -> None:
        self.reserved_bytes = 0
        self.tripped_count = 0
        self.cache_clearers: list[Callable[[], None]] = []
        self._unmeasured_bytes = {WRITE_SHARE: 0, READ_SHARE: 0}
        self._unmeasured_cache_bytes = 0
        self._next_reclaim_time = 0.0
        self._last_measurement = -math.inf, 0
        self._lock = threading.Lock()

    @cached_property
    def limit_bytes(self) -> int:
        """Can be assigned. The default is the least that the machine and its limits allow."""
        import psutil

        total_bytes = psutil.virtual_memory().total
        return int(min(total_bytes, *_read_cgroup_limits(), *self._resource_limits))

    def measure_private_bytes(self) -> int:
        """Resident memory without the pages of files, which the kernel can drop."""
        info = _get_process(os.getpid()).memory_info()
        private_bytes = int(info.rss - getattr(info, "shared", 0))
        self._last_measurement = get_monotonic_time(), private_bytes
        return private_bytes

    def get_recent_private_bytes(self) -> int:
        """A measurement costs as much as a tenth of a small search."""
        time, private_bytes = self._last_measurement
        is_recent = get_monotonic_time() < time + _MEASUREMENT_LIFETIME_SECONDS
        return private_bytes if is_recent else self.measure_private_bytes()

    def check_allocation(self, byte_count: int, label: str, share: float = READ_SHARE) -> None:
        """Raises `CircuitBreakingError` if `byte_count` more bytes do not fit."""
        self._unmeasured_bytes[share] += byte_count
        if self._unmeasured_bytes[share] < _MAX_UNMEASURED_BYTES and byte_count:
            return
        max_bytes = int(share * self.limit_bytes)
        if self._estimate_used_bytes() + byte_count > max_bytes:
            self._reclaim_memory()
            if (total_bytes := self._estimate_used_bytes() + byte_count) > max_bytes:
                self.tripped_count += 1
                details: dict[str, Any] = {
                    "bytes_wanted": total_bytes,
                    "bytes_limit": max_bytes,
                    "durability": "TRANSIENT",
                }
                raise CircuitBreakingError(
                    f"[parent] Data too large, data for [{label}] would be "
                    f"[{_format_bytes(total_bytes)}], which is larger than the limit of "
                    f"[{_format_bytes(max_bytes)}], {share:.0%} of --memory-limit; "
                    f"new bytes reserved: [{_format_bytes(byte_count)}]",
                    **details,
                )
        self._unmeasured_bytes[share] = 0

    def adjust_reservation(self, byte_count: int) -> None:
        with self._lock:
            self.reserved_bytes += byte_count

    @contextmanager
    def reserving(self, byte_count: int) -> Iterator[None]:
        """Never rejects the work in the block, but holds other work back."""
        self.adjust_reservation(byte_count)
        try:
            yield
        finally:
            self.adjust_reservation(-byte_count)

    def limit_caches(self, added_bytes: int) -> None:
        """Call when a cache has grown by `added_bytes`."""
        self._unmeasured_cache_bytes += added_bytes
        if self._unmeasured_cache_bytes < _MAX_UNMEASURED_CACHE_SHARE * self.limit_bytes:
            return
        self._unmeasured_cache_bytes = 0
        if self._estimate_used_bytes() > _CACHE_SHARE * self.limit_bytes:
            self._reclaim_memory()

    def _reclaim_memory(self) -> None:
        if get_monotonic_time() >= self._next_reclaim_time:
            for clear_caches in self.cache_clearers:
                clear_caches()
            gc.collect(1)
            release_freed_memory()
            self._next_reclaim_time = get_monotonic_time() + _MIN_SECONDS_BETWEEN_RECLAIMS

    def _estimate_used_bytes(self) -> int:
        used_bytes = self.measure_private_bytes()
        address_space_limit, data_limit = self._resource_limits
        if min(address_space_limit, data_limit) < math.inf:  # these count mappings, not pages
            info = _get_process(os.getpid()).memory_info()
            free_bytes = min(address_space_limit - info.vms, data_limit - getattr(info, "data", 0))
            used_bytes = max(used_bytes, int(self.limit_bytes - free_bytes) - get_free_heap_bytes())
        return used_bytes + self.reserved_bytes

    @cached_property
    def _resource_limits(self) -> tuple[float, float]:
        """`ulimit -v` and `ulimit -d`."""
        if sys.platform != "linux":
            return math.inf, math.inf
        import resource

        def read_limit(kind: int) -> float:
            limit, _ = resource.getrlimit(kind)
            return math.inf if limit == resource.RLIM_INFINITY else limit

        return read_limit(resource.RLIMIT_AS), read_limit(resource.RLIMIT_DATA)


MEMORY_BUDGET = MemoryBudget()


@cache
def _get_process(pid: int) -> psutil.Process:
    import psutil

    return psutil.Process(pid)


def _read_cgroup_limits() -> Iterator[int]:
    """Yields the limits of the process's cgroups and of their ancestors."""
    with suppress(OSError):
        for line in Path("/proc/self/cgroup").read_text().splitlines():
            _, controllers, group = line.split(":", 2)
            file_name = "memory.limit_in_bytes" if controllers else "memory.max"  # version 1, or 2
            for ancestor in (path := Path(group.lstrip("/")), *path.parents):
                with suppress(OSError, ValueError):  # another controller, or "max"
                    yield int((_CGROUP_ROOT / controllers / ancestor / file_name).read_text())


def _format_bytes(byte_count: int) -> str:
    return f"{byte_count}/{format_byte_size(byte_count)}"
