"""The base class of suggesters. Each suggester is the pydantic model of its options."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

from pydantic import Field, model_validator

from dismax.analysis.analyzer import Analyzer
from dismax.analysis.tokens import count_utf16_units
from dismax.common.json_codec import JsonObject
from dismax.common.model import Int, Model, Text
from dismax.common.registry import Registry
from dismax.dsl.context import SearchExecutionContext
from dismax.errors import ApiError, IllegalArgumentError, ParseError
from dismax.hits.fetch.fetch_phase import FetchOptions, fetch_hits
from dismax.hits.shard_query import ShardQuery
from dismax.hits.top_hits import FailureHandler
from dismax.index.arrays import Docs, Scores
from dismax.mapping.field_type import FieldType
from dismax.mapping.types.metadata import resolve_value_field
from dismax.mapping.types.string.base import StringFieldType
from dismax.query.filter.match_all import MatchAllDocsQuery
from dismax.query.query import build_scorer

_MIN_SHARD_SIZE = 5


@dataclass(frozen=True, slots=True)
class SuggestInput:
    """The `text`, `prefix` or `regex` of a suggestion."""

    text: str
    is_regex: bool = False

    def build_entry(self, options: list[JsonObject]) -> JsonObject:
        return {
            "text": self.text,
            "offset": 0,
            "length": count_utf16_units(self.text),
            "options": options,
        }


@dataclass(frozen=True, slots=True)
class HitFetcher:
    """Fetches the documents of completion options as the search fetches its hits."""

    options: FetchOptions
    on_failure: FailureHandler

    def fetch_hits(
        self, context: SearchExecutionContext, docs: Docs, scores: Scores
    ) -> list[JsonObject]:
        """Returns empty objects if the shard fails."""
        query = MatchAllDocsQuery()
        scorer = build_scorer(query, context.searcher)
        shard_query = ShardQuery(context.create_child_context(), query, scorer)
        options = self.options
        if options.explain or options.highlight:
            options = options.model_copy(update={"explain": False, "highlight": None})
        try:
            return fetch_hits(shard_query, docs, scores, options)
        except ApiError as error:
            self.on_failure(context, error)
            return [{}] * len(docs)


class Suggester(Model):
    nullable_keys: ClassVar[tuple[str, ...] | None] = ()
    supports_regex: ClassVar[bool] = False

    field: Text
    analyzer: Text | None = None
    size: Int = Field(default=5, gt=0)
    shard_size: Int | None = Field(default=None, gt=0)

    @model_validator(mode="after")
    def _check_field_name(self) -> Self:
        if not self.field:
            raise IllegalArgumentError("suggestion field name is empty")
        return self

    @classmethod
    def build_missing_key_error(cls, key: str) -> ApiError:
        return ParseError(f"the required field option [{key}] is missing")

    @abstractmethod
    def suggest_on_shard(self, suggest_input: SuggestInput, context: SearchExecutionContext) -> Any:
        """Returns one shard's top `shard_size` options, in the form that `merge_entries` takes."""

    @abstractmethod
    def merge_entries(
        self, suggest_input: SuggestInput, shard_results: Sequence[Any], hit_fetcher: HitFetcher
    ) -> list[JsonObject]:
        """Returns the entries of the response."""

    @property
    def effective_shard_size(self) -> int:
        return self.shard_size or max(self.size, _MIN_SHARD_SIZE)

    def resolve_analyzer(self, context: SearchExecutionContext) -> Analyzer:
        field, mapping = require_mapped_field(self.field, context), context.mapping
        if self.analyzer is not None:
            return mapping.analysis_registry.get_analyzer(self.analyzer)
        if isinstance(field, StringFieldType):
            return field.get_search_analyzer(mapping)
        if (
            field.sort_type is None
            and field.type != "completion"
            and not field.type.endswith("_range")
        ):
            raise IllegalArgumentError(f"field [{self.field}] of type [{field.type}] has no terms")
        return mapping.analysis_registry.get_analyzer("keyword")


def require_mapped_field(name: str, context: SearchExecutionContext) -> FieldType:
    field = resolve_value_field(name, context.mapping)
    if field is None:
        raise IllegalArgumentError(f"no mapping found for field [{name}]")
    return field


SUGGESTERS: Registry[type[Suggester]] = Registry("dismax.suggest.suggesters")
