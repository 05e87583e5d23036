"""Search features that need cluster state: index boosts, scrolls and points in time."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace

from dismax.cluster.cluster import Cluster
from dismax.cluster.index_name_resolver import IndicesOptions, resolve_indices
from dismax.cluster.search_routing import ALL_SHARDS, RoutingParams
from dismax.cluster.search_targets import build_request_environment, resolve_search_targets
from dismax.common.cancellation import require_executor
from dismax.common.json_codec import JsonObject
from dismax.common.node import NODE_ID
from dismax.common.setting_definitions import cluster_settings, index_settings
from dismax.common.units import format_duration
from dismax.dsl.clause import Clause
from dismax.dsl.context import RequestEnvironment
from dismax.errors import IllegalArgumentError, IndexNotFoundError, SearchPhaseError
from dismax.search.can_match import select_matching_shards
from dismax.search.coordinator import ShardOptions, run_search
from dismax.search.request import SearchRequest
from dismax.search.response import SearchResponse, ShardCounts
from dismax.search.scroll import ScrollContext, open_scroll
from dismax.search.shard_failures import NoShardsError
from dismax.search.target import SearchTarget

_MAX_POINTS_IN_TIME = 10_000


@dataclass(frozen=True, slots=True)
class SearchOptions:
    """The options of a search that its body cannot set."""

    routing: RoutingParams = ALL_SHARDS
    allow_partial_results: bool | None = None  # None selects the cluster's default
    pre_filter_shard_size: int | None = None
    scroll_keep_alive: float | None = None  # in seconds; if set, the search opens a scroll
    is_dfs: bool = False
    includes_named_query_scores: bool = False


DEFAULT_SEARCH_OPTIONS = SearchOptions()


def search_indices(
    cluster: Cluster,
    expression: str,
    indices_options: IndicesOptions,
    request: SearchRequest,
    options: SearchOptions = DEFAULT_SEARCH_OPTIONS,
) -> SearchResponse:
    request.validate_options(is_scroll=options.scroll_keep_alive is not None)
    if request.retriever is not None:
        request = request.expand_leaf_retriever()
    if pit := request.pit:
        request = request.with_tiebreaker()
        keep_alive = _resolve_keep_alive(cluster, pit.keep_alive) if pit.keep_alive else None
        targets = cluster.search_contexts.points_in_time.renew_context(pit.id, keep_alive)
        _check_indices_exist(cluster, targets)
    else:
        targets = resolve_search_targets(cluster, expression, indices_options, options.routing)
    if request.indices_boost:
        targets = _apply_index_boosts(cluster, targets, request.indices_boost, indices_options)
    environment = _build_search_environment(cluster, request)
    environment.is_dfs = options.is_dfs
    environment.includes_named_query_scores = options.includes_named_query_scores
    settings, allow_partial_results = cluster.state.settings, options.allow_partial_results
    if allow_partial_results is None:
        allow_partial_results = settings.get_value(cluster_settings.DEFAULT_ALLOW_PARTIAL_RESULTS)
    shard_options = ShardOptions(allow_partial_results, options.pre_filter_shard_size)
    if request.timeout is None and cluster_settings.DEFAULT_SEARCH_TIMEOUT.key in settings:
        timeout = settings.get_value(cluster_settings.DEFAULT_SEARCH_TIMEOUT)
        request = request.model_copy(update={"timeout": timeout})
    start_nanos = time.perf_counter_ns()
    if options.scroll_keep_alive is not None:
        require_executor()
        keep_alive = _resolve_keep_alive(cluster, options.scroll_keep_alive)
        scroll, response = open_scroll(targets, request, environment, shard_options)
        response.scroll_id = _register_scroll(cluster, scroll, keep_alive)
    else:
        response = run_search(targets, request, environment, shard_options)
        response.pit_id = pit.id if pit else None
    _count_search(cluster, targets, time.perf_counter_ns() - start_nanos)
    return response


def _count_search(cluster: Cluster, targets: Sequence[SearchTarget], nanos: int) -> None:
    indices = cluster.indices
    for target in targets:
        # The index may have been deleted or replaced during the search.
        if (index := indices.get(target.name)) and target.shard_id < len(index.shards):
            counters = index.shards[target.shard_id].counters
            counters.search_count += 1
            counters.search_nanos += nanos // len(targets)


def _build_search_environment(cluster: Cluster, request: SearchRequest) -> RequestEnvironment:
    base_environment = build_request_environment(cluster)
    if not request.fields:
        return base_environment

    def run_lookup_search(expression: str, body: JsonObject) -> list[JsonObject]:
        targets = resolve_search_targets(cluster, expression, IndicesOptions())
        return run_search(targets, SearchRequest.parse(body), base_environment).hits

    return replace(base_environment, execute_search=run_lookup_search)


def _apply_index_boosts(
    cluster: Cluster,
    targets: list[SearchTarget],
    boosts: list[tuple[str, float]],
    options: IndicesOptions,
) -> list[SearchTarget]:
    """Sets each target's boost from the first entry in `boosts` that matches its index."""
    boost_by_index: dict[str, float] = {}
    for expression, boost in boosts:
        for index in resolve_indices(cluster, expression, options):
            boost_by_index.setdefault(index.name, boost)
    return [replace(target, boost=boost_by_index.get(target.name, 1.0)) for target in targets]


