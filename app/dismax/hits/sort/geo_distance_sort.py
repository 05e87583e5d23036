"""The `_geo_distance` sort."""

from typing import Annotated, Any, ClassVar, Literal

import numpy as np
from pydantic import AfterValidator, Field

from dismax.common.geo import geo_utils
from dismax.common.model import CaseInsensitive, Flag, Text
from dismax.common.parsers import Parser, TokenParser
from dismax.dsl.context import SearchExecutionContext
from dismax.errors import IllegalArgumentError, ParseError, ParsingError
from dismax.hits.doc_values import load_doc_values
from dismax.hits.sort.field_sorts import MultiValueSort
from dismax.hits.sort.sort_keys import SortKey, reduce_per_document
from dismax.hits.sort.value_formats import DoubleSortValueFormat
from dismax.index.arrays import Array, Docs, Scores
from dismax.index.doc_values import DocValuesColumn

_MAX_ORIGINS = 64  # each allocates one array element per match


def _validate_unit(unit: str) -> str:
    geo_utils.get_meters_per_unit(unit)
    return unit


class GeoDistanceSort(MultiValueSort):
    """Has the form `{field: points, ...}`, with one or more origin points."""

    label = "_geo_distance"
    parser: ClassVar[Parser] = TokenParser()

    field: str
    points: list[geo_utils.GeoPointValue] = Field(min_length=1, max_length=_MAX_ORIGINS)
    unit: Annotated[Text, AfterValidator(_validate_unit)] = "m"
    distance_type: CaseInsensitive[geo_utils.DistanceType] = "arc"
    validation_method: CaseInsensitive[Literal["strict", "coerce", "ignore_malformed"]] = "strict"
    ignore_unmapped: Flag = False

    @classmethod
    def parse(cls, body: Any) -> GeoDistanceSort:
        option_keys = cls.model_fields.keys() - {"field", "points"} | cls.versioned_keys.keys()
        # An object or array is an origin, unless its key is `nested`. A null is ignored.
        options = {
            key: value
            for key, value in body.items()
            if key in option_keys
            and (key.startswith("nested") or not isinstance(value, dict | list))
        }
        origins = {
            key: _parse_origins(key, value)
            for key, value in body.items()
            if key not in options and value is not None
        }
        if len(origins) != 1:
            raise ParsingError(f"[_geo_distance] sorts by exactly one field, found {list(origins)}")
        ((field, points),) = origins.items()
        options = {key: value for key, value in options.items() if value is not None}
        sort = super().parse({**options, "field": field, "points": points})
        if sort.mode == "sum":
            raise IllegalArgumentError(
                "sort_mode [sum] isn't supported for sorting by geo distance"
            )
        return sort

    def compute_sort_key(
        self, context: SearchExecutionContext, docs: Docs, scores: Scores | None
    ) -> SortKey:
        origins = list(map(self._validate_origin, self.points))
        doc_indices, coordinates = self._load_points(context, docs)
        distance_type = "arc" if self._uses_lucene_sort(context) else self.distance_type
        meters = [
            geo_utils.compute_distances(coordinates.astype(float), *origin, distance_type)
            for origin in origins
        ]
        distances = np.stack(meters, axis=1).ravel() / geo_utils.get_meters_per_unit(self.unit)
        distance_column = DocValuesColumn.from_unsorted_values(
            len(docs), doc_indices.astype(np.int32).repeat(len(meters)), distances
        )
        numbers = reduce_per_document(distance_column, self.effective_mode, np.inf)
        return SortKey(self.field, numbers, DoubleSortValueFormat(), self.descending)

    def _load_points(self, context: SearchExecutionContext, docs: Docs) -> tuple[Array, Array]:
        """Returns the index in `docs` of each point's document, and the points."""
        field = context.mapping.get_field(self.field)
        if field is None:
            if self.ignore_unmapped:
                return DocValuesColumn.concatenate_columns(context.searcher.max_doc, []).get_values(
                    docs
                )
            raise IllegalArgumentError(
                f"failed to find mapper for [{self.field}] for geo distance based sort"
            )
        column = load_doc_values(field, context).column
        if field.type != "geo_point":
            raise IllegalArgumentError(
                f"unable to apply geo distance sort to field [{self.field}] of type [{field.type}]"
            )
        column = self.apply_nested_options(field.name, column, context, docs)
        return (column.docs, column.values) if self.nested else column.get_values(docs)

    def _uses_lucene_sort(self, context: SearchExecutionContext) -> bool:
        """Elasticsearch delegates the simplest case to Lucene, which ignores `distance_type`."""
        return (
            len(self.points) == 1
            and self.effective_mode == "min"
            and geo_utils.get_meters_per_unit(self.unit) == 1
            and not (self.descending or self.nested or self.field in context.mapping.runtime)
        )

    def _validate_origin(self, point: geo_utils.GeoPoint) -> geo_utils.GeoPoint:
        if self.validation_method == "coerce":
            return geo_utils.normalize_point(point)
        for name, degrees, limit in (("latitude", point[0], 90), ("longitude", point[1], 180)):
            if self.validation_method == "strict" and abs(degrees) > limit:
                raise ParseError(
                    f"illegal {name} value [{degrees}] for [GeoDistanceSort] "
                    f"for field [{self.field}]."
                )
        return point


def _parse_origins(key: str, value: Any) -> list[Any]:
    if isinstance(value, int | float):
        raise ParsingError(f"[_geo_distance] does not support [{key}]")
    is_list = isinstance(value, list) and not any(type(item) in (int, float) for item in value)
    origins = value if is_list else [value]
    for origin in origins:
        geo_utils.parse_point(origin)
    return list(origins)
