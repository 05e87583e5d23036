"""The query phase: matches, filters and ranks the docs of each shard independently."""

import math
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from dismax.common import features
from dismax.common.cancellation import check_cancelled
from dismax.common.json_codec import JsonObject
from dismax.common.setting_definitions import index_settings
from dismax.dsl.clause import Clause
from dismax.dsl.context import RequestEnvironment, SearchExecutionContext
from dismax.dsl.root_query import build_root_query
from dismax.dsl.runtime_fields import restrict_runtime_fields_to_matches
from dismax.errors import ApiError
from dismax.hits.collapse import ESTIMATED_HITS_PER_GROUP
from dismax.hits.fetch.hit_fields import resolve_docvalue_fields
from dismax.hits.limits import check_limit
from dismax.hits.shard_query import ShardQuery
from dismax.hits.sort.parser import get_index_order_ranks, has_index_sort, is_relevance_sort
from dismax.hits.sort.top_field_docs import TopFieldDocs
from dismax.hits.top_hits import check_inner_hits
from dismax.index.arrays import Mask
from dismax.mapping.mapping import Mapping
from dismax.query.collector import top_docs_collector
from dismax.query.collector.top_docs_collector import ScoreDocs
from dismax.query.compound.boolean_clauses import FILTER, MUST
from dismax.query.compound.boolean_scorer import BooleanScorer
from dismax.query.constant_score_scorer import ConstantScoreWrapperScorer
from dismax.query.doc_and_score import DocAndScoreScorer
from dismax.query.explanation import F32_ONE, Explanation
from dismax.query.filter.match_all import MatchNoDocsQuery
from dismax.query.query import Query, build_scorer, rewrite_query
from dismax.query.scorer import Scorer
from dismax.search.dfs import DfsStatistics, RecordingSearcher
from dismax.search.hit_count import has_shortcut_total, has_weight_count
from dismax.search.request import TRACK_TOTAL_HITS_DISABLED, SearchRequest
from dismax.search.rescore import explain_doc_at
from dismax.search.shard_failures import ShardFailures
from dismax.search.target import SearchTarget
from dismax.suggest.section import ShardSuggestions

_BATCH_SIZE_MESSAGES = (
    "Batch size is too large, size must be",
    "Scroll batch sizes cost as much memory as result windows so they are controlled by the "
    "[index.max_result_window] index level setting.",
)
_RESULT_WINDOW_MESSAGES = (
    "Result window is too large, from + size must be",
    "See the scroll api for a more efficient way to request large data sets. This limit can be "
    "set by changing the [index.max_result_window] index level setting.",
)


@dataclass(slots=True)
class QueryPhaseResult:
    target: SearchTarget
    shard_query: ShardQuery  # without `post_filter`; used by aggregations
    scorer: Scorer  # with `post_filter`; used for hits
    top_docs: TopFieldDocs
    total_hits: int
    max_score: np.float32 | None
    terminated_early: bool = False
    suggestions: ShardSuggestions | None = None
    profile: JsonObject | None = None

    def collect_all_matches(self) -> ScoreDocs:
        return top_docs_collector.collect_all_matches(
            self.scorer, self.shard_query.context.searcher
        )


class _Collected(NamedTuple):
    top_docs: TopFieldDocs
    total_hits: int
    max_score: np.float32 | None


def execute_query_phase(
    targets: Sequence[SearchTarget],
    request: SearchRequest,
    environment: RequestEnvironment,
    *,
    is_scroll: bool = False,
    failures: ShardFailures | None = None,
    shard_count: int | None = None,
) -> list[QueryPhaseResult]:
    """Ranks the top `from + size` matches of each target, or all of them in a scroll.

    A target that fails is added to `failures` and has no result. `shard_count` also counts the
    shards that were skipped.
    """
    if failures is None:
        failures = ShardFailures(len(targets))
    shard_count = shard_count or len(targets)
    if shard_count > 1 and (environment.is_dfs or request.knn):
        targets = _execute_dfs_phase(targets, request, environment, is_scroll)
    results, is_suggest_only = [], request.is_suggest_only
    for target in targets:
        check_cancelled()
        try:
            context = target.create_context(environment, request.runtime_mappings, request.size)
            if is_suggest_only:
                query: Query = MatchNoDocsQuery()
            else:
                query = target.build_query(request.query, context)
            if request.slice:
                query = request.slice.restrict_query(query, context, shard_count, is_scroll)
            result = _execute_on_target(target, context, query, request, is_scroll)
            if request.suggest:
                result.suggestions = request.suggest.suggest_on_shard(context)
            results.append(result)
        except ApiError as error:
            failures.add_query_failure(target, error)
    failures.raise_if_fatal("query")
    return results


