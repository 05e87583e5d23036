"""k-nearest-neighbor search over dense vectors.

Scores are always exact. So are the neighbors, except in a large segment, where a quantized scan
selects the vectors to score.
"""

from dataclasses import dataclass
from functools import reduce

import numpy as np

from dismax.common.cancellation import check_cancelled
from dismax.common.java.floats import f32, format_java_float
from dismax.index.arrays import NO_DOCS, Array, Docs, Mask, Scores, mark_run_starts
from dismax.index.doc_values import DocValuesColumn
from dismax.index.quantized_vectors import QuantizedVectors
from dismax.index.snapshot import IndexSnapshot
from dismax.mapping.types.vector.dense_vector import DenseVectorFieldType
from dismax.query.doc_and_score import DocAndScoreScorer
from dismax.query.explanation import F32_ONE, Explanation
from dismax.query.query import Query, build_scorer
from dismax.query.scorer import Scorer
from dismax.query.searcher import IndexSearcher

_ELEMENTS_PER_CHUNK = 1 << 18
# A segment is searched exactly up to both of these counts of accepted vectors and their elements.
_MAX_EXACT_VECTORS = 10_000
_MAX_EXACT_ELEMENTS = 2_000_000
# A quantized scan selects this multiple of `num_candidates`, and at least this fraction.
_OVERSAMPLING_FACTOR = 4
_MIN_CANDIDATE_FRACTION = 1 / 400
_MIN_CANDIDATES = 400


