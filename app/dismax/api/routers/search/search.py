"""The `_search` and `_count` APIs."""

from dataclasses import replace
from functools import cached_property
from typing import Annotated, Literal

from fastapi import APIRouter
from pydantic import BeforeValidator, Field, PlainValidator, ValidationInfo, field_validator
from pydantic.alias_generators import to_camel

from dismax.api.openapi import responses
from dismax.api.route import route
from dismax.api.routers.search.rendering import ResponseParams, render_search_response
from dismax.cluster import search_service
from dismax.cluster.cluster import Cluster
from dismax.cluster.index_name_resolver import IndicesOptions
from dismax.cluster.search_routing import RoutingParams
from dismax.cluster.search_service import DEFAULT_SEARCH_OPTIONS, SearchOptions
from dismax.common.json_codec import JsonObject
from dismax.common.model import Flag, Float, parse_boolean
from dismax.common.params import (
    Params,
    UnknownParameterError,
    UrlFlag,
    UrlInt,
    UrlList,
    parse_url_int,
)
from dismax.common.parsers import OnInvalid
from dismax.common.units import Seconds
from dismax.dsl.query_string.url_params import QueryStringParams
from dismax.errors import IllegalArgumentError, RequestValidationError
from dismax.hits.fetch.source import SourceParams
from dismax.search.request import (
    TRACK_TOTAL_HITS_ACCURATE,
    TRACK_TOTAL_HITS_DISABLED,
    QueryRequest,
    SearchRequest,
)
from dismax.search.response import SearchResponse

router = APIRouter()

_MIN_VALUES = {
    "batched_reduce_size": 2,
    "max_concurrent_shard_requests": 1,
    "pre_filter_shard_size": 1,
}
_SUGGEST_OPTION_KEYS = ("suggest_text", "suggest_size", "suggest_mode")

SearchType = Annotated[
    Literal["query_then_fetch", "dfs_query_then_fetch"],
    OnInvalid(IllegalArgumentError, "No search type for [{value}]"),
]
# Unlike a `UrlFlag`, a parameter without a value is false.
_ExplicitFlag = Annotated[bool, BeforeValidator(lambda value: value != "" and parse_boolean(value))]


def _parse_track_total_hits(text: str) -> bool | int:
    return text == "true" if text in ("true", "false") else parse_url_int(text)


class ShardSearchParams(RoutingParams):
    """The options that a search takes from its URL or from its `_msearch` header."""

    search_type: SearchType | None = None
    request_cache: _ExplicitFlag | None = None
    allow_partial_search_results: Flag | None = None
    ccs_minimize_roundtrips: UrlFlag | None = None


class ShardLimitParams(Params):
    """Only `pre_filter_shard_size` has an effect: shards are searched one after another."""

    max_concurrent_shard_requests: UrlInt | None = None
    pre_filter_shard_size: UrlInt | None = None

    @field_validator(*_MIN_VALUES, check_fields=False)
    @classmethod
    def _check_minimum(cls, value: int | None, info: ValidationInfo) -> int | None:
        name = info.field_name or ""
        if value is not None and value < _MIN_VALUES[name]:
            raise IllegalArgumentError(f"{to_camel(name)} must be >= {_MIN_VALUES[name]}")
        return value


class BodyOverrideParams(Params):
    """URL parameters that override the body keys of the same name."""

    from_: UrlInt | None = Field(default=None, alias="from")
    size: UrlInt | None = None
    track_total_hits: Annotated[bool | int, PlainValidator(_parse_track_total_hits, str)] | None = (
        None
    )
    terminate_after: UrlInt | None = None
    timeout: str | None = None
    explain: _ExplicitFlag | None = None
    version: _ExplicitFlag | None = None
    seq_no_primary_term: _ExplicitFlag | None = None
    track_scores: UrlFlag | None = None
    stored_fields: UrlList[str] | None = None
    stats: UrlList[str] | None = None


class SuggestParams(Params):
    suggest_field: str | None = None
    suggest_text: str | None = None
    suggest_size: UrlInt | None = None
    suggest_mode: str | None = None

    def to_suggest_section(self, default_text: str | None) -> JsonObject | None:
        if self.suggest_field is None:
            keys = [key for key in _SUGGEST_OPTION_KEYS if getattr(self, key) is not None]
            if keys:
                raise IllegalArgumentError(
                    f"request contains parameters [{', '.join(keys)}] but missing "
                    "'suggest_field' parameter."
                )
            return None
        term_suggester = {
            "field": self.suggest_field,
            "size": 5 if self.suggest_size is None else self.suggest_size,
            "suggest_mode": "missing" if self.suggest_mode is None else self.suggest_mode,
        }
        text = default_text if self.suggest_text is None else self.suggest_text
        return {self.suggest_field: {"text": text, "term": term_suggester}}


class SearchParams(
    IndicesOptions,
    SourceParams,
    QueryStringParams,
    ShardSearchParams,
    ShardLimitParams,
    ResponseParams,
    BodyOverrideParams,
    SuggestParams,
):
    sort: UrlList[str] | None = None
    docvalue_fields: UrlList[str] | None = None
    scroll: Seconds | None = None
    batched_reduce_size: UrlInt | None = None
    include_named_queries_score: UrlFlag = False

    @cached_property
    def overrides_body(self) -> bool:
        return not self.model_fields_set <= _NON_BODY_PARAMS

    @cached_property
    def search_options(self) -> SearchOptions:
        return SearchOptions(
            self,
            self.allow_partial_search_results,
            self.pre_filter_shard_size,
            self.scroll,
            self.search_type == "dfs_query_then_fetch",
            self.include_named_queries_score,
        )


class CountParams(IndicesOptions, QueryStringParams, RoutingParams):
    min_score: Float | None = None
    terminate_after: UrlInt = 0


