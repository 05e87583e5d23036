"""`DisjunctionMaxQuery`: the maximum clause score plus `tie_breaker` times the other scores."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from operator import is_
from typing import Final

import numpy as np

from dismax.common.java.floats import f32, format_java_float
from dismax.errors import IllegalArgumentError
from dismax.index.arrays import Mask
from dismax.index.candidates import Candidates
from dismax.query.compound.boolean import BooleanQuery, build_disjunction
from dismax.query.compound.score_accumulator import ClauseScoreAccumulator
from dismax.query.explanation import Explanation
from dismax.query.filter.match_all import MatchNoDocsQuery
from dismax.query.impacts import NO_MATCH, BoundWeights, ImpactsSource, MaxImpacts
from dismax.query.query import Query, RewriteContext
from dismax.query.scorer import CandidateScores, Scorer
from dismax.query.searcher import IndexSearcher

_MIN_VALUE_ROUNDING_TO_ONE = 1 - 2**-25  # in float32


@dataclass(slots=True, eq=False)  # frozen=True doubles the construction time
class DisjunctionMaxQuery(Query):
    queries: Final[tuple[Query, ...]]
    tie_breaker: Final[float]

    def __post_init__(self) -> None:
        if not 0 <= self.tie_breaker <= 1:
            raise IllegalArgumentError("tieBreakerMultiplier must be in [0, 1]")

    def rewrite(self, context: RewriteContext) -> Query:
        if len(self.queries) < 2:
            return (
                self.queries[0] if self.queries else MatchNoDocsQuery("empty DisjunctionMaxQuery")
            )
        if self.tie_breaker >= _MIN_VALUE_ROUNDING_TO_ONE:
            return build_disjunction(self.queries)
        queries = tuple([query.rewrite(context) for query in self.queries])
        if all(map(is_, queries, self.queries, strict=True)):
            return self
        return DisjunctionMaxQuery(queries, self.tie_breaker)

    def create_scorer(self, searcher: IndexSearcher, boost: np.float32) -> Scorer:
        children = [query.create_scorer(searcher, boost) for query in self.queries]
        return DisjunctionMaxScorer(children, f32(self.tie_breaker))

    def iter_children(self) -> Iterator[Query]:
        return iter(self.queries)

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, DisjunctionMaxQuery)
            and self.tie_breaker == other.tie_breaker
            and Counter(self.queries) == Counter(other.queries)
        )

    def __hash__(self) -> int:
        return sum(map(hash, self.queries))

    def __str__(self) -> str:
        texts = (
            f"({query})" if isinstance(query, BooleanQuery) else str(query)
            for query in self.queries
        )
        tie_breaker_suffix = (
            f"~{format_java_float(f32(self.tie_breaker))}" if self.tie_breaker else ""
        )
        return f"({' | '.join(texts)}){tie_breaker_suffix}"


class DisjunctionMaxScorer(Scorer):
    def __init__(self, children: list[Scorer], tie_breaker: np.float32) -> None:
        self._all_children = children
        self._children = [child for child in children if child.cost]
        self._accumulator = ClauseScoreAccumulator(self._children)
        self._tie_breaker = float(tie_breaker)
        self.max_doc = children[0].max_doc
        self.cost = 0
        self.has_positive_scores = self._accumulator.has_positive_scores
        for child in self._children:
            self.cost += child.cost
            self.min_match_count = max(self.min_match_count, child.min_match_count)
            self.requires_two_phase |= child.requires_two_phase

    def set_matches(self, mask: Mask) -> None:
        for child in self._children:
            child.set_matches(mask)

    def score(self, candidates: Candidates) -> CandidateScores:
        if len(self._children) == 1:
            return self._children[0].score(candidates)
        matched, scores, max_scores = self._accumulator.accumulate_scores(
            candidates, 1, with_max=True
        )
        if not self._tie_breaker:
            return CandidateScores(matched, max_scores)
        scores -= max_scores
        scores *= self._tie_breaker
        scores += max_scores
        return CandidateScores(matched, scores.astype(np.float32))

    def match_candidates(self, candidates: Candidates) -> Mask:
        matched = np.zeros(len(candidates), np.bool_)
        for child in self._children:
            matched |= child.match_candidates(candidates)
        return matched

    def get_impact_sources(self) -> list[ImpactsSource]:
        return [source for child in self._children for source in child.get_impact_sources()]

    def get_max_score(self, max_impacts: MaxImpacts) -> float:
        max_score, score_sum = NO_MATCH, 0.0
        for child in self._children:
            child_max_score = child.get_max_score(max_impacts)
            if child_max_score >= 0:
                score_sum += child_max_score
                if child_max_score > max_score:
                    max_score = child_max_score
        return (
            NO_MATCH if max_score < 0 else max_score + (score_sum - max_score) * self._tie_breaker
        )

    def add_bound_weights(self, max_impacts: MaxImpacts, weights: BoundWeights) -> float:
        return sum([child.add_bound_weights(max_impacts, weights) for child in self._children])

    def explain(self, candidates: Candidates) -> list[Explanation]:
        tie_breaker_text = format_java_float(f32(self._tie_breaker))
        description = (
            f"max plus {tie_breaker_text} times others of:" if self._tie_breaker else "max of:"
        )
        child_explanations = [child.explain(candidates) for child in self._all_children]
        explanations = []
        for details in zip(*child_explanations, strict=True):
            if matching_details := [detail for detail in details if detail.is_match]:
                # Lucene combines the explanation values, not the clause scores.
                *other_values, max_value = sorted(
                    detail.numeric_value for detail in matching_details
                )
                value = f32(max_value + sum(other_values) * self._tie_breaker)
                explanations.append(Explanation.match(value, description, *matching_details))
            else:
                explanations.append(Explanation.no_match("No matching clause", *details))
        return explanations
