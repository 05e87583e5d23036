"""The `completion` field type: suggester inputs with weights and contexts."""

import math
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import chain, pairwise
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
from pydantic import BeforeValidator, Field, field_validator

from dismax.analysis.analyzer import Analyzer
from dismax.common.geo import geo_utils, geohash
from dismax.common.json_codec import JsonObject, format_json_scalar, get_token_name
from dismax.common.model import CaseInsensitive, Flag, Model, OneOrMany, Text, as_list
from dismax.common.parsers import MapParser
from dismax.common.stored_input import is_stored_input, raise_unless_stored
from dismax.errors import (
    ApiError,
    IllegalArgumentError,
    MapperParsingError,
    ParseError,
    ParsingError,
)
from dismax.mapping.document.batch import TermStorage
from dismax.mapping.document.columns import JsonColumn
from dismax.mapping.field_type import (
    FIELD_TYPES,
    OMIT,
    DocumentParserContext,
    FieldType,
    MappingLookup,
)
from dismax.mapping.parameters import (
    IntParameter,
    StringParameter,
    declare_parameters,
    format_java_object,
)
from dismax.mapping.token_paths import TokenGraph
from dismax.mapping.types.string.base import validate_analyzers

_SEPARATOR = "\x1f"
_MIN_BATCH_INPUTS = 50
_MAX_COMPLETIONS = 100_000
_RESERVED_CHARACTERS = frozenset("\0\x1e\x1f")
_EQUATOR_METERS, _MERIDIAN_METERS = 2 * math.pi * 6378137.0, math.pi * 6356752.314245


def _parse_geohash_precision(precision: Any, level_reduction: int = 0) -> Any:
    """Converts a distance to the lowest geohash level whose cells are smaller than it."""
    if not isinstance(precision, str) or precision.isdecimal():
        return precision
    width = max(geo_utils.parse_distance(precision), 1e-6) / (
        1 + _MERIDIAN_METERS / _EQUATOR_METERS
    )
    level_pairs, remaining_bits = divmod(
        math.ceil(math.log2(max(math.ceil(_EQUATOR_METERS / width), 1))), 5
    )
    return min(
        max(2 * level_pairs + (remaining_bits > 0) + (remaining_bits > 3) - level_reduction, 1),
        geohash.MAX_PRECISION,
    )


_GeohashLevel = Annotated[int, Field(ge=1, le=geohash.MAX_PRECISION)]
GeohashPrecision = Annotated[
    _GeohashLevel, BeforeValidator(lambda value: _parse_geohash_precision(value))
]
# In a mapping, a distance resolves to the next coarser level.
_MappedPrecision = Annotated[
    _GeohashLevel, BeforeValidator(lambda value: _parse_geohash_precision(value, 1))
]


class CompletionTerm(NamedTuple):
    """One (analyzed form, context) pair of an input. Encoded terms sort by `key`."""

    key: str  # the analyzed input
    weight: int
    context: str  # from `ContextMapping.encode_context`, or empty
    text: str

    def to_term(self) -> str:
        return f"{self.key}\0{self.weight}\0{self.context}\0{self.text}"

    @classmethod
    def from_term(cls, term: str) -> CompletionTerm:
        key, weight, context, text = term.split("\0", 3)
        return cls(key, int(weight), context, text)