_BODY_OVERRIDE_KEYS = set(BodyOverrideParams.model_fields) - {"format"}
_NON_BODY_PARAMS = {"typed_keys", "scroll", "include_named_queries_score"}.union(
    *(model.model_fields for model in (IndicesOptions, ShardSearchParams, ShardLimitParams))
)


@route(
    router,
    "GET POST",
    "/_search",
    "/{index}/_search",
    executor="search",
    starts_inline=True,
    action="indices:data/read/search",
    response_schema=responses.SearchResponseBody,
)
def search_documents(
    cluster: Cluster, params: SearchParams, body: SearchRequest | None = None, index: str = "_all"
) -> JsonObject:
    """Searches indices."""
    return render_search_response(execute_search(cluster, params, body, index), params)


def execute_search(
    cluster: Cluster, params: SearchParams, body: SearchRequest | None, index: str
) -> SearchResponse:
    request = body or SearchRequest()
    if params.overrides_body:
        request = _apply_url_overrides(request, params)
    if request.pit or request.knn or request.retriever or params.scroll is not None:
        validate_search(request, params, index)
    return search_service.search_indices(cluster, index, params, request, params.search_options)


def validate_search(request: SearchRequest, params: SearchParams, index: str) -> None:
    """Rejects the combinations of `request` with options that are outside its body."""
    if params.search_type and request.knn:
        raise IllegalArgumentError(
            "cannot set [search_type] when using [knn] search, since the search type is "
            "determined automatically"
        )
    violations: dict[str, object] = {
        "[request_cache] cannot be used in a scroll context": (
            params.scroll is not None and params.request_cache
        )
    }
    if params.allow_partial_search_results and request.retriever and request.retriever.is_compound:
        violations[
            f"cannot specify [{request.retriever.label}] and [allow_partial_search_results]"
        ] = True
    if request.pit:
        has_indices_options = any(
            getattr(params, name) != field.default
            for name, field in IndicesOptions.model_fields.items()
            if name != "format"
        )
        violations |= {
            "[indices] cannot be used with point in time. "
            "Do not specify any index with point in time.": index != "_all",
            "[indicesOptions] cannot be used with point in time": has_indices_options,
            "[routing] cannot be used with point in time": params.routing is not None,
            "[preference] cannot be used with point in time": params.preference is not None,
            "[ccs_minimize_roundtrips] cannot be used with point in time": (
                params.ccs_minimize_roundtrips
            ),
        }
    if any(violations.values()):
        request.validate_options(is_scroll=params.scroll is not None)  # the body's are first
        raise RequestValidationError.from_conditions(violations)


@route(
    router,
    "GET POST",
    "/_count",
    "/{index}/_count",
    executor="search",
    starts_inline=True,
    action="indices:data/read/search",
    response_schema=responses.CountResponseBody,
)
def count_documents(
    cluster: Cluster, params: CountParams, body: QueryRequest | None = None, index: str = "_all"
) -> JsonObject:
    """Counts the documents that match a query."""
    if body is not None and params.q is not None:
        raise UnknownParameterError("q")
    if params.terminate_after < 0:
        raise IllegalArgumentError("terminateAfter must be > 0")
    request = SearchRequest.model_construct(
        query=params.to_clause() or (body.query if body else None),
        size=0,
        track_total_hits=TRACK_TOTAL_HITS_ACCURATE,
        min_score=params.min_score,
        terminate_after=params.terminate_after,
    )
    options = SearchOptions(params) if params.model_fields_set else DEFAULT_SEARCH_OPTIONS
    response = search_service.search_indices(cluster, index, params, request, options)
    counts: JsonObject = {"count": response.total_hits.value if response.total_hits else 0}
    if params.terminate_after:
        counts["terminated_early"] = response.terminated_early
    return counts | {"_shards": replace(response.shards, skipped=0).to_json()}


def with_exact_total_hits(request: SearchRequest) -> SearchRequest:
    """Requires an exact or disabled hit count: an integer total cannot express a lower bound."""
    if "track_total_hits" not in request.model_fields_set:
        return request.model_copy(update={"track_total_hits": TRACK_TOTAL_HITS_ACCURATE})
    if request.track_total_hits not in (TRACK_TOTAL_HITS_ACCURATE, TRACK_TOTAL_HITS_DISABLED):
        raise IllegalArgumentError(
            "[rest_total_hits_as_int] cannot be used if the tracking of total hits is not "
            f"accurate, got {request.track_total_hits}"
        )
    return request


def _apply_url_overrides(request: SearchRequest, params: SearchParams) -> SearchRequest:
    overrides = params.model_dump(include=_BODY_OVERRIDE_KEYS, by_alias=True, exclude_none=True)
    if params.sort:
        # An entry with an unknown order is ignored.
        sort_parts = (entry.rpartition(":") for entry in params.sort)
        overrides["sort"] = [
            {field: suffix} if separator else suffix
            for field, separator, suffix in sort_parts
            if not separator or suffix in ("asc", "desc")
        ]
    if params.docvalue_fields:
        overrides["docvalue_fields"] = params.docvalue_fields
    if clause := params.to_clause():
        overrides["query"] = clause
    if suggest := params.to_suggest_section(params.q):
        overrides["suggest"] = suggest
    parsed = SearchRequest.parse(overrides)
    changes = {name: getattr(parsed, name) for name in parsed.model_fields_set}
    for name in changes.keys() & {"sort", "docvalue_fields"}:
        changes[name] = [*(getattr(request, name) or ()), *changes[name]]
    if params.has_source_options:
        changes["source"] = params.to_fetch_source_options()
    request = request.model_copy(update=changes)
    return with_exact_total_hits(request) if params.rest_total_hits_as_int else request
