"""Filters on a set or a range of numeric values, and on range fields."""

import dataclasses
from dataclasses import dataclass
from typing import Any

import numpy as np

from dismax.index.arrays import Array, Docs, Mask
from dismax.index.doc_values import DocValuesColumn
from dismax.index.snapshot import SEQ_NO, IndexSnapshot
from dismax.query.filter.bit_set import BitSetQuery
from dismax.query.filter.exists import FieldExistsQuery
from dismax.query.filter.match_all import MatchAllDocsQuery, MatchNoDocsQuery
from dismax.query.filter.term_set import TermRangeQuery
from dismax.query.query import Query, RewriteContext
from dismax.query.searcher import IndexSearcher

Number = int | float

LONG_LIMITS = -(2**63), 2**63 - 1


def get_live_values(column: DocValuesColumn, snapshot: IndexSnapshot) -> Array:
    return (
        column.values
        if snapshot.live_docs is None
        else column.values[snapshot.live_docs[column.docs]]
    )


def get_live_min_max(snapshot: IndexSnapshot, field: str) -> tuple[Number, ...]:
    """Returns (min, max) of `field` over live documents, or () if there is no value."""

    def compute_min_max() -> tuple[Number, ...]:
        extremes: list[Number] = []
        for doc_base, column in snapshot.list_column_parts(field):
            if snapshot.live_docs is not None:
                extreme_docs = column.docs.take(column.min_max_indices)
                if not snapshot.live_docs[doc_base:].take(extreme_docs).all():
                    column = column.select_entries(snapshot.live_docs[doc_base:].take(column.docs))
            extremes += column.values.take(column.min_max_indices).tolist()
        return (min(extremes), max(extremes)) if extremes else ()

    return snapshot.cache.get_or_compute(("min_max", field), compute_min_max)


@dataclass(frozen=True, slots=True)
class DocValuesRangeQuery(BitSetQuery):
    """`low` and `high` are inclusive and must be representable in the column's dtype."""

    field: str
    low: Number
    high: Number
    formatted_bounds: str  # also distinguishes 0.0 from -0.0, which Lucene orders

    def compute_mask(self, searcher: IndexSearcher) -> Mask:
        mask = np.zeros(searcher.max_doc, np.bool_)
        for doc_base, column in searcher.snapshot.list_column_parts(self.field):
            if type(self.low) is float and self.low == 0 and not np.signbit(self.low):
                column = column.select_entries(~np.signbit(column.values))
            if type(self.high) is float and self.high == 0 and np.signbit(self.high):
                column = column.select_entries(np.signbit(column.values))
            mask[doc_base : doc_base + column.max_doc] = column.match_range(self.low, self.high)
        return mask

    def estimate_cost(self, searcher: IndexSearcher) -> int | None:
        if type(self.low) is float and 0 in (self.low, self.high):
            return None  # `match_docs` does not tell 0.0 from -0.0
        parts = searcher.snapshot.list_column_parts(self.field)
        return 1 + sum([column.estimate_range_count(self.low, self.high) for _, column in parts])

    def match_docs(self, searcher: IndexSearcher, docs: Docs) -> Mask:
        doc_indices, values = searcher.snapshot.get_column(self.field).get_values(docs)
        matched = np.zeros(len(docs), np.bool_)
        matched[doc_indices.compress((values >= self.low) & (values <= self.high))] = True
        return matched

    def rewrite(self, context: RewriteContext) -> Query:
        if (self.low, self.high) == LONG_LIMITS:
            return FieldExistsQuery(self.field)
        return self if self.low <= self.high else MatchNoDocsQuery()

    def __str__(self) -> str:
        return f"{self.field}:[{self.formatted_bounds}]"


@dataclass(frozen=True, slots=True)
class PointRangeQuery(DocValuesRangeQuery):
    def rewrite(self, context: RewriteContext) -> Query:
        min_max = get_live_min_max(context.searcher.snapshot, self.field)
        return _rewrite_point_range(self, min_max, context)


@dataclass(frozen=True, slots=True)
class IpRangeQuery(BitSetQuery):
    """A range of points in Lucene. `low` and `high` are terms of the field."""

    field: str
    low: str
    high: str
    formatted_bounds: str

    def compute_mask(self, searcher: IndexSearcher) -> Mask:
        return TermRangeQuery(self.field, self.low, self.high, True, True).compute_mask(searcher)

    def rewrite(self, context: RewriteContext) -> Query:
        field_index = context.searcher.snapshot.get_field_index(self.field)
        runs = field_index.term_dictionary.sorted_runs
        terms = sorted(term for run in runs for term in run.terms[:1] + run.terms[-1:])
        return _rewrite_point_range(self, (terms[0], terms[-1]) if terms else (), context)

    def __str__(self) -> str:
        return f"{self.field}:[{self.formatted_bounds}]"


def _rewrite_point_range(
    query: PointRangeQuery | IpRangeQuery, min_max: tuple[Any, ...], context: RewriteContext
) -> Query:
    """Applies Lucene's rewrites for a range that covers all or none of the field's values."""
    if not min_max or query.high < min_max[0] or min_max[1] < query.low:
        return MatchNoDocsQuery()
    if not (query.low <= min_max[0] and min_max[1] <= query.high):
        return query
    # `min_max` does not show the sign of a zero, which decides whether such a bound covers it.
    if type(query.low) is float and 0 in {query.low, query.high}.intersection(min_max):
        return query
    if query.field == SEQ_NO:
        return MatchAllDocsQuery()
    rewritten = FieldExistsQuery(query.field).rewrite(context)
    field = context.searcher.mapping.get_field(query.field)
    has_doc_values = field is not None and field.doc_values
    return rewritten if has_doc_values or isinstance(rewritten, MatchAllDocsQuery) else query


@dataclass(frozen=True, slots=True)
class PointInSetQuery(BitSetQuery):
    field: str
    numbers: tuple[Number, ...]
    formatted_values: str = dataclasses.field(compare=False)

    def compute_mask(self, searcher: IndexSearcher) -> Mask:
        column = searcher.snapshot.get_column(self.field)
        if not len(column.values):
            return column.get_docs_with_values()
        return column.get_docs_with_values(
            np.isin(column.values, np.array(self.numbers, column.values.dtype))
        )

    def __str__(self) -> str:
        return f"{self.field}:{{{self.formatted_values}}}"


@dataclass(frozen=True, slots=True)
class RangeFieldQuery(BitSetQuery):
    """Matches range field values by their `relation` to the closed range [`low`, `high`]."""

    field: str
    relation: str
    low: Number | str
    high: Number | str
    formatted_bounds: str = dataclasses.field(compare=False)

    def compute_mask(self, searcher: IndexSearcher) -> Mask:
        column = searcher.snapshot.get_column(self.field)
        if not len(column.values):
            return column.get_docs_with_values()
        lows, highs = column.values.T
        if self.relation == "within":
            return column.get_docs_with_values((lows >= self.low) & (highs <= self.high))
        low, high = (self.low, self.high) if self.relation == "contains" else (self.high, self.low)
        return column.get_docs_with_values((lows <= low) & (highs >= high))

    def __str__(self) -> str:
        return f"{self.field}:<ranges:[{self.formatted_bounds}]>"
