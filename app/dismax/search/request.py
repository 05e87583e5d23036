"""The request bodies of `_search`, `_count` and `_explain`."""

from typing import TYPE_CHECKING, Annotated, Any, Self

from pydantic import (
    AliasChoices,
    BeforeValidator,
    Field,
    PlainValidator,
    WithJsonSchema,
    model_validator,
)

from dismax.aggs.section import AggsSection
from dismax.common import features
from dismax.common.json_codec import BigInteger, JsonObject, format_json_scalar, get_token_name
from dismax.common.model import Flag, Float, Int, Model, OneOrMany, String
from dismax.common.parsers import ObjectParser, TokenParser
from dismax.common.tokens import accept_only
from dismax.common.units import Seconds
from dismax.dsl.clause import AnyClause
from dismax.errors import (
    ApiError,
    IllegalArgumentError,
    ParsingError,
    RequestValidationError,
    UnsupportedError,
    XContentParseError,
)
from dismax.hits.fetch.field_fetcher import FieldAndFormat
from dismax.hits.fetch.source import UNKNOWN_KEY_REASON
from dismax.hits.sort.parser import SearchAfter, ShardDocSort, Sorts, is_relevance_sort
from dismax.hits.top_hits import DEFAULT_TRACK_TOTAL_HITS, Collapse, TopHitsOptions
from dismax.mapping.mapping import Mapping
from dismax.search.rescore import Rescore
from dismax.search.slices import Slice
from dismax.suggest.section import SuggestSection

if TYPE_CHECKING:
    from dismax.search.retriever.knn import KnnSection
    from dismax.search.retriever.retriever import Retriever
else:  # Their validators import them on first use, to reduce startup time.
    KnnSection = Retriever = Any

TRACK_TOTAL_HITS_ACCURATE = 2**31 - 1
TRACK_TOTAL_HITS_DISABLED = -1
DEFAULT_SIZE = 10

# A request that sets only these keys needs no cross-option validation.
_CONFLICT_FREE_KEYS = {
    "query",
    "size",
    "from_",
    "source",
    "explain",
    "aggs",
    "highlight",
    "suggest",
    "knn",
    "post_filter",
    "track_total_hits",
    "timeout",
}
_RETRIEVER_CONTROLLED_KEYS = (
    "query",
    "knn",
    "rank",
    "search_after",
    "terminate_after",
    "sort",
    "rescore",
)


def _parse_track_total_hits(value: Any) -> Any:
    if isinstance(value, bool) or value in ("true", "false"):
        return TRACK_TOTAL_HITS_ACCURATE if value in (True, "true") else TRACK_TOTAL_HITS_DISABLED
    return value


def _parse_index_boost(entry: Any) -> tuple[str, float]:
    items = list(entry.items()) if isinstance(entry, dict) else []
    if len(items) != 1 or type(items[0][1]) not in (int, float, BigInteger):
        raise ParsingError("each entry of [indices_boost] must map one index name to a number")
    return items[0][0], float(items[0][1])


