"""Collects all matches, the hit count or the top hits of a scorer."""

from math import isqrt
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from dismax.common.cancellation import check_cancelled
from dismax.index.arrays import NO_DOCS, Docs, Mask, Scores, compute_union, to_doc_ids
from dismax.index.candidates import Candidates
from dismax.query.collector.bound_scan import find_competitive_docs, is_scan_cheaper
from dismax.query.impacts import NO_MATCH, ImpactsSource, MaxImpacts
from dismax.query.scorer import Scorer
from dismax.query.searcher import IndexSearcher

_MIN_DOC_BUDGET = 1000
_BUDGET_PER_SQRT_DOC = 2
_BUDGET_GROWTH_FACTOR = 12
_ROUNDING_SAFETY_FACTOR = 1 - 1e-5
_MASK_ENTRIES_PER_CANDIDATE = 64  # of equal cost
_SAMPLE_SIZE = 2048
_BISECTION_STEPS = 4
_MAX_BOUND_CHECKS_PER_ROUND = 16
_get_cost = attrgetter("cost")


class ScoreDocs(NamedTuple):
    docs: Docs
    scores: Scores

    def select_top(self, count: int) -> ScoreDocs:
        """Returns the top `count` entries by descending score; ties keep their order."""
        return _select_top(self.docs, np.ones(len(self.docs), np.bool_), self.scores, count)


