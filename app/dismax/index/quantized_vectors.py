"""One-bit quantization of a segment's vectors, which finds the candidates of a k-NN search.

A vector is stored as the signs of a random rotation of its offset from the segment's centroid. The
fraction of signs that two offsets share estimates their angle, as in SimHash and RaBitQ.
"""

from functools import lru_cache
from weakref import WeakKeyDictionary

import numpy as np

from dismax.common.cancellation import check_cancelled, require_executor
from dismax.index.arrays import Array, Mask, compute_offsets, concatenate_ranges
from dismax.index.doc_values import DocValuesColumn
from dismax.index.vector_clusters import VectorClusters, select_sample

_MIN_BITS, _MAX_BITS = 384, 768
_WORD_BITS = 64
_BLOCK_SIZE = 64
_SAMPLE_STEP = 16
_MIN_CLUSTERED_VECTORS = 20_000
# The minimum allows for queries that are unlike the documents. Above the maximum, copying the
# clusters saves nothing.
_MIN_PROBE_FRACTION, _MAX_PROBE_FRACTION = 0.1, 0.4
_MIN_PROBED_PER_CANDIDATE = 20
_MIN_ACCEPTED_FRACTION = 0.5
_VECTORS_PER_CHUNK = 16_384
# The query's other components are so near 0 that their signs add more noise than information.
_COMPARED_BITS_FRACTION = 0.6

_QUANTIZED_BY_COLUMN: WeakKeyDictionary[DocValuesColumn, QuantizedVectors] = WeakKeyDictionary()