def _execute_dfs_phase(
    targets: Sequence[SearchTarget],
    request: SearchRequest,
    environment: RequestEnvironment,
    is_scroll: bool,
) -> list[SearchTarget]:
    """Returns `targets` with their summed statistics. The query phase reports any errors."""
    statistics = DfsStatistics()
    for target in targets:
        with suppress(ApiError):
            context = target.create_context(environment, request.runtime_mappings, request.size)
            context.searcher = searcher = RecordingSearcher(context.searcher)
            query = target.build_query(request.query, context)
            if request.slice:
                query = request.slice.restrict_query(query, context, len(targets), is_scroll)
            build_scorer(query, searcher)
            for rescore in request.rescore or ():
                if rescore.query:
                    build_scorer(build_root_query(rescore.query.rescore_query, context), searcher)
            statistics.add_shard(searcher.statistics)
    return [replace(target, dfs_statistics=statistics) for target in targets]


def _execute_on_target(
    target: SearchTarget,
    context: SearchExecutionContext,
    query: Query,
    request: SearchRequest,
    is_scroll: bool,
) -> QueryPhaseResult:
    searcher = context.searcher
    scorer = build_scorer(query, searcher)
    restrict_runtime_fields_to_matches(searcher, scorer)
    if request.min_score is not None:
        matches = top_docs_collector.collect_all_matches(scorer, searcher)
        scorer = _restrict_scorer(scorer, matches, matches.scores >= np.float32(request.min_score))
    shard_query = ShardQuery(context, query, scorer)
    if request.post_filter:
        scorer = _apply_post_filter(shard_query, request.post_filter)
    _check_request(shard_query, request, is_scroll)
    count = searcher.max_doc if is_scroll else request.size and request.from_ + request.size
    start_nanos = time.perf_counter_ns() if request.profile else 0
    if request.terminate_after:
        result = _collect_with_terminate_after(target, shard_query, scorer, request, count)
    else:
        collected = _collect_top_docs(shard_query, scorer, request, count)
        result = QueryPhaseResult(target, shard_query, scorer, *collected)
    if request.profile:
        from dismax.search.profile import profile_shard

        result.profile = profile_shard(shard_query, request, time.perf_counter_ns() - start_nanos)
    return result


def _check_request(shard_query: ShardQuery, request: SearchRequest, is_scroll: bool) -> None:
    """Raises the errors that do not depend on the matches, in Elasticsearch's order."""
    context = shard_query.context
    if context.inner_hits:
        check_inner_hits(context)
    if request.search_after or request.rescore or request.collapse:
        request.attach_sort_keys(shard_query, *top_docs_collector.NO_SCORE_DOCS)
        request.check_sort(context.mapping)
        if request.collapse:
            request.collapse.check_field(context)
    if request.docvalue_fields:
        resolve_docvalue_fields(request.docvalue_fields, context.mapping)
    check_result_window(context.mapping, request, is_scroll)


def check_result_window(mapping: Mapping, request: SearchRequest, is_scroll: bool = False) -> None:
    check_limit(
        mapping,
        index_settings.MAX_RESULT_WINDOW,
        request.from_ + request.size,
        *(_BATCH_SIZE_MESSAGES if is_scroll else _RESULT_WINDOW_MESSAGES),
    )


def _collect_top_docs(
    shard_query: ShardQuery, scorer: Scorer, request: SearchRequest, count: int
) -> _Collected:
    for rescore in request.rescore or ():
        rescore.check_window(shard_query.context)
        count = count and max(count, rescore.window_size)
    if request.sort and not is_relevance_sort(request.sort):
        collected = _collect_by_sort_keys(shard_query, scorer, request, count)
    else:
        top_docs, total_hits = _collect_by_score(shard_query, scorer, request, count)
        if total_hits is None and request.track_total_hits != TRACK_TOTAL_HITS_DISABLED:
            searcher, threshold = shard_query.context.searcher, request.track_total_hits
            if request.aggs and scorer is shard_query.scorer:
                total_hits = int(np.count_nonzero(shard_query.match_mask))
            else:
                total_hits = top_docs_collector.count_matches(scorer, searcher, threshold)
        collected = _Collected(top_docs, total_hits or 0, _get_first_score(top_docs))
    if not request.rescore:
        return collected
    top_docs = collected.top_docs
    for rescore in request.rescore:
        top_docs = rescore.rescore_top_docs(top_docs)
    if collected.top_docs.keys:
        context, docs, scores = shard_query.context, top_docs.docs, top_docs.scores
        top_docs.keys = [sort.compute_sort_key(context, docs, scores) for sort in request.sort]
    return _Collected(top_docs, collected.total_hits, _get_first_score(top_docs))


def _get_first_score(top_docs: TopFieldDocs) -> np.float32 | None:
    return top_docs.scores[0] if top_docs.scores is not None and len(top_docs.docs) else None


def _collect_by_score(
    shard_query: ShardQuery, scorer: Scorer, request: SearchRequest, count: int
) -> tuple[TopFieldDocs, int | None]:
    """Returns the top `count` docs by score, with dynamic pruning if possible.

    The second value is the total hit count, or None if it was not computed.
    """
    searcher, collapse = shard_query.context.searcher, request.collapse
    # Pruning breaks ties by doc id, not by index sort order.
    if not has_index_sort(searcher.mapping.settings):
        depth = count * ESTIMATED_HITS_PER_GROUP if collapse else count
        score_docs, total_hits = top_docs_collector.collect_top_docs(scorer, searcher, depth)
        top_docs = TopFieldDocs(shard_query, *score_docs)
        if not collapse:
            return top_docs, total_hits
        top_docs = collapse.collapse_top_docs(top_docs, count)
        if len(top_docs) == count or len(score_docs.docs) < depth:
            return top_docs, total_hits
    matches = request.attach_sort_keys(
        shard_query, *top_docs_collector.collect_all_matches(scorer, searcher)
    )
    return _select_top_docs(matches, request, count), len(matches)


