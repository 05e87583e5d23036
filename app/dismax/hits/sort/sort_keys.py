"""Reduces each document's values to one numeric sort key."""

from bisect import bisect_left
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from dismax.common import features
from dismax.common.time.date_format import NANOS_PER_MILLI
from dismax.errors import IllegalArgumentError, NumberFormatError
from dismax.hits.doc_values import DocValues, check_doc_value_format
from dismax.hits.sort.value_formats import (
    BooleanSortValueFormat,
    DateSortValueFormat,
    DoubleSortValueFormat,
    FloatSortValueFormat,
    IntSortValueFormat,
    Number,
    SortValueFormat,
    TermSortValueFormat,
)
from dismax.index.arrays import Array, mark_run_starts
from dismax.index.doc_values import DocValuesColumn
from dismax.mapping.field_type import FieldType
from dismax.mapping.types.scalar.dates import DateFieldType

SortMode = Literal["min", "max", "sum", "avg", "median"]
NumericType = Literal["long", "double", "date", "date_nanos"]

_FORMATS_BY_SORT_TYPE = {
    "INT": IntSortValueFormat(),
    "LONG": SortValueFormat(),
    "UNSIGNED_LONG": SortValueFormat(0, 2**64 - 1),
    "FLOAT": FloatSortValueFormat(),
    "DOUBLE": DoubleSortValueFormat(),
}
_NANOS_PER_UNIT_BY_TYPE = {"date": NANOS_PER_MILLI, "date_nanos": 1}


@dataclass(frozen=True, slots=True)
class SortKey:
    name: str
    numbers: Array
    value_format: SortValueFormat
    descending: bool
    missing: Number = 0  # the key of docs without a value

    @property
    def nbytes(self) -> int:
        return self.numbers.nbytes

    def take_subset(self, indices: Array | slice) -> SortKey:
        numbers = (
            self.numbers[indices] if isinstance(indices, slice) else self.numbers.take(indices)
        )
        return SortKey(self.name, numbers, self.value_format, self.descending, self.missing)

    def to_ascending(self) -> Array:
        """Returns `numbers`, inverted if `descending`, so that the smallest sorts first."""
        if not self.descending:
            return self.numbers
        return -self.numbers if self.numbers.dtype.kind == "f" else ~self.numbers

    def parse_search_after(self, value: Any) -> Number:
        reason = f"Failed to parse search_after value for field [{self.name}]."
        if value is None:
            if not isinstance(self.value_format, TermSortValueFormat):
                raise IllegalArgumentError(f"{reason} A numeric sort value cannot be null.")
            return self.missing
        try:
            return self.value_format.parse_search_after(value)
        except NumberFormatError as error:
            raise IllegalArgumentError(reason, cause=error) from None


def convert_to_sort_values(
    field: FieldType, values: DocValues, numeric_type: NumericType | None, format: str | None
) -> tuple[DocValuesColumn, SortValueFormat]:
    """Converts `values` to `numeric_type` (default: the field's type) and returns their format."""
    column = values.column
    if field.sort_type is None:
        raise IllegalArgumentError(_describe_unsortable_field(field))
    check_doc_value_format(field, format)
    if isinstance(field, DateFieldType):
        return _convert_dates(field, column, numeric_type, format)
    if format is not None:
        raise IllegalArgumentError("require a date_time formatter; got [decimal]")
    if numeric_type == "date_nanos":
        raise IllegalArgumentError(
            "trying to convert a known date time formatter to a nanosecond one, wrong field used?"
        )
    if field.sort_type == "STRING":
        return column, TermSortValueFormat(terms=values.terms or (), field=field)
    sort_type = {None: field.sort_type, "double": "DOUBLE"}.get(numeric_type, "LONG")
    if sort_type == "INT" and not features.INT_SORT_TYPE.is_available():
        sort_type = "LONG"
    numbers, value_format = column.values, _FORMATS_BY_SORT_TYPE[sort_type]
    if values.terms is not None:
        numbers = np.array([term == "T" for term in values.terms], np.int64).take(numbers)
        value_format = BooleanSortValueFormat() if sort_type == "LONG" else value_format
    is_float = isinstance(value_format, DoubleSortValueFormat)
    dtype = np.float64 if is_float else np.uint64 if sort_type == "UNSIGNED_LONG" else np.int64
    numbers = numbers.astype(dtype, copy=False)
    return DocValuesColumn(column.max_doc, column.docs, numbers), value_format


