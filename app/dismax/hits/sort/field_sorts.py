"""Sorts by field value or script result."""

from dataclasses import replace
from typing import Any, Literal

import numpy as np
from pydantic import Field, model_validator

from dismax.common import features
from dismax.common.json_codec import format_json_scalar
from dismax.common.model import CaseInsensitive, Scalar, String
from dismax.common.parsers import ConstructingObjectParser
from dismax.dsl.context import SearchExecutionContext
from dismax.dsl.root_query import create_shard_error
from dismax.dsl.scripting import evaluate_script_numbers, evaluate_script_values
from dismax.errors import IllegalArgumentError, UnsupportedError
from dismax.hits.doc_values import DocValues, build_term_doc_values, load_doc_values
from dismax.hits.sort.base import Sort
from dismax.hits.sort.nested_sort import NestedSortOptions
from dismax.hits.sort.sort_keys import (
    NumericType,
    SortKey,
    SortMode,
    convert_to_sort_values,
    insert_missing_term,
    reduce_per_document,
)
from dismax.hits.sort.value_formats import (
    DoubleSortValueFormat,
    FloatSortValueFormat,
    Number,
    SortValueFormat,
    TermSortValueFormat,
)
from dismax.index.arrays import NO_DOCS, Docs, Scores
from dismax.index.doc_values import DocValuesColumn
from dismax.mapping.field_parser import parse_field
from dismax.mapping.field_type import FIELD_TYPES, FieldType
from dismax.mapping.types.metadata import resolve_value_field
from dismax.script.script import Script

_ANONYMOUS_FIELD = "__anonymous_"
_NO_VALUES = DocValues(DocValuesColumn(0, NO_DOCS, NO_DOCS))


class MultiValueSort(Sort):
    """A sort on values of which a document may have several; `mode` reduces them to one."""

    versioned_keys = features.SORT_KEYS

    mode: CaseInsensitive[SortMode] | None = None
    nested: NestedSortOptions | None = None

    @model_validator(mode="before")
    @classmethod
    def _convert_legacy_nested_keys(cls, body: Any) -> Any:
        is_legacy = isinstance(body, dict) and not cls.versioned_keys.keys().isdisjoint(body)
        if not is_legacy or not features.LEGACY_NESTED_SORT.is_available():
            return body
        options = dict(body)
        nested = {
            key.removeprefix("nested_"): options.pop(key)
            for key in cls.versioned_keys
            if key in body
        }
        return {"nested": nested} | options if "path" in nested else options

    @property
    def effective_mode(self) -> SortMode:
        return self.mode or ("max" if self.descending else "min")

    def apply_nested_options(
        self, field_name: str, column: DocValuesColumn, context: SearchExecutionContext, docs: Docs
    ) -> DocValuesColumn:
        """With `nested`, the doc ids of the result are indices into `docs`."""
        if self.nested:
            column = self.nested.map_to_parents(column, context, docs)
            if self.mode == "median" and len(column.docs) and column.values.ndim == 1:
                raise IllegalArgumentError("Unsupported sort mode: MEDIAN")
            return column
        if features.NESTED_SORT_WITHOUT_CONTEXT.is_available():
            return column
        path = context.mapping.find_nested_path(field_name)
        if path and not context.nested_path and not context.mapping.objects[path].include_in_root:
            raise create_shard_error(
                "it is mandatory to set the [nested] context on the nested sort field: "
                f"[{field_name}].",
                context,
            )
        return column


class FieldSortOptions(MultiValueSort):
    label = "field_sort"

    missing: Scalar | None = None
    unmapped_type: String | None = None
    numeric_type: CaseInsensitive[NumericType] | None = None
    format: String | None = None