def _select_top(docs: Docs, matched: Mask, scores: Scores, count: int) -> ScoreDocs:
    if 0 < 4 * count < len(docs):
        # The k-th score of a sample is a lower bound. `partition` is slow on equal values, such as
        # the score 0 of the non-matching documents, which a positive bound excludes.
        sample = scores[:: len(docs) // max(_SAMPLE_SIZE, 16 * count) + 1].copy()
        sample.sort()
        if (min_score := sample[-count]) > 0:
            matched = scores >= min_score
    competitive_indices = matched.nonzero()[0]
    order = competitive_indices.take(
        (-scores.take(competitive_indices)).argsort(kind="stable")[:count]
    )
    return ScoreDocs(docs.take(order), scores.take(order))


class TopDocs(NamedTuple):
    score_docs: ScoreDocs  # by descending score
    total_hits: int | None  # None unless every match was visited


NO_SCORE_DOCS = ScoreDocs(NO_DOCS, np.empty(0, np.float32))


def collect_match_mask(scorer: Scorer, searcher: IndexSearcher) -> Mask:
    live_root_docs = searcher.snapshot.live_root_docs
    return (
        scorer.get_match_mask()
        if live_root_docs is None
        else scorer.get_match_mask() & live_root_docs
    )


def collect_matching_docs(scorer: Scorer, searcher: IndexSearcher) -> Docs:
    return _filter_live_root_docs(scorer.get_docs(), searcher)


def collect_all_matches(scorer: Scorer, searcher: IndexSearcher) -> ScoreDocs:
    """Returns every live root match with its score, in doc id order."""
    if searcher.is_small:
        return _score_matches(scorer, searcher.get_all_candidates())
    return _score_matches(
        scorer, Candidates(collect_matching_docs(scorer, searcher), searcher.max_doc)
    )


def count_matches(scorer: Scorer, searcher: IndexSearcher, total_hits_threshold: float) -> int:
    """Returns the hit count, exact up to `total_hits_threshold`; above it, a lower bound."""
    if scorer.min_match_count > total_hits_threshold and searcher.snapshot.parent_distances is None:
        return scorer.min_match_count
    return int(np.count_nonzero(collect_match_mask(scorer, searcher)))


def collect_top_docs(scorer: Scorer, searcher: IndexSearcher, count: int) -> TopDocs:
    if not count:
        return TopDocs(NO_SCORE_DOCS, None)
    if not scorer.cost and not scorer.requires_two_phase:
        return TopDocs(NO_SCORE_DOCS, 0)
    if searcher.is_small:
        return _collect_top_exhaustively(scorer, searcher.get_all_candidates(), count)
    if scorer.is_constant_score:
        mask = collect_match_mask(scorer, searcher)
        first_docs = Candidates(_find_first_docs(mask, count), searcher.max_doc)
        return TopDocs(_score_matches(scorer, first_docs), int(np.count_nonzero(mask)))
    return _collect_top_with_pruning(scorer, searcher, count)


def _collect_top_exhaustively(scorer: Scorer, candidates: Candidates, count: int) -> TopDocs:
    check_cancelled()
    matched, scores = scorer.score(candidates)
    return TopDocs(
        _select_top(candidates.docs, matched, scores, count), int(np.count_nonzero(matched))
    )


def _collect_top_with_pruning(scorer: Scorer, searcher: IndexSearcher, count: int) -> TopDocs:
    """MaxScore-style pruning: scores candidates in rounds, cheapest source first.

    Stops when no remaining document can enter the top `count`.
    """
    max_impacts = {
        source: source.get_max_impact()
        for source in sorted(scorer.get_impact_sources(), key=_get_cost)
    }
    sources = [source for source, max_impact in max_impacts.items() if max_impact >= 0]
    max_doc = searcher.max_doc
    doc_budget = max(_MIN_DOC_BUDGET, _BUDGET_PER_SQRT_DOC * isqrt(max_doc), 4 * count)
    is_dense = scorer.cost > max(doc_budget, max_doc // _MASK_ENTRIES_PER_CANDIDATE)
    accepted = scorer.get_filter_mask() if is_dense else None
    if accepted is not None:
        selectivity = np.count_nonzero(accepted) / max_doc
        doc_budget = int(doc_budget / max(selectivity, 1 / _BUDGET_GROWTH_FACTOR))
    top_hits, min_score, is_first_round, can_scan = NO_SCORE_DOCS, 0.0, True, True
    while True:
        previous_impacts = max_impacts.copy()
        batch = _select_round_candidates(scorer, sources, max_impacts, min_score, doc_budget)
        if not batch:
            return TopDocs(top_hits, None)
        if accepted is not None:
            batch = [docs.compress(accepted.take(docs)) for docs in batch]
        is_last_round = False
        if can_scan and min_score and is_scan_cheaper(batch, previous_impacts, max_doc):
            can_scan = False
            if (mask := find_competitive_docs(scorer, previous_impacts, min_score)) is not None:
                accepted = mask if accepted is None else mask & accepted
                if is_last_round := bool(np.count_nonzero(accepted) <= doc_budget):
                    batch = [to_doc_ids(accepted)]
                else:
                    batch = [docs.compress(accepted.take(docs)) for docs in batch]
        docs = compute_union(batch if is_first_round else [*batch, np.sort(top_hits.docs)])
        candidates = Candidates(_filter_live_root_docs(docs, searcher), max_doc)
        top_hits, total_hits = _collect_top_exhaustively(scorer, candidates, count)
        if is_first_round and scorer.get_max_score(max_impacts) < 0:
            return TopDocs(top_hits, total_hits)  # the round had every match
        if is_last_round:
            return TopDocs(top_hits, None)
        if len(top_hits.docs) == count:
            min_score = float(top_hits.scores[-1]) * _ROUNDING_SAFETY_FACTOR
        doc_budget, is_first_round = doc_budget * _BUDGET_GROWTH_FACTOR, False


def _select_round_candidates(
    scorer: Scorer,
    sources: list[ImpactsSource],
    max_impacts: MaxImpacts,
    min_competitive_score: float,
    doc_budget: int,
) -> list[Docs]:
    """Selects about `doc_budget` documents that can reach `min_competitive_score`.

    Lowers `max_impacts` in place to the bounds of the remaining documents.
    """
    batch: list[Docs] = []
    # Each `get_max_score` call traverses the whole query, so large queries check less often.
    stride = len(sources) // _MAX_BOUND_CHECKS_PER_ROUND + 1
    # Without a minimum score, only a required clause can exclude documents. Disjunctions have
    # `has_positive_scores` set.
    can_terminate_early = min_competitive_score > 0 or not scorer.has_positive_scores
    for source in sources:
        if max_impacts[source] < 0:
            continue
        should_check_bound = can_terminate_early and len(batch) % stride == 0
        if should_check_bound and scorer.get_max_score(max_impacts) < min_competitive_score:
            break
        if source.has_impacts:
            min_impact = (
                _find_min_competitive_impact(scorer, source, max_impacts, min_competitive_score)
                if min_competitive_score and should_check_bound
                else 0
            )
            docs, max_impacts[source] = source.get_competitive_docs(min_impact, doc_budget)
        elif batch and source.cost > doc_budget:
            break
        else:
            docs, max_impacts[source] = source.get_docs(), NO_MATCH
        batch.append(docs)
        doc_budget -= len(docs)
        if doc_budget <= 0 or max_impacts[source] >= 0:
            break
    return batch


def _find_min_competitive_impact(
    scorer: Scorer, source: ImpactsSource, max_impacts: MaxImpacts, min_competitive_score: float
) -> float:
    """Returns an impact of `source` at or below which no remaining document is competitive."""
    low, high = 0.0, max_impacts[source]
    trial_impacts = dict(max_impacts)
    for _ in range(_BISECTION_STEPS):
        trial_impacts[source] = middle = (low + high) / 2
        if scorer.get_max_score(trial_impacts) < min_competitive_score:
            low = middle
        else:
            high = middle
    return low


def _filter_live_root_docs(docs: Docs, searcher: IndexSearcher) -> Docs:
    live_root_docs = searcher.snapshot.live_root_docs
    return docs if live_root_docs is None else docs.compress(live_root_docs.take(docs))


def _score_matches(scorer: Scorer, candidates: Candidates) -> ScoreDocs:
    matched, scores = scorer.score(candidates)
    return ScoreDocs(candidates.docs[matched], scores[matched])


def _find_first_docs(mask: Mask, count: int) -> Docs:
    window = 64 * count
    while len(docs := to_doc_ids(mask[:window])) < count and window < len(mask):
        window *= 16
    return docs[:count]