class QuantizedVectors:
    def __init__(self, vectors: Array, similarity: str) -> None:
        self._is_cosine = similarity == "cosine"
        self._rotation = _build_rotation(vectors.shape[1])
        sample = vectors[:: len(vectors) // _VECTORS_PER_CHUNK + 1]
        self._centroid = self._normalize_vectors(sample).mean(axis=0)
        self._clusters = self._train_clusters(vectors, similarity)
        # One row per word, so that each array operation of a scan reads consecutive memory.
        self._codes: Array = np.empty((len(self._rotation) // _WORD_BITS, len(vectors)), np.uint64)
        # Each offset's length, and the part of its similarity that does not depend on the query.
        self._factors: Array = np.empty((2, len(vectors)), np.float32)
        cluster_ids = np.zeros(len(vectors), np.uint16)
        for start in range(0, len(vectors), _VECTORS_PER_CHUNK):
            check_cancelled()
            chunk = slice(start, start + _VECTORS_PER_CHUNK)
            offsets = self._normalize_vectors(vectors[chunk]) - self._centroid
            squared_lengths = np.vecdot(offsets, offsets)
            self._codes[:, chunk] = _pack_words(offsets @ self._rotation.T > 0).T
            self._factors[:, chunk] = (
                np.sqrt(squared_lengths),
                squared_lengths / -2
                if similarity in ("cosine", "l2_norm")
                else offsets @ self._centroid,
            )
            if self._clusters:
                cluster_ids[chunk] = self._clusters.assign_clusters(offsets)
        # The vectors are sorted by cluster, in blocks. The last block is padded with index -1.
        order = cluster_ids.argsort(kind="stable").astype(np.int32)
        order = np.pad(order, (0, -len(order) % _BLOCK_SIZE), constant_values=-1)
        self._vector_indices = order.reshape(-1, _BLOCK_SIZE)
        self._codes = self._codes.take(self._vector_indices, axis=1)
        self._factors = self._factors.take(self._vector_indices, axis=1)
        self._factors[1, self._vector_indices < 0] = -np.inf
        self._cluster_sizes = np.bincount(cluster_ids, minlength=len(self._clusters or ()))
        starts = compute_offsets(self._cluster_sizes)
        self._first_blocks = starts[:-1] // _BLOCK_SIZE
        self._block_counts = -(-starts[1:] // _BLOCK_SIZE) - self._first_blocks

    def _train_clusters(self, vectors: Array, similarity: str) -> VectorClusters | None:
        """Returns None if a search should read every vector."""
        # The nearest vectors by inner product can be far from the query.
        if len(vectors) < _MIN_CLUSTERED_VECTORS or similarity == "max_inner_product":
            return None
        sample = self._normalize_vectors(vectors[select_sample(len(vectors))])
        clusters = VectorClusters(sample - self._centroid)
        return clusters if clusters.probe_fraction < _MAX_PROBE_FRACTION else None

    @classmethod
    def get_or_build(cls, column: DocValuesColumn, similarity: str) -> QuantizedVectors:
        """The result lives as long as `column`, whose `similarity` cannot be updated."""
        if column not in _QUANTIZED_BY_COLUMN:
            require_executor()
            _QUANTIZED_BY_COLUMN[column] = cls(column.values, similarity)
        return _QUANTIZED_BY_COLUMN[column]

    def find_candidates(self, query: Array, count: int, is_accepted: Mask | None) -> Array:
        """Returns the sorted indices of the `count` accepted vectors that seem the nearest."""
        offset = self._normalize_vectors(query) - self._centroid
        blocks = self._select_blocks(offset, count)
        indices = _take_blocks(self._vector_indices, blocks)
        if is_accepted is None:
            selected = indices.take(
                _find_largest(self._estimate_similarities(offset, blocks), count)
            )
            return np.sort(selected.compress(selected >= 0))
        is_selected = is_accepted.take(indices)
        if blocks is not None and is_selected.mean() < _MIN_ACCEPTED_FRACTION:
            # The nearest accepted vectors may be in any cluster.
            blocks, indices = None, self._vector_indices.ravel()
            is_selected = is_accepted.take(indices)
        is_selected &= indices >= 0
        estimates = self._estimate_similarities(offset, blocks).compress(is_selected)
        return np.sort(indices.compress(is_selected).take(_find_largest(estimates, count)))

    def _select_blocks(self, offset: Array, count: int) -> Array | None:
        """Returns the blocks of the clusters to read, or None for all."""
        if not self._clusters:
            return None
        vector_count = self._vector_indices.size
        min_fraction = max(_MIN_PROBE_FRACTION, _MIN_PROBED_PER_CANDIDATE * count / vector_count)
        if (fraction := max(self._clusters.probe_fraction, min_fraction)) >= _MAX_PROBE_FRACTION:
            return None
        ranking = self._clusters.rank_clusters(offset)
        last = self._cluster_sizes.take(ranking).cumsum().searchsorted(int(fraction * vector_count))
        nearest = ranking[: last + 1]
        is_read = np.zeros(len(self._vector_indices), np.bool_)
        is_read[concatenate_ranges(self._first_blocks[nearest], self._block_counts[nearest])] = True
        return is_read.nonzero()[0]

    def _estimate_similarities(self, offset: Array, blocks: Array | None) -> Array:
        lengths, corrections = _take_blocks(self._factors, blocks)
        rotated = np.vecdot(self._rotation, offset)  # a matrix product would start threads
        magnitudes = np.abs(rotated)
        compared_bits = int(len(rotated) * _COMPARED_BITS_FRACTION)
        is_compared = magnitudes >= np.sort(magnitudes)[-compared_bits]
        signs, masks = _pack_words(np.stack([rotated > 0, is_compared]))[:, :, None]
        differing_bits = np.empty(len(lengths), np.uint16)
        for start in range(0, len(differing_bits), _VECTORS_PER_CHUNK):
            check_cancelled()
            chunk = slice(start, start + _VECTORS_PER_CHUNK)
            block_range = slice(start // _BLOCK_SIZE, chunk.stop // _BLOCK_SIZE)
            if blocks is None:
                differences = _take_blocks(self._codes[:, block_range], None) ^ signs
            else:
                differences = _take_blocks(self._codes, blocks[block_range])
                differences ^= signs
            differences &= masks
            np.bitwise_count(differences).sum(axis=0, dtype=np.uint16, out=differing_bits[chunk])
        length = np.linalg.norm(offset)
        estimates: Array = differing_bits * (-2 * length / np.float32(compared_bits))
        estimates += length
        estimates *= lengths
        estimates += corrections
        return estimates

    def _normalize_vectors(self, vectors: Array) -> Array:
        if not self._is_cosine:
            return vectors
        unit_vectors: Array = vectors / np.sqrt(np.vecdot(vectors, vectors))[..., None]
        return unit_vectors


def _take_blocks(array: Array, blocks: Array | None) -> Array:
    """Selects along the last axis but one, and merges it with the last."""
    selected = array if blocks is None else array.take(blocks, axis=-2)
    return selected.reshape(*array.shape[:-2], -1)


def _find_largest(values: Array, count: int) -> Array:
    """Returns the indices of the largest `count` values, with their ties and any NaN."""
    # A sample gives a threshold that usually leaves about twice `count` values to sort.
    sample = np.sort(values[::_SAMPLE_STEP])
    threshold = sample[max(len(sample) - 2 * count // _SAMPLE_STEP - 1, 0)]
    indices: Array = (~(values < threshold)).nonzero()[0]
    if len(indices) < count:
        indices = np.arange(len(values))
    values = values.take(indices)
    return indices.compress(~(values < np.sort(values)[-count]))


def _pack_words(bits: Mask) -> Array:
    return np.packbits(bits, axis=1).view(np.uint64)


@lru_cache(maxsize=4)
def _build_rotation(dims: int) -> Array:
    """Returns a matrix with a row for each bit. The seed is fixed, so results are reproducible."""
    bit_count = min(max(-(-dims // _WORD_BITS) * _WORD_BITS, _MIN_BITS), _MAX_BITS)
    shape = max(dims, bit_count), min(dims, bit_count)
    orthonormal = np.linalg.qr(np.random.default_rng(0).normal(size=shape))[0]
    return np.ascontiguousarray(orthonormal.T if dims >= bit_count else orthonormal, np.float32)
