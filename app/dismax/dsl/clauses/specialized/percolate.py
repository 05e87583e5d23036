"""`percolate`, and index-time validation of stored queries."""

from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, Self

from pydantic import Field, model_validator

from dismax.common.json_codec import JsonObject
from dismax.common.model import Long, Text
from dismax.common.setting_definitions import index_settings
from dismax.common.stored_input import is_stored_input
from dismax.dsl.clause import CLAUSES, Clause, parse_clause
from dismax.dsl.context import SearchExecutionContext
from dismax.dsl.expensive_queries import check_expensive_allowed
from dismax.dsl.percolator import (
    PercolateMatch,
    PercolateQuery,
    percolate_documents,
)
from dismax.dsl.stored_queries import build_without_documents
from dismax.errors import ApiError, IllegalArgumentError, QueryShardError, ResourceNotFoundError
from dismax.index.arrays import Docs
from dismax.mapping.field_type import FieldType
from dismax.mapping.mapping import Mapping
from dismax.mapping.parser.document_parser import QUERY_VALIDATORS
from dismax.mapping.types.percolator import PercolatorFieldType
from dismax.query.collector.top_docs_collector import collect_matching_docs
from dismax.query.query import Query, build_scorer

_SLOT_FIELD = "_percolator_document_slot"
_is_validating_stored_query: ContextVar[bool] = ContextVar(
    "is_validating_stored_query", default=False
)


@CLAUSES.register("percolate")
class PercolateClause(Clause):
    """Matches the stored queries that match at least one of the provided documents."""

    label = "percolate"

    field: str
    slot_name: str | None = Field(default=None, alias="name")
    document: JsonObject | None = None
    documents: list[JsonObject] | None = Field(default=None, min_length=1)
    index: str | None = None
    id: Text | None = None
    routing: Text | None = None
    preference: str | None = None
    version: Long | None = None

    @model_validator(mode="after")
    def _check_one_source(self) -> Self:
        sources = [self.document, self.documents, self.id]
        if sources.count(None) != 2 or (self.id is not None and self.index is None):
            raise IllegalArgumentError(
                "[percolate] query needs exactly one of [document], [documents], "
                "and [index] with [id]"
            )
        if _is_validating_stored_query.get():
            raise IllegalArgumentError("a stored query cannot contain a [percolate] query")
        return self

    def build_query(self, context: SearchExecutionContext) -> Query:
        check_expensive_allowed(context, self.label)
        field = context.mapping.get_field(self.field)
        if field is None:
            raise QueryShardError(f"field [{self.field}] does not exist")
        if not isinstance(field, PercolatorFieldType):
            raise QueryShardError(
                f"expected field [{self.field}] to be of type [percolator], "
                f"but is of type [{field.type}]"
            )
        documents = self.documents or [self._get_single_document(context)]
        matches_by_doc = percolate_documents(field.name, documents, context)
        query = PercolateQuery(self.slot_name or field.name, documents, matches_by_doc)
        context.hit_field_fetchers.append(_SlotFieldFetcher(query, context))
        return query

    def _get_single_document(self, context: SearchExecutionContext) -> JsonObject:
        if self.document is not None:
            return self.document
        source = context.environment.get_source(str(self.index), str(self.id), self.routing)
        if source is None:
            reason = f"indexed document [{self.index}/{self.id}] couldn't be found"
            raise ResourceNotFoundError(reason).with_stage("coordinator")
        return source


@dataclass(frozen=True, slots=True)
class _SlotFieldFetcher:
    """Adds `_percolator_document_slot` to each hit: the slots of the documents that it matched."""

    query: PercolateQuery
    context: SearchExecutionContext

    def __call__(self, docs: Docs) -> list[JsonObject]:
        fetchers = self.context.hit_field_fetchers
        query_count = sum(isinstance(fetcher, _SlotFieldFetcher) for fetcher in fetchers)
        is_only_percolate_query = query_count == 1
        key = _SLOT_FIELD if is_only_percolate_query else f"{_SLOT_FIELD}_{self.query.name}"
        percolate_matches = map(self.query.matches_by_doc.get, docs.tolist())
        return [_build_slot_fields(key, match) if match else {} for match in percolate_matches]


def _build_slot_fields(key: str, match: PercolateMatch) -> JsonObject:
    fields: JsonObject = {key: match.get_slots(match.matches.docs)}
    searcher = match.context.searcher
    for name, query in match.context.named_queries.items():
        for slot in match.get_slots(collect_matching_docs(build_scorer(query, searcher), searcher)):
            if slot in fields[key]:
                fields.setdefault(f"{key}_{slot}_matched_queries", []).append(name)
    return fields


class _StrictMapping(Mapping):
    """Raises on unmapped fields, because a stored query needs field types to parse its values."""

    def __init__(self, mapping: Mapping) -> None:
        self.__dict__ = vars(mapping).copy()
        self._delegate = mapping

    def get_field(self, name: str) -> FieldType:
        field = self._delegate.get_field(name)
        if field is None:
            raise QueryShardError(f"No field mapping can be found for the field with name [{name}]")
        return field

    def find_field_names(self, pattern: str) -> list[str]:
        return self._delegate.find_field_names(pattern)


@QUERY_VALIDATORS.register("percolator")
def _check_stored_query(body: Any, mapping: Mapping) -> None:
    if is_stored_input():
        return
    if not mapping.settings.get_value(index_settings.MAP_UNMAPPED_FIELDS_AS_TEXT):
        mapping = _StrictMapping(mapping)
    token = _is_validating_stored_query.set(True)
    try:
        clause = parse_clause(body)
    finally:
        _is_validating_stored_query.reset(token)
    try:
        build_without_documents(clause, mapping)
    except ApiError as error:
        # Stored scripts are resolved at search time.
        if not isinstance(error.get_root_cause(), ResourceNotFoundError):
            raise
