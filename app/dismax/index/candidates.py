"""A batch of doc ids to match or score, with lookup tables shared by all scorers of a query."""

from collections import deque
from contextlib import suppress
from typing import Any

import numpy as np

from dismax.index.arrays import Array, Docs

# Cost of one binary search, in `slot_by_doc` lookups.
_BINARY_SEARCH_COST = 4
_MAX_FREE_SLOT_TABLES = 4
_MIN_DOCS_FOR_REUSE = 100_000
_TABLE_SIZE_STEP = 1 << 16  # lets a table fit the snapshots after small writes
# Zeroed `slot_by_doc` tables. Clearing the used entries is faster than clearing a new table.
_free_slot_tables: deque[Array] = deque(maxlen=_MAX_FREE_SLOT_TABLES)


def _acquire_slot_table(max_doc: int) -> Array:
    with suppress(IndexError):
        if len(table := _free_slot_tables.pop()) >= max_doc:
            return table
    return np.zeros((max_doc // _TABLE_SIZE_STEP + 1) * _TABLE_SIZE_STEP, np.uint16)


class _SlotTableLease:
    """When it is freed, clears the entries at `indices` and releases `table`."""

    __slots__ = ("_indices", "_table")

    def __init__(self, indices: Array, table: Array) -> None:
        self._indices, self._table = indices, table

    def __del__(self) -> None:
        self._table[self._indices] = 0
        _free_slot_tables.append(self._table)


class Candidates:
    __slots__ = ("_indices", "_lease", "_slot_by_doc", "docs", "is_all_docs", "max_doc", "memo")

    def __init__(self, docs: Docs, max_doc: int) -> None:
        self.docs = docs
        self.max_doc = max_doc  # the size of the snapshot's doc id space
        self.is_all_docs = False  # true for all searchable docs of a small snapshot
        self.memo: dict[object, Any] = {}  # intermediate results shared between scorers
        self._indices: Array | None = None
        self._slot_by_doc: Array | None = None

    def __len__(self) -> int:
        return len(self.docs)

    @property
    def indices(self) -> Array:
        """`docs` as `np.intp`, NumPy's index dtype; converted once."""
        if self._indices is None:
            self._indices = self.docs.astype(np.intp)
        return self._indices

    @property
    def slot_by_doc(self) -> Array:
        """Maps each doc id to 1 + its index in `docs`, or to 0 if it is not a candidate.

        The array may be longer than `max_doc`, and is valid only while this object lives.
        """
        if self._slot_by_doc is None:
            dtype = np.uint16 if len(self.docs) < 0xFFFF else np.int32
            if dtype is np.uint16 and self.max_doc >= _MIN_DOCS_FOR_REUSE:
                slot_by_doc = _acquire_slot_table(self.max_doc)
                self._lease = _SlotTableLease(self.indices, slot_by_doc)
            else:
                slot_by_doc = np.zeros(self.max_doc, dtype)
            slot_by_doc[self.indices] = np.arange(1, len(self.docs) + 1, dtype=dtype)
            self._slot_by_doc = slot_by_doc
        return self._slot_by_doc

    def prefers_slot_lookup(self, posting_count: int) -> bool:
        """Whether looking up postings in `slot_by_doc` is faster than searching the postings."""
        return posting_count < _BINARY_SEARCH_COST * len(self.docs) + 100

    def slice_from(self, doc_base: int) -> tuple[int, Candidates]:
        """Returns the index of the first doc from `doc_base` on, and those docs relative to it."""
        if doc_base not in self.memo:
            offset = int(self.docs.searchsorted(base := np.int32(doc_base)))
            self.memo[doc_base] = offset, Candidates(self.docs[offset:] - base, self.max_doc)
        result: tuple[int, Candidates] = self.memo[doc_base]
        return result

    def select_subset(self, selection: Array) -> Candidates:
        return Candidates(self.docs[selection], self.max_doc)

    def copy_as_all_docs(self) -> Candidates:
        """Returns a copy with `is_all_docs` set, shared lookup tables and an empty `memo`.

        The copy must not outlive this object.
        """
        copy = Candidates(self.docs, self.max_doc)
        copy._indices, copy._slot_by_doc, copy.is_all_docs = self.indices, self.slot_by_doc, True
        return copy