def _list_index_boosts(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    if not features.INDICES_BOOST_OBJECT.is_available():
        hint = features.INDICES_BOOST_OBJECT.format_hint()
        raise ParsingError(f"Unknown key for a START_OBJECT in [indices_boost]{hint}")
    return [{name: boost} for name, boost in value.items()]


IndexBoost = Annotated[
    tuple[str, float],
    PlainValidator(_parse_index_boost),
    WithJsonSchema({"type": "object", "additionalProperties": {"type": "number"}}),
]


def _parse_top_level_sort(value: Any) -> Any:
    return str(format_json_scalar(value)) if isinstance(value, str | int | float) else value


def _parse_knn_sections(value: Any) -> list[KnnSection]:
    from dismax.search.retriever.knn import parse_knn_sections

    return parse_knn_sections(value)


def _parse_retriever(body: JsonObject) -> Retriever:
    from dismax.search.retriever.retriever import parse_retriever

    return parse_retriever(body)


_KnnSections = Annotated[
    list[KnnSection],
    PlainValidator(_parse_knn_sections),
    accept_only(dict, list),
    WithJsonSchema({"type": ["object", "array"], "items": {"x-schema": "KnnSection"}}),
]
_AnyRetriever = Annotated[
    Retriever,
    PlainValidator(_parse_retriever),
    accept_only(dict),
    WithJsonSchema({"x-schema": "Retriever"}),
]


class PointInTime(Model):
    label = "pit"
    parser = ObjectParser()
    nullable_keys = ()

    id: String = Field(pattern=r"^([\w-]{4})*([\w-]{2,3})?=*$")  # URL-safe Base64
    keep_alive: Annotated[Seconds, accept_only(str)] | None = None


class SortedSearchOptions(TopHitsOptions):
    """Unlike in `top_hits` and `inner_hits`, a sort on `_score` makes a search return scores."""

    @property
    def returns_scores(self) -> bool:
        return self.has_max_score or any(sort.label == "_score" for sort in self.sort)

    def with_tiebreaker(self) -> Self:
        if not self.sort or isinstance(self.sort[-1], ShardDocSort):
            return self
        return self.model_copy(update={"sort": [*self.sort, ShardDocSort()]})


class SearchRequest(SortedSearchOptions):
    label = "search"
    parser = TokenParser(unknown_key=UNKNOWN_KEY_REASON, wrong_token=UNKNOWN_KEY_REASON)
    versioned_keys = features.SEARCH_KEYS

    # Unlike in inner hits, these must be lists: a single value is not accepted.
    fields: list[FieldAndFormat] | None = None
    docvalue_fields: list[FieldAndFormat] | None = None
    query: AnyClause | None = None
    knn: _KnnSections | None = None
    retriever: _AnyRetriever | None = None
    rank: JsonObject | None = None
    post_filter: AnyClause | None = None
    size: Int = DEFAULT_SIZE
    sort: Annotated[
        Sorts,
        BeforeValidator(_parse_top_level_sort),
        accept_only(list, dict, str, int, float, bool),
    ] = Field(default_factory=list)
    min_score: Float | None = None
    track_total_hits: Annotated[Int, BeforeValidator(_parse_track_total_hits, bool | int)] = (
        DEFAULT_TRACK_TOTAL_HITS
    )
    terminate_after: Int = 0
    search_after: SearchAfter | None = None
    collapse: Collapse | None = None
    rescore: OneOrMany[Rescore] | None = None
    indices_boost: Annotated[list[IndexBoost], BeforeValidator(_list_index_boosts)] | None = None
    pit: PointInTime | None = None
    slice: Slice | None = None
    aggs: Annotated[AggsSection, accept_only(dict)] | None = Field(
        default=None, validation_alias=AliasChoices("aggs", "aggregations")
    )
    suggest: SuggestSection | None = None
    runtime_mappings: JsonObject = Field(default_factory=dict)
    profile: Flag = False
    stats: list[Annotated[str, accept_only(str)]] | None = None  # has no effect
    timeout: Annotated[Seconds, accept_only(str, int, float, bool)] | None = None
    ext: JsonObject | None = None

    @model_validator(mode="after")
    def _check_option_values(self) -> Self:
        if self.track_total_hits < TRACK_TOTAL_HITS_DISABLED:
            raise IllegalArgumentError(
                "[track_total_hits] parameter must be positive or equals to -1, "
                f"got {self.track_total_hits}"
            )
        if self.terminate_after < 0:
            raise IllegalArgumentError("terminateAfter must be > 0")
        if self.ext:
            raise XContentParseError(f"unknown search extension [{next(iter(self.ext))}]")
        if self.knn:
            return self.model_copy(
                update={"knn": [item.with_default_k(self.size) for item in self.knn]}
            )
        return self

    @classmethod
    def build_unknown_key_error(cls, key: str, value: Any) -> ApiError:
        if key == "sub_searches":
            return UnsupportedError("[sub_searches]; use a [retriever]")
        if "." in key and (section := key.partition(".")[0]) in cls.model_fields:
            return XContentParseError(f"[{section}] unknown field [{key.partition('.')[2]}]")
        return ParsingError(f"Unknown key for a {get_token_name(value)} in [{key}].")

    @property
    def is_compound(self) -> bool:
        """Whether sub-searches must run before the query phase."""
        return bool(self.knn) or self.retriever is not None or self.rank is not None

    @property
    def explicit_size(self) -> int | None:
        return self.size if "size" in self.model_fields_set else None

    def expand_leaf_retriever(self) -> Self:
        """Replaces a `standard` or `knn` retriever with the options that it stands for."""
        if self.retriever is None or self.retriever.is_compound:
            return self
        options = self.retriever.build_search_options()
        request = self.model_copy(update=options | {"retriever": None})
        request.validate_options(is_scroll=False)
        return request

    @property
    def is_count_only(self) -> bool:
        is_exact = self.track_total_hits == TRACK_TOTAL_HITS_ACCURATE
        return is_exact and not (self.size or self.aggs or self.suggest or self.is_compound)

    @property
    def is_suggest_only(self) -> bool:
        return self.suggest is not None and not (self.query or self.aggs or self.is_compound)

    def validate_options(self, is_scroll: bool) -> None:
        """Rejects conflicting options. Call it after merging the URL parameters into the body."""
        if not is_scroll and self.model_fields_set <= _CONFLICT_FREE_KEYS:
            return
        violations = {
            "[from] parameter must be set to 0 when [search_after] is used": (
                self.search_after and self.from_
            ),
            "[slice] can only be used with [scroll] or [point-in-time] requests": (
                self.slice and not (is_scroll or self.pit)
            ),
            "[stored_fields] cannot be disabled if [_source] is requested": (
                self.disables_stored_fields and self.source and self.source.fetch
            ),
            "[stored_fields] cannot be disabled when using the [fields] option": (
                self.disables_stored_fields and self.fields is not None
            ),
            "[_shard_doc] sort field cannot be used without [point in time]": (
                not (self.pit or features.SHARD_DOC_WITHOUT_POINT_IN_TIME.is_available())
                and ShardDocSort in map(type, self.sort)
            ),
            "cannot use `collapse` in conjunction with `rescore`": (
                self.collapse and self.rescore and not features.COLLAPSE_WITH_RESCORE.is_available()
            ),
            **(self._get_scroll_violations() if is_scroll else {}),
            **(self._get_retriever_violations(is_scroll) if self.retriever else {}),
            **(self._get_rank_violations(is_scroll) if self.rank is not None else {}),
        }
        if any(violations.values()):
            raise RequestValidationError.from_conditions(violations)

    def check_sort(self, mapping: Mapping) -> None:
        """Rejects the options that conflict with `sort`. These are failures of each shard."""
        if self.search_after:
            self._check_search_after(self.search_after, mapping)
        if self.rescore and not (
            is_relevance_sort(self.sort[:1])
            and all(type(sort) is ShardDocSort and not sort.descending for sort in self.sort[1:2])
        ):
            raise IllegalArgumentError("Cannot use [sort] option in conjunction with [rescore].")

    def _get_retriever_violations(self, is_scroll: bool) -> dict[str, Any]:
        keys = [
            key
            for key in _RETRIEVER_CONTROLLED_KEYS
            if getattr(self, key) or (key in ("sort", "rescore") and key in self.model_fields_set)
        ]
        assert self.retriever is not None
        reasons = self.retriever.list_violations(self.explicit_size, is_scroll)
        conflict = f"cannot specify [retriever] and [{', '.join(keys)}]"
        return dict.fromkeys(reasons, True) | {conflict: keys}

    def _get_rank_violations(self, is_scroll: bool) -> dict[str, Any]:
        return {
            "[rank] requires [size] greater than [0]": not self.size,
            "[rank] requires a minimum of [2] result sets using a combination of sub searches "
            "and/or knn searches": bool(self.query) + len(self.knn or ()) < 2,
            "[rank] cannot be used in a scroll context": is_scroll,
            **{
                f"[rank] cannot be used with [{key}]": getattr(self, key)
                for key in ("rescore", "sort", "collapse", "suggest")
            },
        }

    def _get_scroll_violations(self) -> dict[str, Any]:
        return {
            "disabling [track_total_hits] is not allowed in a scroll context": (
                "track_total_hits" in self.model_fields_set
                and self.track_total_hits != TRACK_TOTAL_HITS_ACCURATE
            ),
            "using [from] is not allowed in a scroll context": self.from_,
            "[size] cannot be [0] in a scroll context": not self.size,
            "using [rescore] is not allowed in a scroll context": self.rescore,
            "[search_after] cannot be used in a scroll context": self.search_after,
            "cannot use `collapse` in a scroll context": self.collapse,
            "using [point in time] is not allowed in a scroll context": self.pit,
        }

    def _check_search_after(self, values: list[Any], mapping: Mapping) -> None:
        if is_relevance_sort(self.sort):
            raise IllegalArgumentError("Sort must contain at least one field.")
        if len(values) != len(self.sort):
            raise IllegalArgumentError(
                f"search_after has {len(values)} value(s) but sort has {len(self.sort)}."
            )
        fields = [getattr(sort, "field", None) for sort in self.sort]
        if self.collapse and (fields != [self.collapse.field] or fields[0] in mapping.aliases):
            raise IllegalArgumentError(
                "Cannot use [collapse] in conjunction with [search_after] unless the search is "
                "sorted on the same field. Multiple sort fields are not allowed."
            )

    def with_tiebreaker(self) -> Self:
        """Appends `_shard_doc` to the sort, unless `search_after` has no value for it."""
        if self.search_after and len(self.search_after) != len(self.sort) + 1:
            return self
        return super().with_tiebreaker()


class QueryRequest(Model):
    parser = TokenParser(unknown_key="request does not support [{key}]")
    nullable_keys = ()

    query: AnyClause | None = None

    @classmethod
    def wrap_body_error(cls, error: ApiError) -> ApiError:
        if isinstance(error, ParsingError | UnsupportedError):
            return error
        return ParsingError("Failed to parse", cause=error)