def _register_scroll(cluster: Cluster, scroll: ScrollContext, keep_alive: float) -> str:
    return cluster.search_contexts.scrolls.register_context(
        scroll,
        keep_alive,
        cluster.state.settings.get_value(cluster_settings.MAX_OPEN_SCROLL_CONTEXT),
        " This limit can be set by changing the [search.max_open_scroll_context] setting.",
    )


def continue_scroll(cluster: Cluster, scroll_id: str, keep_alive: float | None) -> SearchResponse:
    """Returns the next page. If `keep_alive` is None, closes the scroll, as Elasticsearch does."""
    scrolls = cluster.search_contexts.scrolls
    scroll = scrolls.renew_context(
        scroll_id, None if keep_alive is None else _resolve_keep_alive(cluster, keep_alive)
    )
    if not scroll.targets:
        raise NoShardsError("no nodes to search on", phase="query", grouped=True, failed_shards=[])
    _check_indices_exist(cluster, scroll.targets)
    if keep_alive is None:
        scrolls.close_contexts([scroll_id])
        return scroll.fetch_next_page()
    return replace(scroll.fetch_next_page(), scroll_id=scroll_id)


def open_point_in_time(
    cluster: Cluster, targets: list[SearchTarget], keep_alive: float, index_filter: Clause | None
) -> JsonObject:
    """Omits the shards in which `index_filter` cannot match."""
    shards = ShardCounts(len(targets))
    if index_filter is not None:
        targets = select_matching_shards(targets, index_filter, build_request_environment(cluster))
        shards.skipped = shards.total - len(targets)
    pit_id = cluster.search_contexts.points_in_time.register_context(
        targets, _resolve_keep_alive(cluster, keep_alive), _MAX_POINTS_IN_TIME
    )
    return {"id": pit_id, "_shards": shards.to_json()}


def _resolve_keep_alive(cluster: Cluster, keep_alive: float) -> float:
    """Checks `keep_alive` against `search.max_keep_alive`. A negative value means the default."""
    settings = cluster.state.settings
    if keep_alive > settings.get_value(cluster_settings.MAX_KEEP_ALIVE):
        max_keep_alive = format_duration(settings.get_value(cluster_settings.MAX_KEEP_ALIVE))
        error = IllegalArgumentError(
            f"Keep alive for request ({keep_alive:.0f}s) is too large. It must be less than "
            f"({max_keep_alive}). This limit can be set by changing the "
            "[search.max_keep_alive] cluster level setting."
        )
        raise SearchPhaseError(error, "_na_", NODE_ID)
    return settings.get_value(cluster_settings.DEFAULT_KEEP_ALIVE) if keep_alive < 0 else keep_alive


def _check_indices_exist(cluster: Cluster, targets: Sequence[SearchTarget]) -> None:
    for target in targets:
        index = cluster.indices.get(target.name)
        uuid = target.searcher.mapping.settings.get_value(index_settings.UUID)
        if not index or index.metadata.uuid != uuid:
            raise IndexNotFoundError(target.name)
