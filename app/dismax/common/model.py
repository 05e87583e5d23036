"""The base class and field types of request models, with Elasticsearch's coercions and errors."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import repeat
from types import NoneType, UnionType
from typing import Annotated, Any, ClassVar, Self, TypeVar, Union, get_args, get_origin

from pydantic import (
    AfterValidator,
    AliasChoices,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    ValidationError,
)
from pydantic.fields import FieldInfo
from pydantic_core import CoreSchema, ErrorDetails, PydanticCustomError
from pydantic_core.core_schema import no_info_before_validator_function

from dismax.common.features import Feature
from dismax.common.json_codec import BigInteger, format_json_scalar
from dismax.common.parsers import ObjectParser, OnInvalid, Parser, Violation, ViolationKind
from dismax.common.stored_input import is_stored_input
from dismax.errors import ApiError, IllegalArgumentError, JsonPath, ParsingError

T = TypeVar("T")  # a `type` statement would put the alias's name in the OpenAPI spec
_MAX_VALIDATION_ERRORS = 10_000  # a longer list would use too much memory
_TOKEN_ERROR_TYPES = ("model_type", "token_type")
_MAX_FLOAT = 3.4028235e38
_JAVA_LIMITS = {-(2**31), 2**31 - 1, -(2**63), 2**63 - 1, -_MAX_FLOAT, _MAX_FLOAT}
_DEFAULT_PARSER = Parser()
_VERSION_CHECK = "dismax_version_check"  # marks a core schema, which pydantic may reuse


class BooleanFormatError(IllegalArgumentError):
    """A value is neither `true` nor `false`."""


class Model(BaseModel):
    """A frozen model that rejects unknown keys, with the errors of one of Elasticsearch's parsers.

    `parser` names the kind of parser that reads the object in Elasticsearch. To identify it, send
    an unknown key: "[label] unknown field [key]" comes from an `ObjectParser`.

        parser = ObjectParser()
        parser = ConstructingObjectParser()
        parser = TokenParser(ParseError, unknown_key="unknown key [{key}] for [{label}]")
        parser = MapParser(MapperParsingError)

    A nested model reports through its own `parser`, and each enclosing `ObjectParser` wraps that
    error. A nested model that declares none counts as part of the enclosing model.

    The error of a field validator is an error in that key's value. That of a model validator is an
    error of the constructor. `Annotated[..., OnInvalid(error_class, reason)]` replaces the error
    for a key's bounds or constants. What Elasticsearch rejects only on a shard is not the model's
    concern: accept it here, and raise where the model is applied to an index.

    The validator is built on first use, to reduce startup time.
    """

    model_config = ConfigDict(
        extra="forbid", frozen=True, defer_build=True, allow_inf_nan=False, protected_namespaces=()
    )
    label: ClassVar[str] = "request"  # the object's name in error messages
    parser: ClassVar[Parser] = _DEFAULT_PARSER
    # The optional keys that accept an explicit null. None means all of them.
    nullable_keys: ClassVar[tuple[str, ...] | None] = None
    # The keys that not every version of Elasticsearch has: a table of `features`.
    versioned_keys: ClassVar[Mapping[str, Feature]] = {}

    @classmethod
    def __get_pydantic_core_schema__(cls, source: Any, handler: Any) -> CoreSchema:
        """Applies `nullable_keys`, `versioned_keys` and fail-fast validation to the core schema.

        A validator function would add overhead to every request.
        """
        schema: CoreSchema = handler(source)
        # The lookup fails for a recursive reference, whose schema is adjusted once it is complete.
        with suppress(LookupError):
            inner_schema = handler.resolve_ref_schema(schema)
            while "fields" not in inner_schema:
                outer_schema, inner_schema = inner_schema, inner_schema["schema"]
            if cls.versioned_keys and _VERSION_CHECK not in outer_schema.get("metadata", ()):
                outer_schema["schema"] = no_info_before_validator_function(
                    cls._check_versioned_keys, inner_schema, metadata={_VERSION_CHECK: True}
                )
            for name, field in inner_schema["fields"].items():
                _enable_fail_fast(field)
                _avoid_deep_copy(field["schema"])
                if cls.nullable_keys is not None and name not in cls.nullable_keys:
                    _disallow_null(field)
        return schema

    @classmethod
    def _check_versioned_keys(cls, body: Any) -> Any:
        if type(body) is not dict or cls.versioned_keys.keys().isdisjoint(body):
            return body
        accepted = {}
        for key, value in body.items():
            feature = cls.versioned_keys.get(key)
            if feature and not feature.is_accepted():
                raise PydanticCustomError(
                    "unavailable_key", "", {"key": key, "hint": feature.format_hint()}
                )
            if not (feature and feature.is_ignored):
                accepted[key] = value
        return accepted

    @classmethod
    def parse(cls, body: Any) -> Self:
        try:
            parsed: Self = cls.__pydantic_validator__.validate_python(body)
        except ValidationError as error:
            if (count := error.error_count()) > _MAX_VALIDATION_ERRORS:
                raise ParsingError(f"[{cls.label}] has [{count}] unknown or invalid keys") from None
            raise cls._to_api_error(_sort_errors(error.errors(include_url=False), body)) from None
        return parsed

    @classmethod
    def wrap_body_error(cls, error: ApiError) -> ApiError:
        """Returns the error to report when this model is a request body that raised `error`."""
        return error

    @classmethod
    def build_unknown_key_error(cls, key: str, value: Any) -> ApiError:
        known_keys = [name for name, field in cls._iter_keys() if not field.exclude and name != key]
        return cls.parser.build_unknown_key_error(cls.label, key, value, known_keys)

    @classmethod
    def build_missing_key_error(cls, key: str) -> ApiError:
        return cls.parser.build_missing_keys_error(cls.label, [key])

    @classmethod
    def build_invalid_value_error(cls, key: str, error: ApiError) -> ApiError:
        """Returns the error to report when validating the value of `key` raised `error`."""
        return cls.parser.wrap_value_error(cls.label, key, error)

    @classmethod
    def _iter_keys(cls) -> Iterator[tuple[str, FieldInfo]]:
        """Yields each JSON key with the field that it sets."""
        if not cls.__pydantic_fields_complete__:  # it has a forward reference, and is only nested
            cls.model_rebuild()
        for name, field in cls.model_fields.items():
            alias = field.validation_alias or name
            for key in alias.choices if isinstance(alias, AliasChoices) else [alias]:
                yield str(key), field

    @classmethod
    def _iter_annotations(cls, path: JsonPath) -> Iterator[tuple[Any, int]]:
        """Yields the types and metadata along `path`, each with the length of its own path."""
        if path and (field := dict(cls._iter_keys()).get(str(path[0]))):
            yield from ((item, 1) for item in field.metadata)
            yield from _walk_annotation(field.annotation, path, 1)

    @classmethod
    def _to_api_error(cls, errors: Sequence[ErrorDetails]) -> ApiError:
        """Converts the first of `errors`, whose paths are relative to this model."""
        path = errors[0]["loc"]
        for annotation, depth in cls._iter_annotations(path):
            if _is_model(annotation) and annotation.parser is not _DEFAULT_PARSER:
                # The enclosing parser looks at the token of a key's value, but not of an element.
                sees_token = cls.parser.checks_tokens and not isinstance(path[-1], int)
                error_type = errors[0]["type"] if depth == len(path) else None
                if error_type == "missing" or (error_type in _TOKEN_ERROR_TYPES and sees_token):
                    break
                nested_errors = [
                    details | {"loc": details["loc"][depth:]}
                    for details in errors
                    if details["loc"][:depth] == path[:depth]
                ]
                error = annotation._to_api_error(nested_errors)
                key = _format_key(path[:depth]).partition(".")[0]
                return cls.build_invalid_value_error(key, error).prepend_path(*path[:depth])
        return cls._build_own_error(errors).prepend_path(*path)

    @classmethod
    def _build_own_error(cls, errors: Sequence[ErrorDetails]) -> ApiError:
        details = errors[0]
        key, value = _format_key(details["loc"]), details["input"]
        if details["type"] == "extra_forbidden":
            return cls.build_unknown_key_error(key, value)
        if details["type"] == "unavailable_key":
            key = details["ctx"]["key"]
            key_error = cls.build_unknown_key_error(key, value[key])
            key_error.reason += details["ctx"]["hint"]
            return key_error.prepend_path(key)
        if details["type"] == "missing":
            keys = [_format_key(other["loc"]) for other in errors if other["type"] == "missing"]
            if len(keys) == 1 or not isinstance(cls.parser, ObjectParser):
                return cls.build_missing_key_error(key)
            return cls.parser.build_missing_keys_error(cls.label, keys)
        error = details.get("ctx", {}).get("error")
        is_token_error = (
            isinstance(error, BooleanFormatError)
            and not (isinstance(value, str) or error.path)
            and cls.parser is not _DEFAULT_PARSER
        )
        if is_token_error or not isinstance(error, ApiError):
            return cls._build_violation_error(key, details)
        if not key:
            return cls.parser.wrap_object_error(cls.label, error)
        if not error.path and not _is_identified_by_reason(value, error.reason):
            append_key_to_reason(key.rpartition(".")[2], error)
        return cls.build_invalid_value_error(key, error)

    @classmethod
    def _build_violation_error(cls, key: str, details: ErrorDetails) -> ApiError:
        kind = _classify_violation(details)
        constraint = _describe_constraint(details)
        is_element = any(isinstance(segment, int) for segment in details["loc"][-1:])
        violation = Violation(
            cls.label, key, details["input"], kind, constraint, details["type"], is_element
        )
        if kind is ViolationKind.CONSTRAINT:
            for annotation, _ in cls._iter_annotations(details["loc"]):
                if isinstance(annotation, OnInvalid):
                    error = annotation.error_class(violation.format_reason(annotation.reason))
                    return cls.build_invalid_value_error(key, error)
        return cls.parser.build_violation_error(violation)


def _is_model(annotation: Any) -> bool:
    return isinstance(annotation, type) and issubclass(annotation, Model)


def _walk_annotation(annotation: Any, path: JsonPath, depth: int) -> Iterator[tuple[Any, int]]:
    """Follows `path[depth:]`, a part of pydantic's error location, down a type annotation."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        yield from ((item, depth) for item in arguments[1:])
        yield from _walk_annotation(arguments[0], path, depth)
    elif origin in (Union, UnionType):
        members = [member for member in arguments if member is not NoneType]
        if len(members) == 1:
            yield from _walk_annotation(members[0], path, depth)
        elif depth < len(path):  # the segment is pydantic's label of the member
            for member in members:
                for item, item_depth in _walk_annotation(member, path, depth + 1):
                    if not _is_model(item) or item.__name__ in str(path[depth]):
                        yield item, item_depth
    elif origin in (list, dict, tuple):
        if depth < len(path):
            yield from _walk_annotation(arguments[origin is dict], path, depth + 1)
    elif hasattr(annotation, "__value__"):  # a `type` statement
        yield from _walk_annotation(annotation.__value__, path, depth)
    elif _is_model(annotation):
        yield annotation, depth
        for item, item_depth in annotation._iter_annotations(path[depth:]):
            yield item, depth + item_depth