class ContextMapping(Model):
    label = "contexts"
    parser = MapParser(
        MapperParsingError,
        "Mapping definition has unsupported parameters: [{key}]",
        missing_key="missing [{key}] in context mapping",
        missing_key_class=ParseError,
    )

    name: StringParameter = Field(pattern=r"^[^\x00-\x1f]+$")
    type: CaseInsensitive[Literal["category", "geo"]]
    path: StringParameter | None = None
    precision: _MappedPrecision = 6

    def encode_context(self, value: str) -> str:
        return f"{self.name}{_SEPARATOR}{value}"

    @staticmethod
    def decode_context(context: str) -> tuple[str, str]:
        name, _, value = context.partition(_SEPARATOR)
        return name, value

    def parse_values(self, raw_value: Any) -> list[str]:
        """Returns categories as strings, and geo points as geohashes."""
        is_point = self.type == "geo" and raw_value and type(as_list(raw_value)[0]) in (int, float)
        return [
            self.parse_value(item) for item in ([raw_value] if is_point else as_list(raw_value))
        ]

    def parse_value(self, raw_value: Any) -> str:
        if self.type == "geo":
            point = geo_utils.validate_point(geo_utils.parse_point(raw_value), self.name)
            return geohash.encode_point(*point, self.precision)
        if not isinstance(raw_value, str | int | float):
            raise IllegalArgumentError(
                "contexts must be a string, number or boolean or a list of them"
            )
        return _reject_reserved_characters(format_json_scalar(raw_value))

    def to_json(self) -> JsonObject:
        definition = self.model_dump(
            exclude_none=True, exclude=None if self.type == "geo" else {"precision"}
        )
        return definition | {"type": self.type.upper()}


class _MissingContextError(IllegalArgumentError):
    """Elasticsearch detects this after it has parsed the document."""


class _CompletionEntry(Model):
    label = "completion"
    parser = MapParser(
        IllegalArgumentError, "unknown field name [{key}], must be one of [input, weight, contexts]"
    )

    input: OneOrMany[Text] = []
    weight: int = Field(default=1, ge=0, lt=2**31)
    contexts: JsonObject = {}


