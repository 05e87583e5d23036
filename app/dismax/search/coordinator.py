"""Coordinates a search: runs the query phase on each shard, merges the results, fetches a page."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from operator import itemgetter

from dismax.aggs.failures import FailedShardsError, ReducePhaseError
from dismax.common import features
from dismax.common.cancellation import (
    DeadlineExceeded,
    current_token,
    limit_run_time,
    require_executor,
)
from dismax.common.java.floats import to_json_float
from dismax.common.node import NODE_ID
from dismax.dsl.context import RequestEnvironment
from dismax.errors import ApiError, SearchPhaseError
from dismax.hits.top_hits import fetch_page
from dismax.search.can_match import skip_shards
from dismax.search.expand_phase import expand_groups
from dismax.search.group_query_phase import execute_on_group
from dismax.search.query_phase import QueryPhaseResult, execute_query_phase
from dismax.search.request import TRACK_TOTAL_HITS_DISABLED, SearchRequest
from dismax.search.response import SearchResponse, ShardCounts, TotalHits
from dismax.search.shard_failures import ShardFailures
from dismax.search.target import SearchTarget

# Elasticsearch reads a clock that ticks every 200 ms, so a short search does not time out there.
_MIN_TIMEOUT_SECONDS = 0.05
_MAX_INLINE_DOCS = 1_500_000
_MAX_COMPLEX_INLINE_DOCS = 250_000
_MAX_INLINE_HITS = 100


class SearchTimeoutError(ApiError):
    type = "search_timeout_exception"
    status = 429


@dataclass(frozen=True, slots=True)
class ShardOptions:
    allow_partial_results: bool = True  # report failures and a timeout in the response
    pre_filter_shard_size: int | None = None


_STRICT_OPTIONS = ShardOptions(allow_partial_results=False)


def run_search(
    targets: Sequence[SearchTarget],
    request: SearchRequest,
    environment: RequestEnvironment,
    options: ShardOptions = _STRICT_OPTIONS,
) -> SearchResponse:
    start_time = time.perf_counter()
    doc_count = sum([target.searcher.snapshot.max_doc for target in targets])
    is_complex = request.aggs or request.suggest or current_token.get().is_complex
    max_inline_docs = _MAX_COMPLEX_INLINE_DOCS if is_complex else _MAX_INLINE_DOCS
    is_fused = request.retriever is not None or request.rank is not None
    if doc_count > max_inline_docs or request.size > _MAX_INLINE_HITS or is_fused:
        require_executor()
    response = SearchResponse(ShardCounts(len(targets)), [], None, None if targets else 0.0)
    if request.timeout is None or request.timeout < 0:
        _execute_phases(response, targets, request, environment, options)
    else:
        add_totals(response, [], request)
        try:
            with limit_run_time(max(request.timeout, _MIN_TIMEOUT_SECONDS)):
                _execute_phases(response, targets, request, environment, options)
        except DeadlineExceeded:
            if not options.allow_partial_results:
                error = SearchTimeoutError("Time exceeded")
                raise SearchPhaseError(error, targets[0].name, NODE_ID) from None
            response.timed_out = True
    response.took_millis = int((time.perf_counter() - start_time) * 1000)
    return response


def _execute_phases(
    response: SearchResponse,
    targets: Sequence[SearchTarget],
    request: SearchRequest,
    environment: RequestEnvironment,
    options: ShardOptions,
) -> None:
    """Fills `response` in, so that a timeout keeps the results of the completed phases."""
    failures = ShardFailures(len(targets), allow_partial_results=options.allow_partial_results)
    if request.is_compound:
        from dismax.search.sub_searches import rewrite_compound_request

        targets, request = rewrite_compound_request(targets, request, environment, failures)
    results = query_shards(response, targets, request, environment, options, failures)
    add_totals(response, results, request)
    shard_top_docs = [result.top_docs for result in results]
    try:
        if collapse := request.collapse:
            groups = collapse.fetch_groups(shard_top_docs, request, failures.add_fetch_failure)
            response.hits = [hit for hit, _ in groups]
        else:
            response.hits = fetch_page(shard_top_docs, request, failures.add_fetch_failure)
    except SearchPhaseError:
        raise
    except ApiError as error:
        raise failures.wrap_coordinator_error(error, "fetch") from None
    if collapse and collapse.inner_hits and groups:
        try:
            expand_groups(groups, collapse, results, request, environment)
        except ApiError as error:
            raise failures.wrap_coordinator_error(error, "expand") from None
    add_response_sections(response, results, request, failures)


def query_shards(
    response: SearchResponse,
    targets: Sequence[SearchTarget],
    request: SearchRequest,
    environment: RequestEnvironment,
    options: ShardOptions,
    failures: ShardFailures,
    *,
    is_scroll: bool = False,
) -> list[QueryPhaseResult]:
    """Runs the query phase on the shards that can match, and counts the others in `response`."""
    shard_count = len(targets)
    if shard_count > 1 and not request.is_compound:
        first_targets = [] if features.SKIPPING_ALL_SHARDS.is_available() else targets[:1]
        targets = skip_shards(targets, request, environment, options.pre_filter_shard_size)
        targets = targets or first_targets
        response.shards.skipped = shard_count - len(targets)
    if not is_scroll and (results := execute_on_group(targets, request, environment)):
        return results
    results = execute_query_phase(
        targets,
        request,
        environment,
        is_scroll=is_scroll,
        failures=failures,
        shard_count=shard_count,
    )
    if request.is_compound:
        from dismax.search.sub_searches import drop_unranked_hits

        drop_unranked_hits(results, request)
    if shard_count and not results:
        response.total_hits, response.max_score = TotalHits(0, "eq"), 0.0
    return _add_aggregations(response, results, request, failures)


def _add_aggregations(
    response: SearchResponse,
    results: list[QueryPhaseResult],
    request: SearchRequest,
    failures: ShardFailures,
) -> list[QueryPhaseResult]:
    """Returns `results` without those of the shards on which the aggregations fail."""
    while request.aggs and results:
        shard_queries = [result.shard_query for result in results]
        try:
            response.aggregations = request.aggs.execute_aggregations(shard_queries, request)
        except ReducePhaseError as error:
            raise failures.wrap_coordinator_error(error.error, "fetch") from None
        except FailedShardsError as error:
            errors = error.errors_by_shard_ord
            for shard_ord, shard_error in errors.items():
                failures.add_query_failure(results[shard_ord].target, shard_error)
            failures.raise_if_fatal("query")
            results = [result for ord_, result in enumerate(results) if ord_ not in errors]
        else:
            break
    return results


def add_totals(
    response: SearchResponse, results: list[QueryPhaseResult], request: SearchRequest
) -> None:
    total = sum([result.total_hits for result in results])
    if (limit := request.track_total_hits) != TRACK_TOTAL_HITS_DISABLED:
        is_lower_bound = total > limit or (results and not limit and not request.size)
        response.total_hits = TotalHits(limit, "gte") if is_lower_bound else TotalHits(total, "eq")
    max_scores = [result.max_score for result in results if result.max_score is not None]
    if (
        request.collapse
        and not request.track_scores
        and not features.MAX_SCORE_WITH_COLLAPSE.is_available()
    ):
        max_scores = []
    if max_scores:
        response.max_score = to_json_float(max(max_scores))
    is_counted = (
        not request.size and request.is_count_only and features.COUNT_SHORTCUT.is_available()
    )
    if results and (request.terminate_after or is_counted):
        response.terminated_early = any(result.terminated_early for result in results)


def add_response_sections(
    response: SearchResponse,
    results: list[QueryPhaseResult],
    request: SearchRequest,
    failures: ShardFailures,
) -> None:
    """Adds the suggestions and profile that `request` asks for, and `failures`."""
    if request.suggest:
        response.suggestions = request.suggest.merge_suggestions(
            [result.suggestions for result in results if result.suggestions is not None],
            request,
            failures.add_fetch_failure,
        )
    if request.profile and results and not request.is_suggest_only:
        shards = [result.profile for result in results if result.profile]
        response.profile = {"shards": sorted(shards, key=itemgetter("id"))}
    if failures:
        failures.raise_if_fatal("fetch")
        response.shards.failed = len(failures)
        response.shards.failures = [failure.to_json() for failure in failures.group_failures()]
