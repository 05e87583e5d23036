"""`TermQuery` and its BM25 scorer."""

import dataclasses
from abc import abstractmethod
from dataclasses import dataclass
from typing import Final

import numpy as np

from dismax.index.arrays import Array, Docs, Mask, Scores
from dismax.index.candidates import Candidates
from dismax.index.inverted.field_index import FieldIndex
from dismax.index.inverted.postings import Postings
from dismax.query.explanation import Explanation
from dismax.query.impacts import (
    NO_MATCH,
    BoundWeights,
    ImpactsSource,
    MaxImpacts,
    TermImpactsSource,
)
from dismax.query.query import Query
from dismax.query.scorer import CandidateScores, Scorer
from dismax.query.searcher import IndexSearcher
from dismax.query.similarity.bm25 import Bm25FieldStatistics, Bm25SimScorer, compute_bm25

MAX_RARE_TERM_POSTINGS = 512
_NO_MATCHING_TERM = Explanation.no_match("no matching term")


@dataclass(slots=True, unsafe_hash=True)  # frozen=True doubles the construction time
class TermQuery(Query):
    field: Final[str]
    term: Final[str]
    # Overrides the term's document frequency. Blended and fuzzy terms share one value.
    doc_freq: Final[int | None] = dataclasses.field(default=None, compare=False)

    def create_scorer(self, searcher: IndexSearcher, boost: np.float32) -> TermScorer:
        key = self.field, self.term, self.doc_freq, boost
        return searcher.cache.get_or_compute(key, TermScorer, self, searcher, boost)

    def __str__(self) -> str:
        return f"{self.field}:{self.term}"


class Bm25ScorerBase(Scorer):
    """BM25 for one term or pseudo-term. Cached per searcher, so it has no per-request state."""

    def __init__(self, searcher: IndexSearcher, cost: int, bm25: Bm25SimScorer) -> None:
        self.max_doc, self.cost, self.bm25 = searcher.max_doc, cost, bm25
        self.nbytes = 5 * self.max_doc if cost and searcher.is_small else 0
        self._weight = float(bm25.weight)
        self._all_docs_scores: CandidateScores | None = None

    @abstractmethod
    def get_freqs(self, candidates: Candidates) -> Scores: ...

    @abstractmethod
    def get_norms(self, candidates: Candidates) -> Array: ...

    def get_inverse_norms(self, candidates: Candidates) -> Scores:
        """Memoized in `candidates.memo`, so all terms of a field share the result."""
        statistics = self.bm25.statistics
        if statistics not in candidates.memo:
            candidates.memo[statistics] = statistics.inverse_norms.take(self.get_norms(candidates))
        inverse_norms: Scores = candidates.memo[statistics]
        return inverse_norms

    def score(self, candidates: Candidates) -> CandidateScores:
        if candidates.is_all_docs and self._all_docs_scores:
            return self._all_docs_scores
        freqs = self.get_freqs(candidates)
        scores = compute_bm25(self.bm25.weight, freqs, self.get_inverse_norms(candidates))
        result = CandidateScores(freqs.astype(np.bool_), scores)
        if candidates.is_all_docs and self.cost:
            result.matched.flags.writeable = result.scores.flags.writeable = False
            self._all_docs_scores = result
        return result


class TermScorer(Bm25ScorerBase):
    def __init__(self, query: TermQuery, searcher: IndexSearcher, boost: np.float32) -> None:
        self.query = query
        self.field_index = searcher.snapshot.get_field_index(query.field)
        self.postings = self.field_index.load_postings(query.term)
        self.min_match_count = self.postings.doc_freq
        doc_freq = self.min_match_count if query.doc_freq is None else query.doc_freq
        doc_freq = searcher.get_doc_freq(query.field, query.term, doc_freq)
        bm25 = Bm25SimScorer(searcher.get_field_statistics(query.field), boost, (doc_freq,))
        super().__init__(searcher, self.postings.posting_count, bm25)
        self.has_positive_scores = bm25.has_positive_scores
        self._impacts_source = TermImpactsSource(self.postings, bm25.statistics)

    @property
    def is_constant_score(self) -> bool:  # type: ignore[override]
        return self.field_index.is_constant_score

    def set_matches(self, mask: Mask) -> None:
        self.postings.set_matches(mask)

    def get_docs(self) -> Docs:
        return self.postings.get_docs()

    def match_candidates(self, candidates: Candidates) -> Mask:
        if candidates.is_all_docs:
            return self.score(candidates).matched
        return self.get_freqs(candidates).astype(np.bool_)

    def get_freqs(self, candidates: Candidates) -> Scores:
        return self.postings.get_candidate_freqs(candidates)

    def get_norms(self, candidates: Candidates) -> Array:
        return self.field_index.norms.take(candidates.indices)

    def get_impact_sources(self) -> list[ImpactsSource]:
        return [self._impacts_source]

    def get_max_score(self, max_impacts: MaxImpacts) -> float:
        max_impact = max_impacts[self._impacts_source]
        return NO_MATCH if max_impact < 0 else self._weight * max_impact

    def add_bound_weights(self, max_impacts: MaxImpacts, weights: BoundWeights) -> float:
        if max_impacts[source := self._impacts_source] >= 0:
            weights[source] = weights.get(source, 0) + self._weight
        return 0

    def explain(self, candidates: Candidates) -> list[Explanation]:
        if not self.cost:
            return [_NO_MATCHING_TERM] * len(candidates)
        score_explanations = self.bm25.explain_scores(
            self.get_freqs(candidates),
            self.get_norms(candidates),
            "freq, occurrences of term within document",
        )
        return explain_weights(self.query, candidates, score_explanations, _NO_MATCHING_TERM)


def score_postings(
    terms: list[tuple[Postings, np.float32]],
    field_index: FieldIndex,
    statistics: Bm25FieldStatistics,
) -> tuple[Docs, Scores]:
    """Scores every posting of the (postings, weight) pairs in `terms`, concatenated by term."""
    segments = [segment for postings, _ in terms for segment in postings.segments]
    docs = np.concatenate([segment.to_global_docs(segment.docs) for segment in segments])
    freqs = np.concatenate([segment.freqs for segment in segments], dtype=np.float32)
    weights = np.array([weight for _, weight in terms]).repeat(
        [postings.posting_count for postings, _ in terms]
    )
    return docs, compute_bm25(
        weights, freqs, statistics.inverse_norms.take(field_index.norms.take(docs))
    )


def explain_weights(
    query: Query,
    candidates: Candidates,
    score_explanations: list[Explanation | None],
    no_match_explanation: Explanation,
    similarity_label: str = " [PerFieldSimilarity]",
) -> list[Explanation]:
    """Wraps each BM25 explanation in Lucene's `weight(...)` node."""
    query_text = str(query)
    return [
        no_match_explanation
        if explanation is None
        else Explanation(
            explanation.value,
            f"weight({query_text} in {doc}){similarity_label}, result of:",
            (explanation,),
        )
        for doc, explanation in zip(candidates.docs.tolist(), score_explanations, strict=True)
    ]