def _collect_by_sort_keys(
    shard_query: ShardQuery, scorer: Scorer, request: SearchRequest, count: int
) -> _Collected:
    searcher, max_score = shard_query.context.searcher, None
    if request.track_scores or any(sort.needs_scores for sort in request.sort):
        docs, scores = top_docs_collector.collect_all_matches(scorer, searcher)
        max_score = scores.max() if request.track_scores and count and len(docs) else None
        matches = request.attach_sort_keys(shard_query, docs, scores)
    else:
        matches = request.attach_sort_keys(
            shard_query, top_docs_collector.collect_matching_docs(scorer, searcher), None
        )
    remaining = matches.filter_after(request.search_after) if request.search_after else matches
    return _Collected(_select_top_docs(remaining, request, count), len(matches), max_score)


def _select_top_docs(matches: TopFieldDocs, request: SearchRequest, count: int) -> TopFieldDocs:
    return (
        request.collapse.collapse_top_docs(matches, count)
        if request.collapse
        else matches.select_top(count)
    )


def _collect_with_terminate_after(
    target: SearchTarget,
    shard_query: ShardQuery,
    scorer: Scorer,
    request: SearchRequest,
    count: int,
) -> QueryPhaseResult:
    """Collects docs in index order only until `terminate_after` hits have been found."""
    context, limit = shard_query.context, request.terminate_after
    searcher = context.searcher
    hits = top_docs_collector.collect_all_matches(scorer, searcher)
    is_counted = False  # whether Lucene knows the total without visiting the matches
    has_shortcut = features.COUNT_SHORTCUT.is_available()
    if has_shortcut and not request.post_filter and request.min_score is None:
        query = rewrite_query(shard_query.query, searcher)
        if request.size:
            is_counted = not request.collapse and has_shortcut_total(query, searcher)
        else:
            is_counted = has_weight_count(query, searcher)
    if len(hits.docs) <= limit or (is_counted and not request.size):
        collected = _collect_top_docs(shard_query, scorer, request, count)
        return QueryPhaseResult(target, shard_query, scorer, *collected)
    reaches_limit = _count_visited_hits(scorer, request, is_counted) > limit
    ranks = get_index_order_ranks(context, hits.docs)
    last_rank = np.sort(ranks)[limit - 1]
    unfiltered_matches = (
        hits
        if scorer is shard_query.scorer
        else top_docs_collector.collect_all_matches(shard_query.scorer, searcher)
    )
    # Aggregations see every doc before the first hit that is over the limit.
    end_rank = ranks[ranks > last_rank].min()
    is_collected = get_index_order_ranks(context, unfiltered_matches.docs) < end_rank
    shard_query = replace(
        shard_query, scorer=_restrict_scorer(shard_query.scorer, unfiltered_matches, is_collected)
    )
    scorer = _restrict_scorer(scorer, hits, ranks <= last_rank)
    top_docs, total_hits, max_score = _collect_top_docs(shard_query, scorer, request, count)
    if is_counted or not reaches_limit:
        total_hits = len(hits.docs)
    return QueryPhaseResult(
        target, shard_query, scorer, top_docs, total_hits, max_score, reaches_limit
    )


def _count_visited_hits(scorer: Scorer, request: SearchRequest, is_counted: bool) -> float:
    """Returns after how many hits Lucene stops on its own, because no other can be competitive."""
    threshold = 0 if is_counted else max(request.track_total_hits, 0)
    if request.aggs:
        return math.inf
    if not request.size:
        return threshold and threshold + 1
    can_skip = is_relevance_sort(request.sort) and not (request.collapse or request.track_scores)
    if can_skip and scorer.is_constant_score:
        return max(threshold, request.from_ + request.size) + 1
    return math.inf


def _restrict_scorer(scorer: Scorer, matches: ScoreDocs, is_selected: Mask) -> Scorer:
    docs = matches.docs[is_selected]
    return DocAndScoreScorer(
        scorer.max_doc,
        docs,
        matches.scores[is_selected],
        lambda index: explain_doc_at(scorer, docs, index),
        Explanation.no_match("not among the collected documents"),
    )


def _apply_post_filter(shard_query: ShardQuery, clause: Clause) -> Scorer:
    query = build_root_query(clause, shard_query.context)
    filter_scorer = ConstantScoreWrapperScorer(
        query, build_scorer(query, shard_query.context.searcher), F32_ONE
    )
    return BooleanScorer(
        [(MUST, shard_query.query), (FILTER, query)], [shard_query.scorer, filter_scorer], 0
    )
