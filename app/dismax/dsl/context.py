"""Per-request and per-index state for converting clauses to queries."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import NoReturn, Protocol

from dismax.analysis.analyzer import Analyzer
from dismax.analysis.tokens import Token
from dismax.common import features
from dismax.common.json_codec import JsonObject
from dismax.common.setting_definitions import cluster_settings
from dismax.common.settings import Settings
from dismax.dsl.inner_hits import InnerHitsBody
from dismax.errors import IllegalArgumentError, ResourceNotFoundError, UnsupportedError
from dismax.index.arrays import Docs
from dismax.mapping.mapping import Mapping
from dismax.query.query import Query
from dismax.query.searcher import IndexSearcher
from dismax.script.script import StoredScriptLookup


class QueryBuilder(Protocol):
    """The method of `Clause` that converts it to a query."""

    def to_query(self, context: SearchExecutionContext) -> Query: ...


def _raise_not_found(*names: str | None) -> NoReturn:
    raise ResourceNotFoundError(f"unable to find [{names[0]}]")


def _reject_search(expression: str, body: JsonObject) -> list[JsonObject]:
    raise UnsupportedError("[lookup] fields outside the [fields] option of a search")


@dataclass(slots=True)
class RequestEnvironment:
    """The request's clock, the cluster settings, and access to data outside the target indices."""

    now_millis: int = 0
    # `get_source(index, id, routing)` and `get_stored_script(id)` return None if not found.
    get_source: Callable[[str, str, str | None], JsonObject | None] = _raise_not_found
    get_stored_script: StoredScriptLookup = _raise_not_found
    settings: Settings = field(default_factory=Settings)  # cluster settings
    # `execute_search(index_expression, body)` returns the hits. Used only by `lookup` fields.
    execute_search: Callable[[str, JsonObject], list[JsonObject]] = _reject_search
    is_dfs: bool = False  # `search_type=dfs_query_then_fetch`
    includes_named_query_scores: bool = False
    get_alias_names: Callable[[str], Iterable[str]] = lambda index_name: ()

    @property
    def max_buckets(self) -> int:
        return self.settings.get_value(cluster_settings.MAX_BUCKETS)

    def check_id_fielddata(self) -> None:
        setting = cluster_settings.ID_FIELD_DATA_ENABLED
        is_default = setting.key not in self.settings
        if not (
            is_default and features.ID_FIELDDATA_BY_DEFAULT.is_available()
        ) and not self.settings.get_value(setting):
            raise IllegalArgumentError(
                "Fielddata access on the _id field is disallowed, you can re-enable it by "
                "updating the dynamic cluster setting: indices.id_field_data.enabled"
            )

    @property
    def allows_expensive_queries(self) -> bool:
        return self.settings.get_value(cluster_settings.ALLOW_EXPENSIVE_QUERIES)


@dataclass(frozen=True, slots=True)
class InnerHitsContext:
    """An `inner_hits` request: for each hit, fetch the related docs that match `query`."""

    body: InnerHitsBody
    context: SearchExecutionContext  # the context in which `query` was built
    query: Query
    get_related_docs: Callable[[int], Docs] | None  # None if the relation is not mapped


@dataclass(slots=True)
class SearchExecutionContext:
    """The state of one request on one shard."""

    index_name: str
    searcher: IndexSearcher
    environment: RequestEnvironment
    page_size: int = 10  # the request's `size`
    shard_index: int = 0  # the shard's ordinal among the shards of the request
    alias_filter: QueryBuilder | None = None
    shard_id: int = 0
    # Path of the nested docs that clauses match; None for root docs.
    nested_path: str | None = None
    # False where a query is only analyzed or validated, so it must not depend on the documents.
    has_documents: bool = True
    # The query will be printed, so it lists fields in Elasticsearch's hash order.
    is_printed: bool = False
    inner_hits: dict[str, InnerHitsContext] = field(default_factory=dict)
    # Each maps the docs of a page, in page order, to additional `fields` for each hit.
    hit_field_fetchers: list[Callable[[Docs], list[JsonObject]]] = field(default_factory=list)
    named_queries: dict[str, Query] = field(default_factory=dict)  # by `_name`
    # Number of terms that each multi-term query expanded to.
    expansion_counts: dict[Query, int] = field(default_factory=dict)
    _token_cache: dict[tuple[Analyzer, str], list[Token]] = field(default_factory=dict)
    _simple_term_cache: dict[tuple[Analyzer, str], list[str]] = field(default_factory=dict)

    @property
    def mapping(self) -> Mapping:
        return self.searcher.mapping

    def create_child_context(self, nested_path: str | None = None) -> SearchExecutionContext:
        """Returns a context for a join's inner query, with its own names and inner hits."""
        return SearchExecutionContext(
            self.index_name,
            self.searcher,
            self.environment,
            self.page_size,
            self.shard_index,
            self.alias_filter,
            self.shard_id,
            nested_path,
            self.has_documents,
            self.is_printed,
            expansion_counts=self.expansion_counts,
            _token_cache=self._token_cache,
            _simple_term_cache=self._simple_term_cache,
        )

    def add_inner_hits(self, default_name: str, inner_hits: InnerHitsContext) -> None:
        name = str(inner_hits.body.get("name", default_name))
        if name in self.inner_hits:
            reason = f"[inner_hits] already contains an entry for key [{name}]"
            raise IllegalArgumentError(reason).with_stage("rewrite")
        self.inner_hits[name] = inner_hits

    def analyze_text(self, analyzer: Analyzer, text: str) -> list[Token]:
        """Returns the tokens of `text`, cached per analyzer, since fields often share one."""
        tokens = self._token_cache.get((analyzer, text))
        if tokens is None:
            tokens = self._token_cache[analyzer, text] = analyzer.analyze_text(text).tokens
        return tokens

    def get_simple_terms(self, analyzer: Analyzer, text: str) -> list[str]:
        """Returns the terms of `text`, or `[]` if any token shares a position or spans several."""
        terms = self._simple_term_cache.get((analyzer, text))
        if terms is None:
            tokens = self.analyze_text(analyzer, text)
            terms_by_position = {
                token.position: token.term for token in tokens if token.position_length == 1
            }
            is_simple = len(terms_by_position) == len(tokens)
            terms = self._simple_term_cache[analyzer, text] = (
                list(terms_by_position.values()) if is_simple else []
            )
        return terms