def _sort_errors(errors: list[ErrorDetails], body: Any) -> list[ErrorDetails]:
    """Orders `errors` as a streaming parser meets them: by key, and missing keys last.

    Of the errors of a union's members, the one that got furthest into the value is first.
    """
    key_indices = {key: index for index, key in enumerate(body)} if isinstance(body, dict) else {}

    def get_sort_key(details: ErrorDetails) -> tuple[int, int, bool, bool]:
        path, error_type = details["loc"], details["type"]
        key_index = key_indices.get(next(iter(path), None), len(key_indices))
        return key_index, -len(path), error_type == "missing", error_type.endswith("_type")

    return sorted(errors, key=get_sort_key)


def _format_key(path: JsonPath) -> str:
    return ".".join(segment for segment in path if isinstance(segment, str) and "[" not in segment)


def _classify_violation(details: ErrorDetails) -> ViolationKind:
    error_type, value, context = details["type"], details["input"], details.get("ctx", {})
    is_scalar = isinstance(value, str | int | float)
    if error_type in ("int_parsing", "float_parsing"):
        return ViolationKind.NUMBER_FORMAT
    if error_type == "int_parsing_size" or _JAVA_LIMITS & {context.get("ge"), context.get("le")}:
        return ViolationKind.OVERFLOW
    if error_type in ("number_type", "string_type") or isinstance(
        context.get("error"), BooleanFormatError
    ):
        return ViolationKind.SCALAR_TYPE if is_scalar else ViolationKind.TOKEN
    if error_type.endswith("_type") or (error_type in ("literal_error", "enum") and not is_scalar):
        return ViolationKind.TOKEN
    return ViolationKind.CONSTRAINT


