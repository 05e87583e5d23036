"""`knn`."""

from dataclasses import replace
from typing import Annotated, Any, ClassVar, Self

import numpy as np
from pydantic import BeforeValidator, SkipValidation, model_validator

from dismax.common import features
from dismax.common.model import Int, Model, String, UnboundedFloat, as_list
from dismax.common.parsers import ConstructingObjectParser, Parser
from dismax.common.tokens import accept_only
from dismax.dsl.clause import CLAUSES, Clause, ClauseList, ObjectParserClause
from dismax.dsl.context import SearchExecutionContext
from dismax.dsl.match_none import MatchNoneQuery
from dismax.dsl.nested_helper import might_match_other_level
from dismax.errors import ApiError, IllegalArgumentError, ParsingError, UnsupportedError
from dismax.mapping.types.vector.dense_vector import DenseVectorFieldType
from dismax.mapping.types.vector.index_options import RescoreVector
from dismax.query.compound.boolean import BooleanQuery
from dismax.query.compound.boolean_clauses import FILTER, SHOULD
from dismax.query.filter.match_all import MatchNoDocsQuery
from dismax.query.knn import KnnVectorQuery, convert_similarities_to_scores
from dismax.query.knn_matches import DenseVectorQuery, VectorSimilarityQuery
from dismax.query.query import Query

_MAX_NUM_CANDIDATES = 10_000
_UNLIMITED_K = 2**31 - 1


def _parse_query_vector(value: Any) -> list[Any]:
    """A string is hexadecimal: each byte is one signed element, whatever the element type."""
    if type(value) is str:
        try:
            if value.isalnum() or not value:
                return list(np.frombuffer(bytes.fromhex(value), np.int8).tolist())
        except ValueError:
            pass
        raise IllegalArgumentError("[query_vector] as a string must be pairs of hexadecimal digits")
    elements = as_list(value)
    if not set(map(type, elements)).isdisjoint((bool, list, dict, type(None))):
        raise ParsingError("[query_vector] must hold only numbers")
    return elements


class KnnRescoreVector(RescoreVector):
    parser = ConstructingObjectParser()
    nullable_keys = ()


