"""`Clause`, the base class of query DSL models, and the parser that dispatches on clause name."""

from abc import abstractmethod
from contextlib import suppress
from contextvars import ContextVar
from typing import Annotated, Any, ClassVar, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    PlainValidator,
    ValidationError,
    WithJsonSchema,
)

from dismax.common import features
from dismax.common.cancellation import check_cancelled, mark_complex, require_executor
from dismax.common.json_codec import JsonObject
from dismax.common.model import Model, String, Text, UnboundedFloat
from dismax.common.parsers import ConstructingObjectParser, Parser, TokenParser
from dismax.common.registry import Registry
from dismax.common.stored_input import is_stored_input
from dismax.dsl.context import SearchExecutionContext
from dismax.dsl.unsupported_clauses import create_unknown_clause_error
from dismax.errors import ApiError, IllegalArgumentError, ParsingError
from dismax.query.compound.boost import apply_boost
from dismax.query.query import Query

MAX_NESTED_DEPTH = 30
# Clauses that may run on the event loop: between calls of `check_cancelled`, they do little work.
_INLINE_CLAUSES = frozenset(
    {"bool", "constant_score", "dis_max", "exists", "ids", "match", "match_all", "match_none"}
    | {"combined_fields", "multi_match", "range", "term", "terms"}
)
# The same holds for these on a small index.
_COMPLEX_INLINE_CLAUSES = frozenset(
    {"boosting", "function_score", "match_bool_prefix", "match_phrase", "match_phrase_prefix"}
    | {"distance_feature", "fuzzy", "nested", "prefix", "rank_feature"}
    | {"knn", "percolate", "query_string", "simple_query_string"}
)
_depth: ContextVar[int] = ContextVar("query_depth", default=0)


CLAUSE_PARSER = TokenParser(
    unknown_key="[{label}] query does not support [{key}]",
    wrong_token="[{label}] unknown token [{token}] after [{key}]",
)


def _validate_boost(boost: float) -> float:
    if boost < 0:
        raise IllegalArgumentError(
            "negative [boost] are not allowed, use a value between 0 and 1 to deboost"
        )
    return boost


def drop_nulls(body: Any) -> Any:
    """For an object whose parser in Elasticsearch skips null values."""
    if not isinstance(body, dict):
        return body
    return {key: value for key, value in body.items() if value is not None}


def unwrap_arrays(body: Any) -> Any:
    """For an object whose parser skips null values and brackets: an array is its last element."""
    if not isinstance(body, dict):
        return body
    return drop_nulls({key: _find_last_element(value) for key, value in body.items()})


def _find_last_element(value: Any) -> Any:
    while isinstance(value, list):
        value = value[-1] if value else None
    return value


class Clause(Model):
    """One node of the query DSL (Elasticsearch's `QueryBuilder`)."""

    parser: ClassVar[Parser] = CLAUSE_PARSER
    nullable_keys: ClassVar[tuple[str, ...] | None] = ()

    boost: Annotated[UnboundedFloat, AfterValidator(_validate_boost)] = 1.0
    name: Text | None = Field(default=None, alias="_name")

    @abstractmethod
    def build_query(self, context: SearchExecutionContext) -> Query:
        """Builds the query without applying `boost` or registering `_name`."""

    def to_query(self, context: SearchExecutionContext) -> Query:
        """Builds the query, applies `boost`, and adds it to `context.named_queries` if named."""
        check_cancelled()
        query = apply_boost(self.build_query(context), self.boost)
        if self.name is not None:
            context.named_queries[self.name] = query
        return query

    @classmethod
    def from_json(cls, body: Any) -> Clause:
        return cls.parse(body)

    @classmethod
    def parse(cls, body: Any) -> Self:
        """A stored query may have keys and null values that a request can no longer have."""
        if is_stored_input():
            with suppress(ValidationError):
                return cls.model_validate(drop_nulls(body), extra="ignore")
        return super().parse(body)


class ObjectParserClause(Clause):
    """A clause that Elasticsearch reads with an `ObjectParser`, whose `_name` must be a string."""

    parser: ClassVar[Parser] = ConstructingObjectParser()

    name: String | None = Field(default=None, alias="_name")

    @classmethod
    def parse_or_raise_parsing_error(cls, body: Any) -> Self:
        try:
            return cls.parse(body)
        except ApiError as error:
            raise ParsingError(error.reason, cause=error, path=error.path) from None


