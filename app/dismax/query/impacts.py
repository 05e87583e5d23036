"""Posting lists with impacts, which supply the candidates for dynamic pruning."""

from abc import abstractmethod
from dataclasses import dataclass

import numpy as np

from dismax.index.arrays import NO_DOCS, Array, Bytes, Docs, concatenate_arrays
from dismax.index.inverted.postings import Postings, SegmentPostings
from dismax.query.similarity.bm25 import Bm25FieldStatistics

NO_MATCH = -1.0
UNBOUNDED = 1e200  # finite, so multiplying by a tie_breaker of 0 gives 0 rather than NaN

# Per source, the maximum impact of any document not yet collected; `NO_MATCH` if exhausted.
MaxImpacts = dict["ImpactsSource", float]
BoundWeights = dict["TermImpactsSource", float]

IMPACT_LEVELS = 255
_MIN_POSTINGS_FOR_IMPACTS = 256
_MIN_POSTINGS_FOR_TOP_LIST = 4096
_TOP_LIST_DIVISOR = 12


class ImpactsSource:
    """A posting list with an impact per document.

    `get_max_impact()` bounds the impacts; `Scorer.get_max_score()` is non-decreasing in that bound.
    """

    cost: int
    has_impacts = False  # `get_competitive_docs` can select by impact

    @abstractmethod
    def get_max_impact(self) -> float: ...

    @abstractmethod
    def get_docs(self) -> Docs: ...

    def get_competitive_docs(
        self, min_competitive_impact: float, target_count: int
    ) -> tuple[Docs, float]:
        """Returns about `target_count` documents with the highest impacts above the minimum.

        Also returns the maximum impact of the remaining competitive documents, or `NO_MATCH`.
        """
        return self.get_docs(), NO_MATCH


@dataclass(slots=True)
class _SegmentImpacts:
    """Each posting's saturated term frequency, quantized upward to one of 255 levels."""

    levels: Bytes
    cumulative_counts: Array  # entry `i` counts the postings in the highest `i + 1` levels
    max_level: int
    # The postings of a long list at `top_level` and above. Most selections need no others.
    top_level: int
    top_docs: Docs
    top_levels: Bytes

    @property
    def nbytes(self) -> int:
        return self.levels.nbytes + self.cumulative_counts.nbytes + 5 * len(self.top_docs)

    def select_docs(self, docs: Docs, min_level: int) -> Docs:
        if min_level >= self.top_level:
            return self.top_docs.compress(self.top_levels >= min_level)
        return docs.take((self.levels >= min_level).nonzero()[0])


class TermImpactsSource(ImpactsSource):
    """A term's postings. The impact is the saturated term frequency, from 0 to 1."""

    def __init__(self, postings: Postings, statistics: Bm25FieldStatistics) -> None:
        self.cost = postings.posting_count
        self.has_impacts = postings.posting_count >= _MIN_POSTINGS_FOR_IMPACTS
        self._postings, self._statistics = postings, statistics
        self._max_impact = None if self.has_impacts else 1.0 if self.cost else NO_MATCH

    def get_max_impact(self) -> float:
        if self._max_impact is None:
            self._max_impact = (
                max([impacts.max_level for impacts in self._get_segment_impacts()]) / IMPACT_LEVELS
            )
        return self._max_impact

    def _get_segment_impacts(self) -> list[_SegmentImpacts]:
        statistics = self._statistics
        return [
            segment.field.cache.get_or_compute(
                (segment.term_index, statistics.impacts_cache_key),
                _compute_impacts,
                segment,
                statistics,
            )
            for segment in self._postings.segments
        ]

    def get_docs(self) -> Docs:
        return self._postings.get_docs()

    def get_competitive_docs(
        self, min_competitive_impact: float, target_count: int
    ) -> tuple[Docs, float]:
        segment_impacts = self._get_segment_impacts()
        min_level = level = int(min_competitive_impact * IMPACT_LEVELS) + 1
        if target_count < self.cost:
            counts = sum(
                (segment.cumulative_counts for segment in segment_impacts[1:]),
                segment_impacts[0].cumulative_counts,
            )
            level = max(min_level, IMPACT_LEVELS - int(counts.searchsorted(target_count)))
        doc_arrays = [
            segment.to_global_docs(impacts.select_docs(segment.docs, level))
            for segment, impacts in zip(self._postings.segments, segment_impacts, strict=True)
            if impacts.max_level >= level
        ]
        remaining_max_impact = (level - 1) / IMPACT_LEVELS if level > min_level else NO_MATCH
        return concatenate_arrays(doc_arrays, np.int32), remaining_max_impact

    def add_impact_levels(self, sums: Array, multiplier: np.uint16) -> None:
        """Adds `multiplier` times the level of each posting to the entry of its doc id."""
        segments = self._postings.segments
        for segment, impacts in zip(segments, self._get_segment_impacts(), strict=True):
            segment_sums = sums[segment.doc_base : segment.doc_base + segment.field.max_doc]
            if segment.is_dense:
                key = "dense_levels", segment.term_index, self._statistics.impacts_cache_key
                levels = segment.field.cache.get_or_compute(key, _expand_levels, segment, impacts)
                segment_sums += levels * multiplier
            else:
                segment_sums[segment.docs] += impacts.levels * multiplier


def _expand_levels(segment: SegmentPostings, impacts: _SegmentImpacts) -> Bytes:
    levels = np.zeros(segment.field.max_doc, np.uint8)
    levels[segment.docs] = impacts.levels
    return levels


def _compute_impacts(segment: SegmentPostings, statistics: Bm25FieldStatistics) -> _SegmentImpacts:
    denominators = statistics.upper_bound_inverse_norms.take(
        segment.field.norm_by_doc.take(segment.docs)
    )
    denominators *= segment.freqs
    denominators += 1
    levels = (np.float32(IMPACT_LEVELS + 0.999) - IMPACT_LEVELS / denominators).astype(np.uint8)
    levels |= levels == 0
    counts = np.bincount(levels, minlength=IMPACT_LEVELS + 1)[::-1].cumsum(dtype=np.int32)
    max_level = IMPACT_LEVELS - int(counts.searchsorted(1))
    if len(levels) < _MIN_POSTINGS_FOR_TOP_LIST:
        return _SegmentImpacts(levels, counts, max_level, IMPACT_LEVELS + 1, NO_DOCS, levels[:0])
    top_level = IMPACT_LEVELS - int(counts.searchsorted(len(levels) // _TOP_LIST_DIVISOR))
    top_indices = (levels >= top_level).nonzero()[0]
    top_docs, top_levels = segment.docs.take(top_indices), levels.take(top_indices)
    return _SegmentImpacts(levels, counts, max_level, top_level, top_docs, top_levels)
