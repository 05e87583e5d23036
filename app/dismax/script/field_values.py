"""A field's doc values, in the order in which scripts and score functions read them."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from dismax.common.time.date_format import NANOS_PER_MILLI
from dismax.errors import IllegalArgumentError
from dismax.index.doc_values import DocValuesColumn
from dismax.index.snapshot import IndexSnapshot
from dismax.mapping.document.batch import TermStorage
from dismax.mapping.field_parser import parse_field
from dismax.mapping.field_type import FieldType
from dismax.mapping.mapping import Mapping


@dataclass(frozen=True, slots=True)
class FieldValues:
    field: FieldType
    snapshot: IndexSnapshot
    column: DocValuesColumn  # ascending within each document
    terms: list[str] | None = None  # if set, `column` contains term ids into this list

    @property
    def name(self) -> str:
        return self.field.name

    def to_booleans(self) -> FieldValues:
        """Returns the values of a boolean field as 0 and 1."""
        flags = np.array([term == "T" for term in self.terms or ()], np.int64)
        column = DocValuesColumn(
            self.column.max_doc, self.column.docs, flags.take(self.column.values)
        )
        return FieldValues(self.field, self.snapshot, column)

    def to_millis_column(self) -> DocValuesColumn:
        """Returns the column, with `date_nanos` values truncated to milliseconds."""
        if self.field.type != "date_nanos":
            return self.column
        return DocValuesColumn(
            self.column.max_doc, self.column.docs, self.column.values // NANOS_PER_MILLI
        )


def _sort_geo_points(column: DocValuesColumn) -> DocValuesColumn:
    """Sorts each document's points as Lucene does: by latitude, then by unsigned longitude."""
    lats, lons = column.values.T
    return DocValuesColumn(
        column.max_doc, column.docs, column.values[np.lexsort((lons % 360, lats, column.docs))]
    )


def load_field_values(name: str, snapshot: IndexSnapshot, mapping: Mapping) -> FieldValues | None:
    """Returns the values of the field `name`, or None if it is unmapped."""
    if name == "_seq_no":
        return FieldValues(parse_field(name, {"type": "long"}), snapshot, snapshot.get_column(name))
    field = mapping.get_field(name)
    if field is None:
        return None
    if field.name == "_id":
        raise IllegalArgumentError("Fielddata access on the _id field is disallowed")
    if not (field.is_aggregatable or field.type == "dense_vector"):
        raise IllegalArgumentError(
            f"Fielddata is disabled on [{name}]. Text fields are not optimised for operations that "
            "require per-document field data. Please use a keyword field instead."
            if "text" in field.type
            else f"Can't load fielddata on [{name}] because it has no doc values."
        )
    if not isinstance(field.get_storage(mapping), TermStorage):
        raw_column = snapshot.get_column(field.name)
        if field.type == "geo_point" and not raw_column.is_single_valued:
            raw_column = snapshot.cache.get_or_compute(
                ("sorted_geo_points", field.name), partial(_sort_geo_points, raw_column)
            )
        return FieldValues(field, snapshot, raw_column)
    field_index = snapshot.get_field_index(field.name)

    def sort_by_term() -> DocValuesColumn:
        ranks = field_index.term_dictionary.get_sorted_terms().term_ords.take(
            field_index.column.values
        )
        order = np.lexsort((ranks, field_index.column.docs))
        return DocValuesColumn(
            snapshot.max_doc, field_index.column.docs, field_index.column.values.take(order)
        )

    column = field_index.column
    if not column.is_single_valued:
        column = snapshot.cache.get_or_compute(("sorted_by_term", field.name), sort_by_term)
    return FieldValues(field, snapshot, column, field_index.term_dictionary.terms)