class FieldSort(FieldSortOptions):
    field: str = Field(exclude=True)

    def compute_sort_key(
        self, context: SearchExecutionContext, docs: Docs, scores: Scores | None
    ) -> SortKey:
        field = resolve_value_field(self.field, context.mapping)
        if field is None:
            return self._compute_unmapped_key(context).take_subset(docs)
        is_vector = field.type == "dense_vector"  # it has values, but no `sort_type`
        values = load_doc_values(field, context) if not is_vector else _NO_VALUES
        if self.nested:
            return self._compute_key_by_doc(field, values, context, docs)
        cache_key = (self, field.name, repr(self.missing), context.nested_path)
        return context.searcher.snapshot.cache.get_or_compute(
            cache_key, lambda: self._compute_key_by_doc(field, values, context, docs)
        ).take_subset(docs)

    def _compute_unmapped_key(self, context: SearchExecutionContext) -> SortKey:
        if self.unmapped_type is None:
            raise create_shard_error(
                f"No mapping found for [{self.field}] in order to sort on", context
            )
        if self.unmapped_type in ("object", "nested"):
            raise IllegalArgumentError(
                f"Mapper for type [{self.unmapped_type}] must be a leaf field"
            )
        if self.unmapped_type.startswith("_") or not FIELD_TYPES.get(self.unmapped_type):
            raise IllegalArgumentError(f"No mapper found for type [{self.unmapped_type}]")
        field = parse_field(_ANONYMOUS_FIELD, {"type": self.unmapped_type})
        values = load_doc_values(field, context)
        return self._reduce_to_sort_key(*self._convert_values(field, values, context))

    def _compute_key_by_doc(
        self, field: FieldType, values: DocValues, context: SearchExecutionContext, docs: Docs
    ) -> SortKey:
        column = self.apply_nested_options(field.name, values.column, context, docs)
        values = DocValues(column, values.terms)
        return self._reduce_to_sort_key(*self._convert_values(field, values, context))

    def _convert_values(
        self, field: FieldType, values: DocValues, context: SearchExecutionContext
    ) -> tuple[DocValuesColumn, SortValueFormat]:
        if field.sort_type in (None, "STRING"):
            if self.effective_mode not in ("min", "max"):
                reason = "we only support AVG, MEDIAN and SUM on number based fields"
                raise create_shard_error(reason, context)
            if self.numeric_type:
                raise create_shard_error(
                    f"[numeric_type] option cannot be set on a non-numeric field, got {field.type}",
                    context,
                )
        return convert_to_sort_values(field, values, self.numeric_type, self.format)

    def _reduce_to_sort_key(
        self, column: DocValuesColumn, value_format: SortValueFormat
    ) -> SortKey:
        missing: Number
        if self.missing in (None, "_last", "_first"):
            is_lowest = (self.missing == "_first") != self.descending
            missing = value_format.min_value if is_lowest else value_format.max_value
        else:
            if isinstance(value_format, TermSortValueFormat):
                column, value_format = insert_missing_term(column, value_format, self.missing)
            missing = value_format.parse_missing(self.missing)
        numbers = reduce_per_document(column, self.effective_mode, missing)
        is_computed = self.effective_mode not in ("min", "max") and not column.is_single_valued
        if is_computed and isinstance(value_format, FloatSortValueFormat):
            numbers = numbers.astype(np.float32).astype(np.float64)
        return SortKey(self.field, numbers, value_format, self.descending, missing)


class ScriptSort(MultiValueSort):
    label = "_script"
    parser = ConstructingObjectParser()
    needs_scores = True

    script: Script
    type: CaseInsensitive[Literal["number", "string"]]

    def compute_sort_key(
        self, context: SearchExecutionContext, docs: Docs, scores: Scores | None
    ) -> SortKey:
        if self.type == "string":
            if self.nested:
                raise UnsupportedError("[nested] in a script sort of type [string]")
            texts = evaluate_script_values(self.script, context, docs, scores)
            values = build_term_doc_values(list(map(format_json_scalar, texts)))
            value_format = TermSortValueFormat(terms=values.terms or ())
            return SortKey(self.label, values.column.values, value_format, self.descending)
        if self.nested:
            return self._compute_nested_key(self.nested, context, docs)
        numbers = evaluate_script_numbers(self.script, context, docs, scores)
        if np.isnan(numbers).any():
            numbers = np.where(np.isnan(numbers), np.inf, numbers)
        return SortKey(self.label, numbers, DoubleSortValueFormat(), self.descending)

    def _compute_nested_key(
        self, nested: NestedSortOptions, context: SearchExecutionContext, docs: Docs
    ) -> SortKey:
        all_docs = np.arange(context.searcher.max_doc, dtype=np.int32)
        child_docs = nested.map_to_parents(
            DocValuesColumn(len(all_docs), all_docs, all_docs), context, docs
        )
        column = replace(
            child_docs, values=evaluate_script_numbers(self.script, context, child_docs.values)
        )
        missing = -np.inf if self.descending else np.inf
        numbers = reduce_per_document(column, self.effective_mode, missing)
        return SortKey(self.label, numbers, DoubleSortValueFormat(), self.descending)
