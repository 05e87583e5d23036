"""The base class of scorers that modify another scorer's scores, like Lucene's `FilterScorer`."""

from abc import abstractmethod

import numpy as np

from dismax.common.java.floats import f32, format_java_float
from dismax.index.arrays import Array, Docs, Mask, Scores
from dismax.index.candidates import Candidates
from dismax.mapping.document.batch import NESTED_PATH
from dismax.query.explanation import Explanation
from dismax.query.impacts import NO_MATCH, UNBOUNDED, ImpactsSource, MaxImpacts
from dismax.query.scorer import CandidateScores, Scorer
from dismax.query.searcher import IndexSearcher


def get_live_docs_at_path(nested_path: str | None, searcher: IndexSearcher) -> Mask | None:
    """Returns the mask of live documents at `nested_path` (None: the root), or None for all.

    Score functions must not raise errors for any other document.
    """
    snapshot = searcher.snapshot
    if nested_path is None:
        return snapshot.live_root_docs
    path_docs = np.zeros(snapshot.max_doc, np.bool_)
    path_docs[snapshot.get_field_index(NESTED_PATH).get_postings(nested_path).get_docs()] = True
    return path_docs if snapshot.live_docs is None else path_docs & snapshot.live_docs


class ScoreModifyingScorer(Scorer):
    def __init__(
        self,
        inner: Scorer,
        accepted_docs: Mask | None = None,
        min_score: float | None = None,
        *,
        is_bounded: bool,
    ) -> None:
        self.inner, self._accepted_docs, self._is_bounded = inner, accepted_docs, is_bounded
        self._min_score = None if min_score is None else f32(min_score)
        self.max_doc, self.cost = inner.max_doc, inner.cost
        self.min_match_count = inner.min_match_count if min_score is None else 0
        self.requires_two_phase = inner.requires_two_phase or not is_bounded

    @abstractmethod
    def adjust_scores(self, matches: Candidates, scores: Scores) -> Scores: ...

    @abstractmethod
    def explain_adjusted_scores(
        self, matches: Candidates, scores: Array, inner_explanations: list[Explanation]
    ) -> list[Explanation]:
        """`scores` holds the values of `inner_explanations` as float64."""

    def adjust_max_score(self, inner_max_score: float) -> float:
        """Returns an upper bound on `adjust_scores` for inputs up to `inner_max_score`.

        Called only if `is_bounded` is true.
        """
        return UNBOUNDED

    def _score_inner(self, candidates: Candidates) -> CandidateScores:
        matched, scores = self.inner.score(candidates)
        if self._accepted_docs is not None:
            matched = matched & self._accepted_docs.take(candidates.indices)
        return CandidateScores(matched, scores)

    def score(self, candidates: Candidates) -> CandidateScores:
        matched, inner_scores = self._score_inner(candidates)
        with np.errstate(all="ignore"):
            if matched.all():
                scores = self.adjust_scores(candidates, inner_scores)
            else:
                scores = np.zeros(len(candidates), np.float32)
                scores[matched] = self.adjust_scores(
                    candidates.select_subset(matched), inner_scores[matched]
                )
        if self._min_score is None:
            return CandidateScores(matched, scores)
        matched = matched & (scores >= self._min_score)
        return CandidateScores(matched, np.where(matched, scores, f32(0)))

    def match_candidates(self, candidates: Candidates) -> Mask:
        if self._min_score is None:
            return self.inner.match_candidates(candidates)
        return self.score(candidates).matched

    def get_docs(self) -> Docs:
        docs = self.inner.get_docs()
        return (
            docs
            if self._min_score is None
            else docs[self.match_candidates(Candidates(docs, self.max_doc))]
        )

    def set_matches(self, mask: Mask) -> None:
        if self._min_score is None:
            self.inner.set_matches(mask)
        else:
            mask[self.get_docs()] = True

    def get_match_mask(self) -> Mask:
        return self.inner.get_match_mask() if self._min_score is None else super().get_match_mask()

    def get_filter_mask(self) -> Mask | None:
        return self.inner.get_filter_mask()

    def get_impact_sources(self) -> list[ImpactsSource]:
        return self.inner.get_impact_sources() if self._is_bounded else [self]

    def get_max_score(self, max_impacts: MaxImpacts) -> float:
        if not self._is_bounded:
            return max_impacts[self]
        inner_max_score = self.inner.get_max_score(max_impacts)
        return (
            NO_MATCH
            if inner_max_score < 0
            else min(self.adjust_max_score(inner_max_score), UNBOUNDED)
        )

    def explain(self, candidates: Candidates) -> list[Explanation]:
        explanations = self.inner.explain(candidates)
        matched, inner_scores = self._score_inner(candidates)
        match_indices, matches = matched.nonzero()[0].tolist(), candidates.select_subset(matched)
        with np.errstate(all="ignore"):
            scores = self.adjust_scores(matches, inner_scores[matched])
            inner_explanations = [explanations[index] for index in match_indices]
            adjusted_explanations = self.explain_adjusted_scores(
                matches,
                np.array([explanation.numeric_value for explanation in inner_explanations]),
                inner_explanations,
            )
        for index, score, explanation in zip(
            match_indices, scores, adjusted_explanations, strict=True
        ):
            explanations[index] = explanation
            if self._min_score is not None and score < self._min_score:
                expected, actual = format_java_float(self._min_score), format_java_float(score)
                reason = f"Score value is too low, expected at least {expected} but got {actual}"
                explanations[index] = Explanation.no_match(reason, explanation)
        return explanations
