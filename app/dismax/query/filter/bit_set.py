"""The base class of filters whose matches are computed as one mask."""

from abc import abstractmethod

import numpy as np

from dismax.index.arrays import Docs, Mask
from dismax.index.candidates import Candidates
from dismax.query.constant_score_scorer import ConstantScoreScorer
from dismax.query.query import Query
from dismax.query.scorer import Scorer
from dismax.query.searcher import IndexSearcher

_MIN_DOCS_FOR_LOOKUPS = 100_000
_LOOKUP_COST = 32  # in mask entries


class BitSetQuery(Query):
    """A constant-score query defined by a mask of matches, which is cached per snapshot."""

    __slots__ = ()

    @abstractmethod
    def compute_mask(self, searcher: IndexSearcher) -> Mask: ...

    def create_scorer(self, searcher: IndexSearcher, boost: np.float32) -> Scorer:
        return BitSetScorer(self, searcher, boost)

    def estimate_cost(self, searcher: IndexSearcher) -> int | None:
        """Returns about the number of matches, but not 0, if `match_docs` is implemented."""
        return None

    def match_docs(self, searcher: IndexSearcher, docs: Docs) -> Mask:
        """Returns whether each of `docs` matches, without computing the mask."""
        raise NotImplementedError


class _CountedMask:
    def __init__(self, query: BitSetQuery, searcher: IndexSearcher) -> None:
        self.mask = query.compute_mask(searcher)
        self.cardinality, self.nbytes = int(np.count_nonzero(self.mask)), self.mask.nbytes


class BitSetScorer(ConstantScoreScorer):
    """On a large index, looks up a few candidates instead of computing the mask, if it can."""

    query: BitSetQuery

    def __init__(self, query: BitSetQuery, searcher: IndexSearcher, boost: np.float32) -> None:
        super().__init__(query, searcher.max_doc, 0, boost)
        self._searcher = searcher
        self._mask: Mask | None = None
        is_lazy = (
            self.max_doc >= _MIN_DOCS_FOR_LOOKUPS and query not in searcher.snapshot.filter_cache
        )
        if is_lazy and (cost := query.estimate_cost(searcher)):
            self.cost = cost
        else:
            self.get_match_mask()

    def set_matches(self, mask: Mask) -> None:
        mask |= self.get_match_mask()

    def get_match_mask(self) -> Mask:
        if self._mask is None:
            snapshot, query = self._searcher.snapshot, self.query
            matches = snapshot.filter_cache.get_or_compute(
                query, _CountedMask, query, self._searcher
            )
            self._mask, self.cost = matches.mask, matches.cardinality
            self.min_match_count = max(self.cost - (self.max_doc - snapshot.doc_count), 0)
        return self._mask

    def match_candidates(self, candidates: Candidates) -> Mask:
        if self._mask is None and len(candidates.docs) * _LOOKUP_COST < self.max_doc:
            return self.query.match_docs(self._searcher, candidates.docs)
        return self.get_match_mask().take(candidates.indices)
