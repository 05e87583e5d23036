"""The scorer of `BooleanQuery`."""

from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import chain

import numpy as np

from dismax.index.arrays import Docs, Mask, to_doc_ids
from dismax.index.candidates import Candidates
from dismax.query.compound.boolean_clauses import FILTER, MUST, SHOULD, Occur
from dismax.query.compound.score_accumulator import ClauseScoreAccumulator
from dismax.query.explanation import F32_ZERO, Explanation
from dismax.query.impacts import NO_MATCH, BoundWeights, ImpactsSource, MaxImpacts
from dismax.query.query import Query
from dismax.query.scorer import CandidateScores, Scorer

# Cost of matching one candidate against a clause, in mask entries.
_LOOKUP_COST = 64
_FILTER_CLAUSE_EXPLANATION = Explanation.match(F32_ZERO, "# clause")


class BooleanScorer(Scorer):
    def __init__(
        self,
        clauses: Sequence[tuple[Occur, Query]],
        scorers: list[Scorer],
        minimum_should_match: int,
    ) -> None:
        self._clauses, self._scorers = clauses, scorers
        self._musts: list[Scorer] = []
        self._filters: list[Scorer] = []
        self._shoulds: list[Scorer] = []
        self._must_nots: list[Scorer] = []
        optional_cost = min_optional_matches = 0
        for (occur, _), scorer in zip(clauses, scorers, strict=True):
            if occur is SHOULD:
                if scorer.cost:
                    self._shoulds.append(scorer)
                    optional_cost += scorer.cost
                    if scorer.min_match_count > min_optional_matches:
                        min_optional_matches = scorer.min_match_count
            elif occur is MUST:
                self._musts.append(scorer)
            else:
                (self._filters if occur is FILTER else self._must_nots).append(scorer)
            if scorer.requires_two_phase:
                self.requires_two_phase = True
        self._required = self._musts + self._filters
        self._minimum_should_match = minimum_should_match
        self._required_should_count = minimum_should_match or int(not self._required)
        self._should_accumulator = ClauseScoreAccumulator(self._shoulds)
        self._is_pure_disjunction = self._required_should_count == 1 and not (
            self._required or self._must_nots
        )
        self._is_two_phase = self.requires_two_phase and not self._is_pure_disjunction

        self.max_doc = scorers[0].max_doc
        self.cost = optional_cost if self._required_should_count else self.max_doc
        self._filter_mask: Mask | None = None
        self._lead: Scorer | None = None  # the cheapest required clause, if it is sparse
        if self._is_pure_disjunction:
            self.min_match_count = min_optional_matches
            self.has_positive_scores = self._should_accumulator.has_positive_scores
            return
        self.is_constant_score = not self._shoulds
        for scorer in self._musts:
            self.is_constant_score &= scorer.is_constant_score
        # Each clause excludes at most the documents that it is not known to match.
        min_matches = (self.max_doc, min_optional_matches, 0)[min(self._required_should_count, 2)]
        for scorer in self._required:
            min_matches -= self.max_doc - scorer.min_match_count
            self.cost = min(self.cost, scorer.cost)
            if scorer.cost * _LOOKUP_COST < self.max_doc and not (
                self._lead and self._lead.cost <= scorer.cost
            ):
                self._lead = scorer
        self.min_match_count = 0 if self._must_nots else max(min_matches, 0)

    def set_matches(self, mask: Mask) -> None:
        if self._is_pure_disjunction:
            for scorer in self._shoulds:
                scorer.set_matches(mask)
        else:
            mask |= self.get_match_mask()

    def get_match_mask(self) -> Mask:
        if self._is_pure_disjunction:
            return super().get_match_mask()
        if self._is_two_phase or self._lead:
            mask = np.zeros(self.max_doc, np.bool_)
            mask[self.get_docs()] = True
            return mask
        return reduce(np.logical_and, self._iter_required_masks())

    def _iter_required_masks(self) -> Iterator[Mask]:
        for scorer in self._musts:
            yield scorer.get_match_mask()
        if self._required_should_count:
            yield self._compute_should_mask()
        if (filter_mask := self.get_filter_mask()) is not None:
            yield filter_mask

    def get_filter_mask(self) -> Mask | None:
        if not (self._filters or self._must_nots) or self._is_two_phase or self._lead:
            return None
        if self._filter_mask is None:
            masks = chain(
                (scorer.get_match_mask() for scorer in self._filters),
                (~scorer.get_match_mask() for scorer in self._must_nots),
            )
            self._filter_mask = reduce(np.logical_and, masks)
        return self._filter_mask

    def get_docs(self) -> Docs:
        if self._is_two_phase:
            lead_docs = self._compute_approximation()
        elif self._lead:
            lead_docs = self._lead.get_docs()
        else:
            return to_doc_ids(self.get_match_mask())
        return lead_docs.compress(self.match_candidates(Candidates(lead_docs, self.max_doc)))

    def _compute_approximation(self) -> Docs:
        """Returns the documents that match all required clauses that are not two-phase."""
        mask = np.ones(self.max_doc, np.bool_)
        for scorer in self._required:
            if not scorer.requires_two_phase:
                mask &= scorer.get_match_mask()
        return to_doc_ids(mask)

    def _compute_should_mask(self) -> Mask:
        if self._required_should_count > 1:
            match_counts = np.zeros(self.max_doc, np.min_scalar_type(len(self._shoulds)))
            for scorer in self._shoulds:
                match_counts += scorer.get_match_mask()
            return match_counts >= self._required_should_count
        mask = np.zeros(self.max_doc, np.bool_)
        for scorer in self._shoulds:
            scorer.set_matches(mask)
        return mask

    def _match_two_phase(self, candidates: Candidates) -> Mask:
        """Evaluates each clause only on the remaining candidates, two-phase clauses last."""
        checks = [(scorer, True) for scorer in self._required] + [
            (scorer, False) for scorer in self._must_nots
        ]
        remaining = np.arange(len(candidates))
        for scorer, expected_match in sorted(checks, key=lambda check: check[0].requires_two_phase):
            remaining = remaining[
                scorer.match_candidates(candidates.select_subset(remaining)) == expected_match
            ]
        match_counts = np.zeros(len(remaining), int)
        for scorer in self._shoulds if self._required_should_count else ():
            match_counts += scorer.match_candidates(candidates.select_subset(remaining))
        matched = np.zeros(len(candidates), np.bool_)
        matched[remaining] = match_counts >= self._required_should_count
        return matched

    def match_candidates(self, candidates: Candidates) -> Mask:
        if self._is_two_phase:
            return self._match_two_phase(candidates)
        matched = self._match_filters(candidates)
        for scorer in self._musts:
            matched &= scorer.match_candidates(candidates)
        if self._required_should_count:
            match_counts = sum(
                (scorer.match_candidates(candidates) for scorer in self._shoulds),
                np.zeros(len(matched), int),
            )
            matched &= match_counts >= self._required_should_count
        return matched

    def _match_filters(self, candidates: Candidates) -> Mask:
        """Applies the FILTER and MUST_NOT clauses. The caller may modify the result."""
        if self._filter_mask is not None:
            return self._filter_mask.take(candidates.indices)
        matched = np.empty(len(candidates.docs), np.bool_)
        matched.fill(True)
        for scorer in self._filters:
            matched &= scorer.match_candidates(candidates)
        for scorer in self._must_nots:
            matched &= ~scorer.match_candidates(candidates)
        return matched

    def score(self, candidates: Candidates) -> CandidateScores:
        if self._is_pure_disjunction:
            matched, score_sum, _ = self._should_accumulator.accumulate_scores(candidates, 1)
            return CandidateScores(matched, score_sum.astype(np.float32))
        if self._is_two_phase:
            matched = self._match_two_phase(candidates)
        elif self._filters or self._must_nots:
            matched = self._match_filters(candidates)
        else:
            return self._score_unfiltered(candidates)
        if (
            candidates.is_all_docs
            and not self.requires_two_phase
            and (self._musts or self._shoulds)
        ):
            # Term scorers cache their scores for all documents, but not for a subset.
            scoring_matched, scores = self._score_unfiltered(candidates)
            matched &= scoring_matched
            return CandidateScores(matched, np.where(matched, scores, F32_ZERO))
        scores = np.zeros(len(candidates), np.float32)
        if self._musts or self._shoulds or self._required_should_count:
            matched_indices = matched.nonzero()[0]
            if len(matched_indices) == len(matched):
                return self._score_unfiltered(candidates)
            matched[matched_indices], scores[matched_indices] = self._score_unfiltered(
                candidates.select_subset(matched_indices)
            )
        return CandidateScores(matched, scores)

    def _score_unfiltered(self, candidates: Candidates) -> CandidateScores:
        """Sums MUST and SHOULD scores separately, rounds each to float32, then adds them."""
        if self._shoulds or self._required_should_count:
            matched, score_sum, _ = self._should_accumulator.accumulate_scores(
                candidates, self._required_should_count or 1
            )
            scores = score_sum.astype(np.float32)
            if not self._musts and self._required_should_count <= 1:
                return CandidateScores(
                    matched if self._required_should_count else np.ones_like(matched), scores
                )
        elif len(self._musts) == 1:
            return self._musts[0].score(candidates)
        if self._musts:
            musts_matched, score_sum, _ = ClauseScoreAccumulator(self._musts).accumulate_scores(
                candidates, len(self._musts)
            )
            matched = matched & musts_matched if self._required_should_count else musts_matched
            scores = score_sum.astype(np.float32) + (scores if self._shoulds else F32_ZERO)
        return CandidateScores(matched, np.where(matched, scores, F32_ZERO))

    def get_impact_sources(self) -> list[ImpactsSource]:
        # A clause's own source would evaluate it on documents that other clauses exclude.
        if self._is_two_phase:
            return [self]
        return [
            source
            for scorer in self._required + self._shoulds
            for source in scorer.get_impact_sources()
        ]

    def get_max_score(self, max_impacts: MaxImpacts) -> float:
        if self._is_two_phase:
            return max_impacts[self]
        score_sum, matching_shoulds = 0.0, 0
        for scorer in self._musts:
            max_score = scorer.get_max_score(max_impacts)
            if max_score < 0:
                return NO_MATCH
            score_sum += max_score
        for scorer in self._filters:
            if scorer.get_max_score(max_impacts) < 0:
                return NO_MATCH
        for scorer in self._shoulds:
            max_score = scorer.get_max_score(max_impacts)
            if max_score >= 0:
                score_sum += max_score
                matching_shoulds += 1
        return score_sum if matching_shoulds >= self._required_should_count else NO_MATCH

    def add_bound_weights(self, max_impacts: MaxImpacts, weights: BoundWeights) -> float:
        if self._is_two_phase:
            return super().add_bound_weights(max_impacts, weights)
        scorers = self._musts + self._shoulds
        return sum([scorer.add_bound_weights(max_impacts, weights) for scorer in scorers])

    def explain(self, candidates: Candidates) -> list[Explanation]:
        clause_explanations = [scorer.explain(candidates) for scorer in self._scorers]
        # Reused by the parent's explain
        result = candidates.memo[self] = self.score(candidates)
        return [
            self._explain_doc(score, explanations)
            for score, *explanations in zip(result.scores, *clause_explanations, strict=True)
        ]

    def _explain_doc(self, score: np.float32, explanations: list[Explanation]) -> Explanation:
        details, failed, matching_shoulds = [], False, 0
        for (occur, query), explanation in zip(self._clauses, explanations, strict=True):
            if not explanation.is_match:
                if occur is MUST or occur is FILTER:
                    details.append(
                        Explanation.no_match(f"no match on required clause ({query})", explanation)
                    )
                    failed = True
            elif occur is SHOULD or occur is MUST:
                details.append(explanation)
                matching_shoulds += occur is SHOULD
            elif occur is FILTER:
                details.append(
                    Explanation.match(
                        F32_ZERO,
                        "match on required clause, product of:",
                        _FILTER_CLAUSE_EXPLANATION,
                        explanation,
                    )
                )
            else:
                details.append(
                    Explanation.no_match(f"match on prohibited clause ({query})", explanation)
                )
                failed = True
        if failed:
            return Explanation.no_match(
                "Failure to meet condition(s) of required/prohibited clause(s)", *details
            )
        if not details:
            return Explanation.no_match("No matching clauses")
        if matching_shoulds < self._minimum_should_match:
            reason = "Failure to match minimum number of optional clauses"
            return Explanation.no_match(f"{reason}: {self._minimum_should_match}", *details)
        return Explanation.match(score, "sum of:", *details)
