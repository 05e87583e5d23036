"""Doc values: a field's values by doc id, for range queries, sorting and aggregations."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dismax.index.arrays import (
    NO_DOCS,
    Array,
    Docs,
    Mask,
    compute_offsets,
    concatenate_arrays,
    concatenate_ranges,
    mark_run_starts,
)

# A column with a value in at least this fraction of its documents is also kept by doc id.
_MIN_DENSITY = 1 / 8
_SAMPLE_SIZE = 1024


class _RangeIndex(NamedTuple):
    values: Array  # less `offset`, in the narrowest dtype
    has_value: Mask | None  # if set, `values` is by doc id
    minimum: float
    maximum: float
    offset: int


@dataclass(eq=False)
class DocValuesColumn:
    """Parallel `docs` and `values` arrays. A multi-valued document has consecutive entries."""

    max_doc: int  # includes documents without a value
    docs: Docs
    values: Array

    def __post_init__(self) -> None:
        # The columns that this one concatenates. What they derived is not computed again.
        self._parts: Sequence[tuple[int, DocValuesColumn]] = ()

    @classmethod
    def from_unsorted_values(cls, max_doc: int, docs: Docs, values: Array) -> DocValuesColumn:
        """Builds a column, sorting the scalar values of each document."""
        if values.ndim == 1 and not mark_run_starts(docs).all():
            values = sort_within_docs(docs, values)
        return cls(max_doc, docs, values)

    @classmethod
    def concatenate_columns(
        cls, max_doc: int, parts: Sequence[tuple[int, DocValuesColumn]]
    ) -> DocValuesColumn:
        """Concatenates per-segment columns; `parts` holds (doc base, column) pairs."""
        if len(parts) == 1 and parts[0][1].max_doc == max_doc:
            return parts[0][1]
        docs = [
            column.docs + np.int32(doc_base) if doc_base else column.docs
            for doc_base, column in parts
        ]
        values = concatenate_arrays([column.values for _, column in parts], np.int64)
        result = cls(max_doc, concatenate_arrays(docs, np.int32) if docs else NO_DOCS, values)
        result._parts = parts
        return result

    @property
    def nbytes(self) -> int:
        return self.docs.nbytes + self.values.nbytes

    @cached_property
    def is_single_valued(self) -> bool:
        if self._parts:
            return all(part.is_single_valued for _, part in self._parts)
        return bool(mark_run_starts(self.docs).all())

    @cached_property
    def is_dense(self) -> bool:
        """Whether every document has exactly one value, so doc ids index `values`."""
        return len(self.docs) == self.max_doc and self.is_single_valued

    @cached_property
    def starts(self) -> NDArray[np.intp]:
        """Entry offsets by doc id: document `d` has entries `starts[d]:starts[d + 1]`."""
        if not self._parts:
            return compute_offsets(np.bincount(self.docs, minlength=self.max_doc))
        starts, next_doc, entry_count = np.empty(self.max_doc + 1, np.intp), 0, 0
        for doc_base, part in self._parts:
            starts[next_doc:doc_base] = entry_count
            next_doc = doc_base + part.max_doc
            np.add(part.starts[:-1], entry_count, out=starts[doc_base:next_doc])
            entry_count += len(part.docs)
        starts[next_doc:] = entry_count
        return starts

    @cached_property
    def min_max_indices(self) -> NDArray[np.intp]:
        """The entries with the smallest and the largest value; empty if there is none."""
        values = self.values
        return np.array([values.argmin(), values.argmax()] if len(values) else [], np.intp)

    @cached_property
    def vector_magnitudes(self) -> NDArray[np.float64]:
        """The L2 norm of each value of a vector column."""
        magnitudes: NDArray[np.float64] = np.sqrt(
            np.vecdot(self.values, self.values), dtype=np.float64
        )
        return magnitudes

    def get_values(self, docs: Array) -> tuple[NDArray[np.intp], Array]:
        """Returns (index in `docs` of each value's document, values) for `docs`."""
        if self.is_dense:
            return np.arange(len(docs)), self.values.take(docs, axis=0)
        start_offsets = self.starts.take(docs)
        end_offsets = self.starts[1:].take(docs)
        if self.is_single_valued:
            doc_indices = (start_offsets != end_offsets).nonzero()[0]
            return doc_indices, self.values.take(start_offsets.take(doc_indices), axis=0)
        counts = end_offsets - start_offsets
        return np.arange(len(docs)).repeat(counts), self.values.take(
            concatenate_ranges(start_offsets, counts), axis=0
        )

    def match_range(self, low: float, high: float) -> Mask:
        """Returns a mask of the documents that have a value with `low <= value <= high`."""
        values, has_value, minimum, maximum, offset = self._range_index
        if low > maximum or high < minimum:
            return np.zeros(self.max_doc, np.bool_)
        # A bound that excludes no value needs no pass over the values.
        in_range: Mask = (
            np.ones(len(values), np.bool_) if high >= maximum else values <= high - offset
        )
        if not low <= minimum:  # `minimum` may be NaN
            in_range &= values >= low - offset
        if has_value is None:
            return self.get_docs_with_values(in_range)
        in_range &= has_value
        return in_range

    def estimate_range_count(self, low: float, high: float) -> int:
        """Returns about the number of values with `low <= value <= high`."""
        sample = self._sorted_sample
        return (bisect_right(sample, high) - bisect_left(sample, low)) * self._sample_step

    @property
    def _sample_step(self) -> int:
        return len(self.values) // _SAMPLE_SIZE + 1

    @cached_property
    def _sorted_sample(self) -> list[float]:
        sample: list[float] = np.sort(self.values[:: self._sample_step]).tolist()
        return sample

    @cached_property
    def _range_index(self) -> _RangeIndex:
        values, offset, has_value = self.values, 0, None
        minimum, maximum = values.take(self.min_max_indices).tolist() or (0, 0)
        if values.dtype.kind in "iu" and maximum - minimum < 2**32:
            offset = minimum
            values = (values - values.dtype.type(offset)).astype(
                np.min_scalar_type(maximum - offset)
            )
        if (
            not self.is_dense
            and self.is_single_valued
            and len(values) >= self.max_doc * _MIN_DENSITY
        ):
            values_by_doc = np.zeros(self.max_doc, values.dtype)
            values_by_doc[self.docs] = values
            values, has_value = values_by_doc, self.get_docs_with_values()
        return _RangeIndex(values, has_value, minimum, maximum, offset)

    def get_docs_with_values(self, entry_mask: Mask | None = None) -> Mask:
        """Returns a mask of the documents with an entry in `entry_mask` (default: any entry)."""
        if entry_mask is not None and self.is_dense:
            return entry_mask
        mask = np.zeros(self.max_doc, np.bool_)
        mask[self.docs if entry_mask is None else self.docs.compress(entry_mask)] = True
        return mask

    def select_entries(self, entry_mask: Mask) -> DocValuesColumn:
        if entry_mask.all():
            return self
        return DocValuesColumn(self.max_doc, self.docs[entry_mask], self.values[entry_mask])

    def filter_docs(self, keep_mask: Mask, doc_id_map: Docs, max_doc: int) -> DocValuesColumn:
        """Returns a copy with only the documents in `keep_mask`, renumbered by `doc_id_map`."""
        entry_mask = keep_mask[self.docs]
        return DocValuesColumn(max_doc, doc_id_map[self.docs[entry_mask]], self.values[entry_mask])


def sort_within_docs(docs: Docs, values: Array) -> Array:
    """Returns `values`, sorted within each run of the ascending `docs`."""
    if values.dtype.kind in "iu" and values.min(initial=0) >= 0 and values.max(initial=0) < 2**32:
        # Sorting one packed key is ten times as fast as sorting by two.
        packed = np.sort(docs.astype(np.int64) << 32 | values.astype(np.int64))
        sorted_values: Array = (packed & 2**32 - 1).astype(values.dtype)
        return sorted_values
    return values[np.lexsort((values, docs))]