def _describe_constraint(details: ErrorDetails) -> str:
    """Returns pydantic's message for a validation error, without Python's class names."""
    if details["type"] == "model_type":
        return "Input should be a valid dictionary"
    if details["type"] != "value_error":
        return details["msg"]
    error = details["ctx"]["error"]
    return "Input should be a boolean" if isinstance(error, BooleanFormatError) else str(error)


def _disallow_null(schema: dict[str, Any]) -> None:
    """Removes the `nullable` schema under a field's default and validator wrappers."""
    inner_schema = schema.get("schema")
    if inner_schema and inner_schema["type"] == "nullable":
        schema["schema"] = inner_schema["schema"]
    elif inner_schema and inner_schema["type"] != "model":
        _disallow_null(inner_schema)


def _avoid_deep_copy(schema: dict[str, Any]) -> None:
    """pydantic calls `copy.deepcopy` on an unhashable default in each validation, which is slow."""
    default = schema.get("default")
    if isinstance(default, Model):
        schema["default_factory"] = repeat(schema.pop("default")).__next__
    elif type(default) in (list, dict):
        schema["default_factory"] = schema.pop("default").copy


def _enable_fail_fast(schema: dict[str, Any]) -> None:
    """Stops list and dict validation at the first error.

    Only the first is reported, and collecting all of them could exhaust memory.
    """
    if schema["type"] in ("list", "dict"):
        schema["fail_fast"] = True
    for key in ("schema", "items_schema", "values_schema"):
        if key in schema and schema["type"] != "model":
            _enable_fail_fast(schema[key])