class KnnOptions(Model):
    """The options that the query, the top-level section and the retriever have in common."""

    parser: ClassVar[Parser] = ConstructingObjectParser()
    versioned_keys = features.KNN_KEYS

    field: String
    query_vector: (
        Annotated[
            list[float],
            BeforeValidator(_parse_query_vector),
            accept_only(list, str, int, float),
        ]
        | None
    ) = None
    k: Int | None = None
    similarity: UnboundedFloat | None = None
    # These three tune the approximate search of Elasticsearch.
    num_candidates: Int | None = None
    visit_percentage: UnboundedFloat | None = None
    rescore_vector: KnnRescoreVector | None = None

    @classmethod
    def build_unknown_key_error(cls, key: str, value: Any) -> ApiError:
        if key == "query_vector_builder":
            return UnsupportedError("[query_vector_builder]")
        return super().build_unknown_key_error(key, value)

    @model_validator(mode="after")
    def _validate_options(self) -> Self:
        self.check_options()
        return self

    def check_options(self) -> None:
        if self.k is not None and self.k < 1:
            raise IllegalArgumentError("[k] must be greater than 0")
        if self.num_candidates is not None:
            self.check_candidate_count(self.num_candidates)
        if not 0 <= (self.visit_percentage or 0) <= 100:
            raise IllegalArgumentError("[visit_percentage] must be between 0 and 100")
        self.require_query_vector()

    def check_candidate_count(self, count: int) -> None:
        if count > _MAX_NUM_CANDIDATES:
            raise IllegalArgumentError(f"[num_candidates] cannot exceed [{_MAX_NUM_CANDIDATES}]")
        if self.k is not None and count < self.k:
            raise IllegalArgumentError("[num_candidates] cannot be less than [k]")

    def require_query_vector(self) -> None:
        if self.query_vector is None:
            raise IllegalArgumentError(
                "either [query_vector] or [query_vector_builder] must be provided"
            )

    def resolve_candidate_count(self, k: int) -> int:
        if self.num_candidates is None:
            return min((3 * k + 1) // 2, _MAX_NUM_CANDIDATES)
        return self.num_candidates

    def create_search(self, field: DenseVectorFieldType, k: int) -> KnnVectorQuery:
        vector = field.parse_vector(self.query_vector, is_query=True)
        return KnnVectorQuery(
            field.name, vector.tobytes(), k, num_candidates=self.num_candidates or 0
        )

    def apply_similarity(self, query: Query, field: DenseVectorFieldType) -> Query:
        if self.similarity is None:
            return query
        threshold = np.array([self.similarity], np.float32)
        with np.errstate(all="ignore"):
            if field.effective_similarity == "l2_norm" and field.element_type != "bit":
                threshold *= threshold
            min_score = convert_similarities_to_scores(field, threshold)[0]
        return VectorSimilarityQuery(query, self.similarity, float(min_score))


@CLAUSES.register("knn")
class KnnClause(KnnOptions, ObjectParserClause):
    """Matches the `k` documents of each shard with the nearest vectors."""

    label = "knn"

    filter: ClauseList = []

    def build_query(self, context: SearchExecutionContext) -> Query:
        mapping = context.mapping
        nested_path = mapping.find_nested_path(self.field)
        parent_context = replace(context, nested_path=mapping.find_nested_path(nested_path or ""))
        filters = [clause.to_query(parent_context) for clause in self.filter]
        if empty_filter := next(
            (query for query in filters if type(query) is MatchNoneQuery), None
        ):
            return empty_filter
        if (field := _resolve_vector_field(self.field, context)) is None:
            return MatchNoDocsQuery()
        if field.dims is None:
            return MatchNoDocsQuery(f"No data has been indexed for field [{field.name}]")
        if context.alias_filter is not None:
            filters.append(context.alias_filter.to_query(parent_context))
        is_flat = field.index_options is not None and field.index_options.type.endswith("flat")
        is_flat = is_flat and features.KNN_QUERY_IGNORES_K_ON_FLAT_INDEX.is_available()
        search = self.create_search(field, _UNLIMITED_K if is_flat else self._resolve_k(context))
        query: Query
        if is_flat and filters and not nested_path:
            clauses = [(FILTER, query) for query in filters]
            query = BooleanQuery(((SHOULD, DenseVectorQuery(search)), *clauses))
            return self.apply_similarity(query, field)
        parent_filters = [
            query
            for query in filters
            if nested_path and might_match_other_level(query, nested_path, mapping)
        ]
        search = replace(
            search,
            filters=tuple(query for query in filters if query not in parent_filters),
            parent_filters=tuple(parent_filters),
        )
        return self.apply_similarity(DenseVectorQuery(search) if is_flat else search, field)

    def _resolve_k(self, context: SearchExecutionContext) -> int:
        k = context.page_size if self.k is None else self.k
        candidate_count = self.resolve_candidate_count(k)
        if candidate_count < 1:
            raise IllegalArgumentError(
                f"k must be at least 1, got: {candidate_count}; without [k], it is the [size] of "
                "the search"
            )
        return min(k, candidate_count)


class ExactKnnClause(Clause):
    """Scores every vector. It explains the hits of a `knn` retriever."""

    options: SkipValidation[KnnOptions]

    def build_query(self, context: SearchExecutionContext) -> Query:
        if (field := _resolve_vector_field(self.options.field, context)) is None:
            return MatchNoDocsQuery()
        search = self.options.create_search(field, _UNLIMITED_K)
        return self.options.apply_similarity(DenseVectorQuery(search), field)


def _resolve_vector_field(
    name: str, context: SearchExecutionContext
) -> DenseVectorFieldType | None:
    field = context.mapping.get_field(name)
    if field is None:
        return None
    if not isinstance(field, DenseVectorFieldType):
        raise IllegalArgumentError("[knn] queries are only supported on [dense_vector] fields")
    if not field.index:
        raise IllegalArgumentError(
            f"to perform knn search on field [{field.name}], "
            "its mapping must have [index] set to [true]"
        )
    return field
