"""Maps a field's terms to term ids. Segments share the ids, so merges do not compare strings."""

import sys
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, count
from math import isqrt

import numpy as np
from numpy.typing import NDArray

from dismax.common.cancellation import require_executor
from dismax.index.arrays import Array
from dismax.index.cache import Cache
from dismax.index.inverted.term_code_points import TermCodePoints
from dismax.index.store.string_table import NOT_FOUND, ListStringTable, LookupKeys, StringTable

# Balances sorting the new terms at each refresh against sorting all terms now and then.
_NEW_TERMS_FACTOR = 4
_MIN_VECTORIZED_TERMS = 16
_PATTERN_CACHE_BYTES = 4 << 20
_MAX_INLINE_TERMS = 20_000  # more take too long to sort on the event loop


@dataclass(frozen=True)
class SortedTerms:
    """Terms in code point order, equal to Lucene's UTF-8 byte order.

    A term's index in `terms` is its ordinal (`term_ord`).
    """

    terms: list[str]
    term_ids: NDArray[np.int32]  # term id by ordinal
    term_ords: NDArray[np.int32]  # ordinal by term id; empty in a run of the newest terms

    def find_prefix_range(self, prefix: str) -> slice:
        """Returns the range of ordinals of the terms that start with `prefix`."""
        start, stem = bisect_left(self.terms, prefix), prefix.rstrip(chr(sys.maxunicode))
        if not stem:
            return slice(start, len(self.terms))
        return slice(start, bisect_left(self.terms, stem[:-1] + chr(ord(stem[-1]) + 1), start))

    @cached_property
    def cache(self) -> Cache:
        return Cache(_PATTERN_CACHE_BYTES)

    @cached_property
    def code_points(self) -> TermCodePoints:
        if len(self.terms) > _MAX_INLINE_TERMS:
            require_executor()
        return TermCodePoints(self.terms)


_NO_SORTED_TERMS = SortedTerms([], np.empty(0, np.int32), np.empty(0, np.int32))


@dataclass(slots=True)
class DecodedTerms:
    """The Python strings of a dictionary's first terms, which a larger dictionary can build on."""

    terms: list[str]
    sorted_terms: SortedTerms = _NO_SORTED_TERMS


class TermDictionary:
    """Immutable. A term's id is its index in the concatenation of `tables`.

    Each segment contributes a table of the terms that no earlier segment has. The dictionary may
    therefore contain terms that only deleted documents had.
    """

    def __init__(
        self, tables: Sequence[StringTable] = (), decoded: DecodedTerms | None = None
    ) -> None:
        self.tables = tables
        *self._bases, self._size = accumulate(map(len, tables), initial=0)
        self._decoded = decoded or DecodedTerms([])

    def __len__(self) -> int:
        return self._size

    def find_term_id(self, term: str) -> int | None:
        for table_index, table in enumerate(self.tables):
            if (index := table.find_index(term)) != NOT_FOUND:
                return self._bases[table_index] + index
        return None

    def find_term_ids(self, terms: Sequence[str]) -> NDArray[np.int32]:
        """Returns the id of each of `terms`, or `NOT_FOUND`."""
        if len(terms) < _MIN_VECTORIZED_TERMS:
            found = map(self.find_term_id, terms)
            return np.array([NOT_FOUND if item is None else item for item in found], np.int32)
        term_ids = np.full(len(terms), NOT_FOUND, np.int32)
        keys = LookupKeys(terms)
        missing = np.arange(len(terms))
        for base, table in zip(self._bases, self.tables, strict=True):
            if not len(missing):
                break
            indices = table.find_indices(keys, missing)
            is_found = indices != NOT_FOUND
            term_ids[missing[is_found]] = indices[is_found] + base
            missing = missing[~is_found]
        return term_ids

    def with_terms(self, terms: Sequence[str]) -> tuple[TermDictionary, NDArray[np.int32]]:
        """Returns a dictionary whose last table has the new `terms`, and the id of each term."""
        first_index_by_term: dict[str, int] = {}
        first_indices = np.fromiter(
            map(first_index_by_term.setdefault, terms, count(), strict=False), np.intp, len(terms)
        )
        distinct_terms = list(first_index_by_term)
        term_ids = self.find_term_ids(distinct_terms)
        new_indices = (term_ids == NOT_FOUND).nonzero()[0]
        term_ids[new_indices] = np.arange(self._size, self._size + len(new_indices))
        new_terms = ListStringTable(list(map(distinct_terms.__getitem__, new_indices.tolist())))
        if len(distinct_terms) < len(terms):
            distinct_indices = (first_indices == np.arange(len(terms))).cumsum() - 1
            term_ids = term_ids.take(distinct_indices.take(first_indices))
        return TermDictionary([*self.tables, new_terms]), term_ids

    def get_terms(self, term_ids: Array) -> list[str]:
        """Decodes only the terms of `term_ids`, which is ascending."""
        bounds = term_ids.searchsorted([*self._bases, self._size]).tolist()
        terms: list[str] = []
        for index, (base, table) in enumerate(zip(self._bases, self.tables, strict=True)):
            terms += table.take_strings(term_ids[bounds[index] : bounds[index + 1]] - base)
        return terms

    @property
    def terms(self) -> list[str]:
        """All terms, by id."""
        terms = self._decoded.terms
        if len(terms) < self._size:
            terms = self._decoded.terms = terms + self.get_terms(np.arange(len(terms), self._size))
        return terms

    @cached_property
    def sorted_runs(self) -> list[SortedTerms]:
        """All terms, in one or two disjoint runs.

        The second has the few terms that are newer than the first, which a refresh therefore keeps
        with its signatures.
        """
        previous = self._decoded.sorted_terms
        new_ids = np.arange(len(previous.terms), self._size, dtype=np.int32)
        if not 0 < len(new_ids) <= _NEW_TERMS_FACTOR * isqrt(len(previous.terms)):
            return [self.get_sorted_terms()]
        terms = self.get_terms(new_ids)
        order = sorted(range(len(terms)), key=terms.__getitem__)
        return [previous, SortedTerms(sorted(terms), new_ids[order], _NO_SORTED_TERMS.term_ords)]

    def get_sorted_terms(self) -> SortedTerms:
        previous = self._decoded.sorted_terms
        if len(previous.terms) == self._size:
            return previous
        if self._size > _MAX_INLINE_TERMS:
            require_executor()
        terms = self.terms
        new_ids = sorted(range(len(previous.terms), self._size), key=terms.__getitem__)
        slots = [bisect_left(previous.terms, terms[term_id]) for term_id in new_ids]
        term_ids = np.insert(previous.term_ids, slots, new_ids)
        term_ords = np.empty(self._size, np.int32)
        term_ords[term_ids] = np.arange(self._size)
        sorted_terms = SortedTerms(
            list(map(terms.__getitem__, term_ids.tolist())), term_ids, term_ords
        )
        self._decoded.sorted_terms = sorted_terms
        return sorted_terms