def _describe_unsortable_field(field: FieldType) -> str:
    if field.type == "geo_point":
        return (
            "can't sort on geo_point or point field without using specific sorting feature, "
            "like geo_distance"
        )
    if field.type.endswith("_range"):
        return f"Sorting by range field [{field.name}] is not supported"
    return f"Field [{field.name}] of type [{field.type}] doesn't support sort"


def _convert_dates(
    field: DateFieldType,
    column: DocValuesColumn,
    numeric_type: NumericType | None,
    format: str | None,
) -> tuple[DocValuesColumn, SortValueFormat]:
    # A `double` is in milliseconds; a `long` is in the field's own resolution.
    type_name = "date" if numeric_type == "double" else numeric_type or field.type
    unit = _NANOS_PER_UNIT_BY_TYPE.get(type_name, field.nanos_per_unit)
    numbers = column.values.astype(np.int64, copy=False)
    if field.nanos_per_unit != unit:
        numbers = numbers * field.nanos_per_unit // unit
    if numeric_type == "double":
        return replace(column, values=numbers.astype(np.float64)), DoubleSortValueFormat()
    return replace(column, values=numbers), DateSortValueFormat(
        min_value=0 if type_name == "date_nanos" else SortValueFormat.min_value,
        format=field.get_date_format(format),
        nanos_per_unit=unit,
        is_formatted=format is not None,
    )


def insert_missing_term(
    column: DocValuesColumn, value_format: TermSortValueFormat, value: Any
) -> tuple[DocValuesColumn, TermSortValueFormat]:
    """Inserts the `missing` term `value` into the terms if absent, shifting later ordinals."""
    if isinstance(value_format.parse_missing(value), int):
        return column, value_format
    term = value_format.to_missing_term(value)
    term_ord = bisect_left(value_format.terms, term)
    return (
        replace(column, values=column.values + (column.values >= term_ord)),
        replace(
            value_format,
            terms=[*value_format.terms[:term_ord], term, *value_format.terms[term_ord:]],
        ),
    )


def reduce_per_document(column: DocValuesColumn, mode: SortMode, missing: Number) -> Array:
    if column.is_dense:
        return column.values
    starts = mark_run_starts(column.docs).nonzero()[0]
    values = column.values
    if len(starts) < len(values):
        values = _reduce_multiple_values(column, starts, mode)
    numbers = np.empty(column.max_doc, column.values.dtype)
    numbers.fill(missing)
    numbers[column.docs.take(starts)] = values
    return numbers


def _reduce_multiple_values(column: DocValuesColumn, starts: Array, mode: SortMode) -> Array:
    values = column.values
    if mode in ("min", "max"):
        extremes: Array = (np.minimum if mode == "min" else np.maximum).reduceat(values, starts)
        return extremes
    counts = np.diff(starts, append=len(column.docs))
    if mode == "median":
        values = values[np.lexsort((values, column.docs))]
        middle_values = values[starts + (counts - 1) // 2], values[starts + counts // 2]
        return np.where(
            counts % 2, middle_values[0], _compute_mean(middle_values[0] + middle_values[1], 2)
        )
    totals = np.zeros(column.max_doc, values.dtype)
    # Adds sequentially, because the order affects floating-point rounding.
    np.add.at(totals, column.docs, values)
    totals = totals[column.docs[starts]]
    return _compute_mean(totals, counts) if mode == "avg" else totals


def _compute_mean(totals: Array, counts: Array | int) -> Array:
    """Returns `totals / counts`; for integers, rounded half up."""
    if totals.dtype.kind == "f":
        return totals / counts
    quotients, remainders = np.divmod(totals, np.asarray(counts, totals.dtype))
    rounded: Array = quotients + (2 * remainders >= counts)
    return rounded