def append_key_to_reason(key: str, error: ApiError) -> None:
    """Appends `key` to `error.reason` if absent. Many Elasticsearch reasons omit the key."""
    if key not in error.reason:
        error.reason += f" (in [{key}])"


def _is_identified_by_reason(value: Any, reason: str) -> bool:
    """Whether `reason` quotes `value`, or refers to an object nested in `value`."""
    if any(isinstance(item, dict) and item for item in as_list(value)):
        return True
    return (
        isinstance(value, str | int | float) and value != "" and format_json_scalar(value) in reason
    )


def parse_boolean(value: Any) -> bool:
    if value is True or value == "true":
        return True
    if value is False or value == "false":
        return False
    raise BooleanFormatError(
        f"Failed to parse value [{format_json_scalar(value)}] "
        "as only [true] or [false] are allowed."
    )


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _wrap_string_in_list(value: Any) -> Any:
    return [value] if type(value) is str else value


def _require_string(value: Any) -> Any:
    if type(value) is not str and is_stored_input():
        return _coerce_to_string(value)
    if isinstance(value, BigInteger):
        raise PydanticCustomError("string_type", "Input should be a valid string")
    return value


def _reject_boolean(value: Any) -> Any:
    if isinstance(value, bool):
        raise PydanticCustomError("number_type", "Input should be a number")
    return value


def _overflow_float(value: float) -> float:
    return value if abs(value) <= _MAX_FLOAT else math.copysign(math.inf, value)


def _truncate_float(value: Any) -> Any:
    return int(value) if isinstance(value, float) and abs(value) < 2**63 else _reject_boolean(value)


def _coerce_to_string(value: Any) -> Any:
    return format_json_scalar(value) if isinstance(value, int | float) else value


def split_commas(value: Any) -> Any:
    if isinstance(value, str):
        return [part.strip() for part in value.split(",") if part.strip()]
    return as_list(value)


def _lowercase_string(value: Any) -> Any:
    return value.lower() if isinstance(value, str) else value


def _require_scalar(value: Any) -> Any:
    if not isinstance(value, str | int | float):
        raise PydanticCustomError("scalar_type", "Input should be a string, a number or a boolean")
    return value


@dataclass(frozen=True)
class _JavaRange:
    """The range of a Java numeric type. Unlike a `Field`, it preserves a key's narrower bounds."""

    min_value: float
    max_value: float

    def __get_pydantic_core_schema__(self, source: Any, handler: Any) -> Any:
        return {"ge": self.min_value, "le": self.max_value} | handler(source)


Flag = Annotated[bool, BeforeValidator(parse_boolean)]
# As in `XContentParser.booleanValue`, an empty string is false.
TokenFlag = Annotated[bool, BeforeValidator(lambda value: value != "" and parse_boolean(value))]
Int = Annotated[int, _JavaRange(-(2**31), 2**31 - 1), BeforeValidator(_truncate_float)]
Long = Annotated[int, _JavaRange(-(2**63), 2**63 - 1), BeforeValidator(_truncate_float)]
Float = Annotated[float, _JavaRange(-_MAX_FLOAT, _MAX_FLOAT), BeforeValidator(_reject_boolean)]
Double = Annotated[float, BeforeValidator(_reject_boolean)]
# Unlike `Float`, converts a number that is too large to infinity, as Java does.
UnboundedFloat = Annotated[Double, AfterValidator(_overflow_float)]
Text = Annotated[str, BeforeValidator(_coerce_to_string)]
String = Annotated[str, BeforeValidator(_require_string)]  # unlike `str`, rejects `BigInteger`
Scalar = Annotated[str | bool | int | float, BeforeValidator(_require_scalar)]
OneOrMany = Annotated[list[T], BeforeValidator(as_list)]
StringOrMany = Annotated[list[T], BeforeValidator(_wrap_string_in_list)]
CommaList = Annotated[list[Text], BeforeValidator(split_commas)]
CaseInsensitive = Annotated[T, BeforeValidator(_lowercase_string)]


class EmptyBody(Model):
    """The `{}` that clients from version 9.3 send to APIs whose body has only optional keys."""

    label = "request body"