@FIELD_TYPES.register("completion")
class CompletionFieldType(FieldType):
    parameters = declare_parameters(
        "analyzer preserve_separators preserve_position_increments contexts",
        updatable="search_analyzer max_input_length",
    )
    accepts_objects = parses_arrays = True
    previews_invalid_values = False

    doc_values: Flag = False
    analyzer: StringParameter = "simple"
    search_analyzer: StringParameter | None = None
    preserve_separators: Flag = True
    preserve_position_increments: Flag = True
    max_input_length: IntParameter = Field(default=50, gt=0)
    contexts: OneOrMany[ContextMapping] = Field(default=[], max_length=10)

    @field_validator("contexts", mode="before")
    @classmethod
    def _check_contexts(cls, contexts: Any) -> Any:
        if not isinstance(contexts, dict | list):
            raise ParseError("expected a list or an entry of context mapping")
        if contexts == []:
            raise_unless_stored(ParseError("expected at least one context mapping"))
        return contexts

    @property
    def supports_fielddata(self) -> bool:
        return False

    @property
    def is_text_searchable(self) -> bool:
        return False

    def get_storage(self, mapping: MappingLookup) -> TermStorage:
        return TermStorage()

    def parse_value(self, value: Any) -> _CompletionEntry:
        if type(value) not in (dict, str):
            raise_unless_stored(
                ParsingError(
                    f"failed to parse [{self.leaf_name}]: expected text or object, but got "
                    f"{get_token_name(value)}"
                )
            )
        if not isinstance(value, dict):
            return _CompletionEntry.parse({"input": value})
        if any(type(text) is not str for text in as_list(value.get("input", []))):
            raise_unless_stored(IllegalArgumentError("input must be a string or array of strings"))
        if type(weight := value.get("weight", 1)) not in (int, str):
            reason = f"weight must be an integer, but was [{format_java_object(weight)}]"
            raise_unless_stored(IllegalArgumentError(reason))
        if "contexts" in value and not self.contexts:
            reason = f"contexts field is not supported for field: [{self.name}]"
            raise_unless_stored(IllegalArgumentError(reason))
        return _CompletionEntry.parse(value)

    def build_value_error(self, value: Any, doc_id: str, cause: ApiError) -> ApiError:
        if isinstance(cause, _MissingContextError):
            return cause
        return super().build_value_error(value, doc_id, cause)

    def split_values(self, docs: Sequence[int], source_values: list[Any]) -> JsonColumn:
        """Splits only the outermost array, whose items may not be arrays or nulls."""
        if is_stored_input():
            return super().split_values(docs, source_values)
        pairs = [
            (doc, item)
            for doc, value in zip(docs, source_values, strict=True)
            if value is not None
            for item in as_list(value)
        ]
        return [doc for doc, _ in pairs], [item for _, item in pairs]

    def get_multi_field_values(self, values: list[Any], field: FieldType) -> list[Any]:
        if isinstance(field, CompletionFieldType):
            return values
        entries = map(self.extract_values, values)
        return [
            [e.get("input") if isinstance(e, dict) else e for e in doc_entries]
            for doc_entries in entries
        ]

    def index_values(
        self, docs: Sequence[int], values: list[Any], parser: DocumentParserContext
    ) -> None:
        # A context with a `path` reads another field, which must be parsed first.
        parser.schedule_callback(partial(self._index_completions, docs, values, parser))

    def _index_completions(
        self, docs: Sequence[int], values: list[Any], parser: DocumentParserContext
    ) -> None:
        analyzer = parser.mapping.analysis_registry.get_analyzer(self.analyzer)
        path_contexts: dict[int, list[tuple[ContextMapping, Any]]] = {}
        for context in self.contexts:
            if column := parser.batch.columns.get(context.path or ""):
                for doc, value in zip(column.docs, column.values, strict=True):
                    path_contexts.setdefault(doc, []).append((context, value))
        if not self.contexts and (completions := self._try_parse_plain_inputs(values)):
            key_lists = self._build_all_keys(analyzer, [text for text, _ in completions])
            term_lists = [
                [CompletionTerm(key, weight, "", text).to_term() for key in keys]
                for keys, (text, weight) in zip(key_lists, completions, strict=True)
            ]
            term_docs = [doc for doc, terms in zip(docs, term_lists, strict=True) for _ in terms]
            parser.batch.add_values(self.name, TermStorage(), term_docs, list(chain(*term_lists)))
            return
        for doc, value in zip(docs, values, strict=True):
            build_terms = partial(self._build_terms, analyzer, path_contexts.get(doc, []))
            for terms in parser.parse_values(self, [doc], [value], build_terms)[1]:
                parser.batch.add_values(self.name, TermStorage(), [doc] * len(terms), terms)
                inputs = as_list(value.get("input", []) if isinstance(value, dict) else value)
                if not all(str(text).strip() for text in inputs):
                    parser.add_ignored_field(self.name, doc)

    def _try_parse_plain_inputs(self, values: list[Any]) -> list[tuple[str, int]] | None:
        """Returns each value's (text, weight), or None unless all are one valid input."""
        completions = []
        for value in values:
            entry = value if type(value) is dict else {"input": value}
            text, weight = entry.get("input"), entry.get("weight", 1)
            if not (
                type(text) is str
                and type(weight) is int
                and 0 <= weight < 2**31
                and entry.keys() <= {"input", "weight"}
                and (text := text[: self.max_input_length]).strip()
                and _RESERVED_CHARACTERS.isdisjoint(text)
            ):
                return None
            completions.append((text, weight))
        return completions

    def _build_terms(
        self, analyzer: Analyzer, path_contexts: list[tuple[ContextMapping, Any]], value: Any
    ) -> list[str]:
        entry = self.parse_value(value)
        contexts = [
            context.encode_context(
                context.parse_value(
                    path_value[::-1] if isinstance(path_value, list) else path_value
                )
            )
            for context, path_value in path_contexts
        ]
        for name, raw_value in entry.contexts.items():
            context = self.get_context(name)
            contexts += map(context.encode_context, context.parse_values(raw_value))
        texts = [
            _reject_reserved_characters(text[: self.max_input_length])
            for text in entry.input
            if text.strip()
        ]
        if texts and self.contexts and not contexts:
            raise _MissingContextError(
                f"Contexts are mandatory in context enabled completion field [{self.name}]"
            )
        if len(texts) * len(contexts) > _MAX_COMPLETIONS:
            raise IllegalArgumentError(f"[{self.name}] has too many input-context combinations")
        return [
            CompletionTerm(key, entry.weight, context, text).to_term()
            for text in texts
            for key in self.build_keys(analyzer, text)
            for context in contexts or [""]
        ]

    def _build_all_keys(self, analyzer: Analyzer, texts: list[str]) -> list[list[str]]:
        """Returns `build_keys` of each of `texts`."""
        if len(texts) < _MIN_BATCH_INPUTS or not analyzer.has_only_term_filters:
            return [self.build_keys(analyzer, text) for text in texts]
        tokens = analyzer.analyze_batch(texts)
        terms = list(map(tokens.terms.__getitem__, tokens.term_ids.tolist()))
        bounds = tokens.text_indices.searchsorted(np.arange(len(texts) + 1)).tolist()
        return [
            [self._join_terms(terms[start:end])]
            if end - start == position_count > 0  # there is no gap
            else self.build_keys(analyzer, text)
            for text, (start, end), position_count in zip(
                texts, pairwise(bounds), tokens.position_counts.tolist(), strict=True
            )
        ]

    def _join_terms(self, terms: Iterable[str]) -> str:
        return (_SEPARATOR if self.preserve_separators else "").join(terms).replace("\0", "")

    def build_keys(self, analyzer: Analyzer, text: str) -> list[str]:
        """Analyzes `text` and returns one concatenated string per path of the token graph."""
        stream = analyzer.analyze_text(text)
        if not stream.tokens:
            return []
        terms_by_position = {token.position: token.term for token in stream.tokens}
        if len(terms_by_position) == len(stream.tokens) == stream.position_count and all(
            token.position_length == 1 for token in stream.tokens
        ):
            return [self._join_terms(terms_by_position.values())]
        preserve_gaps = self.preserve_position_increments
        return [
            self._join_terms(
                [token.term if token else "" for token in path if token or preserve_gaps]
            )
            for path in TokenGraph(stream).iter_paths(
                0, stream.position_count, stream.position_count
            )
        ]

    def get_context(self, name: str) -> ContextMapping:
        for context in self.contexts:
            if context.name == name:
                return context
        context_names = ", ".join(context.name for context in self.contexts)
        raise IllegalArgumentError(
            f"Unknown context name [{name}], must be one of [{context_names}]"
        )

    def fetch_value(self, value: Any, format: str | None, mapping: MappingLookup) -> Any:
        return self.format_value(value, format)

    def validate_parameters(self, mapping: MappingLookup) -> None:
        super().validate_parameters(mapping)
        validate_analyzers(mapping, self.analyzer, self.search_analyzer)
        for context in self.contexts:
            if context.type != "geo" and "precision" in context.model_fields_set:
                raise_unless_stored(ContextMapping.build_unknown_key_error("precision", None))

    def resolve_defaults(self, mapping: MappingLookup) -> JsonObject:
        return {"search_analyzer": self.analyzer, "contexts": OMIT}

    def validate_references(self, mapping: MappingLookup) -> None:
        super().validate_references(mapping)
        for context in self.contexts:
            path_field = mapping.get_field(context.path or "")
            if (
                context.type == "geo"
                and context.path
                and not (path_field and path_field.type == "geo_point")
            ):
                raise IllegalArgumentError(
                    f"field [{context.path}] referenced in context [{context.name}] "
                    "must be mapped to geo_point"
                )

    def serialize_parameters(self, mapping: MappingLookup) -> JsonObject:
        explicit_keys = {
            "analyzer",
            "preserve_separators",
            "preserve_position_increments",
            "max_input_length",
        }
        definition = super().serialize_parameters(mapping) | self.model_dump(include=explicit_keys)
        return definition | (
            {"contexts": [c.to_json() for c in self.contexts]} if self.contexts else {}
        )


def _reject_reserved_characters(text: str) -> str:
    if not _RESERVED_CHARACTERS.isdisjoint(text):
        raise IllegalArgumentError(f"Illegal input [{text}]: contains a reserved control character")
    return text