class FieldClause(Clause):
    """A clause of the form `{field: {...}}`.

    `{field: value}` is short for `{field: {shorthand_key: value}}`.
    """

    shorthand_key: ClassVar[str | None] = None
    allows_empty_field: ClassVar[bool] = False
    array_error_class: ClassVar[type[ApiError]] = ParsingError  # for `{field: [...]}`

    field: str

    @classmethod
    def from_json(cls, body: Any) -> Clause:
        if len(body) > 1:
            field_names = "] and [".join(list(body)[:2])
            raise ParsingError(
                f"[{cls.label}] query doesn't support multiple fields, found [{field_names}]"
            )
        if not body:
            raise cls.build_missing_field_error()
        ((field, options),) = body.items()
        if not isinstance(options, dict):
            options = cls.expand_shorthand(field, options)
        elif "field" in options:
            raise cls.build_unknown_key_error("field", options["field"])
        try:
            clause = cls.parse({**options, "field": field})
        except ApiError as error:
            raise error.prepend_path(field) from None
        if not field and not cls.allows_empty_field:
            raise IllegalArgumentError("field name is null or empty")
        return clause

    @classmethod
    def expand_shorthand(cls, field: str, value: Any) -> JsonObject:
        if cls.shorthand_key is None:
            raise cls.build_unknown_key_error(field, value)
        if isinstance(value, list):
            raise cls.array_error_class(f"[{cls.label}] query does not support array of values")
        return {} if value is None else {cls.shorthand_key: value}

    @classmethod
    def build_missing_field_error(cls) -> ApiError:
        return IllegalArgumentError("field name is null or empty")


CLAUSES: Registry[type[Clause]] = Registry("dismax.dsl.clauses")


def parse_clause(body: Any) -> Clause:
    if isinstance(body, Clause):
        return body
    if not isinstance(body, dict):
        raise ParsingError("[_na] query malformed, must start with start_object")
    if not body:
        raise IllegalArgumentError("query malformed, empty clause found")
    name, options = next(iter(body.items()))
    if not isinstance(options, dict):
        raise ParsingError(
            f"[{name}] query malformed, no start_object after query name", path=(name,)
        )
    clause_class = CLAUSES.get(name)
    if clause_class is None:
        raise create_unknown_clause_error(name, CLAUSES.entries)
    if name in features.QUERIES and (hint := features.find_missing_hint(features.QUERIES, name)):
        raise ParsingError(f"unknown query [{name}]{hint}", path=(name,))
    if len(body) > 1:
        reason = f"[{name}] malformed query, expected [END_OBJECT] but found [FIELD_NAME]"
        raise ParsingError(reason, path=(list(body)[1],))
    if name in _COMPLEX_INLINE_CLAUSES:
        mark_complex()
    elif name not in _INLINE_CLAUSES:
        require_executor()
    depth = _depth.get()
    if depth >= MAX_NESTED_DEPTH:
        raise IllegalArgumentError(
            "The nested depth of the query exceeds the maximum nested depth for queries set in "
            "[indices.query.bool.max_nested_depth]"
        )
    _depth.set(depth + 1)
    try:
        return clause_class.from_json(options)
    except ApiError as error:
        raise error.prepend_path(name) from None
    finally:
        _depth.set(depth)


# The OpenAPI generator builds the `Query` schema from `CLAUSES`.
AnyClause = Annotated[
    Clause, PlainValidator(parse_clause), WithJsonSchema({"title": "Query", "x-schema": "Query"})
]


def _skip_scalars(value: Any) -> Any:
    """In an array of clauses, an `ObjectParser` skips a scalar that precedes an object."""
    if type(value) is not list or all(type(item) is dict for item in value):
        return value
    return [
        item
        for item, next_item in zip(value, [*value[1:], None], strict=True)
        if isinstance(item, dict | list | Clause) or type(next_item) is not dict
    ]


def wrap_object_in_list(value: Any) -> Any:
    if type(value) is list and list in map(type, value):
        raise IllegalArgumentError("expected value but got [START_ARRAY]")
    return [value] if isinstance(value, dict | Clause) else value


def _parse_clause_list(value: Any) -> Any:
    return _skip_scalars(wrap_object_in_list(value))


# One clause or an array of them. Unlike with `OneOrMany`, a scalar is a wrong token.
ClauseList = Annotated[list[AnyClause], BeforeValidator(_parse_clause_list)]