@dataclass(frozen=True, slots=True)
class KnnVectorQuery(Query):
    """For nested vectors, each parent is represented by its highest-scoring vector."""

    field: str
    vector: bytes  # a float32 array
    k: int
    filters: tuple[Query, ...] = ()
    parent_filters: tuple[Query, ...] = ()
    returns_all_matches: bool = False  # for inner hits: skips the top-k and per-parent selection
    num_candidates: int = 0

    def create_scorer(self, searcher: IndexSearcher, boost: np.float32) -> Scorer:
        docs, scores = self.find_nearest(searcher)
        scores = scores * boost
        return DocAndScoreScorer(
            searcher.max_doc,
            docs,
            scores,
            lambda index: Explanation.match(scores[index], f"within top {len(docs)} docs"),
            Explanation.no_match(f"not in top {len(docs)} docs"),
        )

    def find_nearest(self, searcher: IndexSearcher) -> tuple[Docs, Scores]:
        snapshot, field = searcher.snapshot, searcher.mapping.get_field(self.field)
        column_parts = snapshot.list_column_parts(self.field)
        if not isinstance(field, DenseVectorFieldType) or not (self.k and column_parts):
            return NO_DOCS, np.empty(0, np.float32)
        accepted_docs = self._match_filters(searcher)
        doc_arrays, similarity_arrays = [], []
        for doc_base, column in column_parts:
            is_accepted = None if accepted_docs is None else accepted_docs[doc_base:][column.docs]
            indices = self._select_vectors(field, column, is_accepted, snapshot, doc_base)
            doc_arrays.append(column.docs[indices] + np.int32(doc_base))
            similarity_arrays.append(self._compute_similarities(field, column, indices))
        docs, similarities = np.concatenate(doc_arrays), np.concatenate(similarity_arrays)
        parents = _get_parents(docs, snapshot)
        scores = convert_similarities_to_scores(field, similarities)
        if self.returns_all_matches:
            return docs, scores
        if (parents != docs).any():
            order = (-scores).argsort(kind="stable")
            top_indices = order[np.sort(np.unique(parents[order], return_index=True)[1])]
        else:
            kth_index = max(len(scores) - self.k, 0)
            top_indices = np.flatnonzero(
                scores >= np.partition(scores, kth_index)[kth_index : kth_index + 1].sum()
            )
            top_indices = top_indices[(-scores[top_indices]).argsort(kind="stable")]
        top_indices = np.sort(top_indices[: self.k])
        return docs[top_indices], scores[top_indices]

    def _match_filters(self, searcher: IndexSearcher) -> Mask | None:
        """Returns the live documents that all filters accept, or None if that is all of them."""
        snapshot = searcher.snapshot
        masks = [build_scorer(query, searcher).get_match_mask() for query in self.filters]
        for query in self.parent_filters:
            parents = _get_parents(np.arange(searcher.max_doc, dtype=np.int32), snapshot)
            masks.append(build_scorer(query, searcher).get_match_mask().take(parents))
        if snapshot.live_docs is not None:
            masks.append(snapshot.live_docs)
        return reduce(np.logical_and, masks) if masks else None

    def _select_vectors(
        self,
        field: DenseVectorFieldType,
        column: DocValuesColumn,
        is_accepted: Mask | None,
        snapshot: IndexSnapshot,
        doc_base: int,
    ) -> Array | slice:
        """Returns the entries of `column` to score."""
        vector_count = len(column.docs) if is_accepted is None else np.count_nonzero(is_accepted)
        candidate_count = max(
            _OVERSAMPLING_FACTOR * max(self.num_candidates, self.k),
            int(vector_count * _MIN_CANDIDATE_FRACTION),
            _MIN_CANDIDATES,
        )
        if (
            vector_count > max(_MAX_EXACT_VECTORS, 2 * candidate_count)
            and vector_count * column.values.shape[1] > _MAX_EXACT_ELEMENTS
            and field.element_type != "bit"
            and not (field.index_options and field.index_options.type == "flat")
            and not self.returns_all_matches
        ):
            quantized = QuantizedVectors.get_or_build(column, field.effective_similarity)
            vector = np.frombuffer(self.vector, np.float32)
            indices = quantized.find_candidates(vector, candidate_count, is_accepted)
            parents = _get_parents(column.docs[indices] + np.int32(doc_base), snapshot)
            if np.count_nonzero(mark_run_starts(parents)) >= self.k:
                return indices
        return slice(None) if is_accepted is None else is_accepted.nonzero()[0]

    def _compute_similarities(
        self, field: DenseVectorFieldType, column: DocValuesColumn, indices: Array | slice
    ) -> Scores:
        """For `l2_norm`, returns the squared distance, or the Hamming distance of bit vectors."""
        vector_count = len(column.docs[indices])
        chunk_size = _ELEMENTS_PER_CHUNK // column.values.shape[1] + 1
        similarities = np.empty(vector_count, np.float32)
        for start in range(0, vector_count, chunk_size):
            check_cancelled()
            chunk = slice(start, start + chunk_size)
            entries = chunk if isinstance(indices, slice) else indices[chunk]
            similarities[chunk] = self._compare_vectors(field, column, entries)
        return similarities

    def _compare_vectors(
        self, field: DenseVectorFieldType, column: DocValuesColumn, entries: Array | slice
    ) -> Array:
        values, vector = column.values, np.frombuffer(self.vector, np.float32)
        vectors = values[entries] if isinstance(entries, slice) else values.take(entries, axis=0)
        if field.effective_similarity == "l2_norm":
            distance = (
                _compute_hamming_distances
                if field.element_type == "bit"
                else _compute_squared_distances
            )
            return distance(vectors, vector)
        # Unlike a matrix product, `vecdot` gives a result that is independent of the row index.
        products: Array = np.vecdot(vectors, vector)
        if field.effective_similarity == "cosine":
            query_magnitude = np.sqrt(np.vecdot(vector, vector), dtype=np.float64)
            products = products / (column.vector_magnitudes[entries] * query_magnitude)
        return products

    def __str__(self) -> str:
        first_element = format_java_float(np.frombuffer(self.vector, np.float32)[0])
        return f"KnnFloatVectorQuery:{self.field}[{first_element},...][{self.k}]"


def _get_parents(docs: Docs, snapshot: IndexSnapshot) -> Docs:
    distances = snapshot.parent_distances
    return docs if distances is None else docs + distances.take(docs)


def _compute_squared_distances(vectors: Array, vector: Array) -> Array:
    differences = vectors - vector
    with np.errstate(over="ignore"):
        squared: Array = np.vecdot(differences, differences)
    return squared


def _compute_hamming_distances(vectors: Array, vector: Array) -> Array:
    differing_bits = (vectors.astype(np.int8) ^ vector.astype(np.int8)).view(np.uint8)
    counts: Array = np.bitwise_count(differing_bits).sum(axis=1, dtype=np.float32)
    return counts


def convert_similarities_to_scores(field: DenseVectorFieldType, similarities: Scores) -> Scores:
    dims = f32(field.dims or 0)
    if field.element_type == "bit":
        return (dims - similarities) / dims
    if field.effective_similarity == "l2_norm":
        return F32_ONE / (F32_ONE + similarities)
    if field.effective_similarity == "max_inner_product":
        return np.where(
            similarities < 0, F32_ONE / (F32_ONE + np.abs(similarities)), similarities + F32_ONE
        )
    if field.effective_similarity == "dot_product" and field.has_byte_elements:
        return f32(0.5) + similarities / (dims * f32(32768))
    return np.maximum((F32_ONE + similarities) / f32(2), f32(0))
