"""Groups a segment's vectors by direction, so that a search reads only the groups near its query.

This is an inverted file (IVF) from spherical k-means. How much a search must read is measured on
the segment's own vectors, because some embeddings form tight clusters and others none.
"""

from math import isqrt

import numpy as np

from dismax.common.cancellation import check_cancelled
from dismax.index.arrays import Array, mark_run_starts

_ITERATION_COUNT = 5
_SAMPLE_VECTORS_PER_CLUSTER = 64
_CALIBRATION_QUERY_COUNT = 300
_NEIGHBOR_COUNT = 10
# Neighbors in the sample are farther apart than in the segment, so searches reach a higher recall.
_TARGET_RECALL = 0.995
_SAFETY_FACTOR = 1.4


def select_sample(vector_count: int) -> Array:
    """Returns the indices of the vectors to train on. They are random, but reproducible."""
    size = min(_SAMPLE_VECTORS_PER_CLUSTER * isqrt(vector_count), vector_count)
    return np.random.default_rng(0).choice(vector_count, size, replace=False)


class VectorClusters:
    """All vectors are offsets from the segment's centroid, and are compared by distance."""

    def __init__(self, sample: Array) -> None:
        queries, vectors = np.split(sample, [_CALIBRATION_QUERY_COUNT])
        self._set_directions(vectors[::_SAMPLE_VECTORS_PER_CLUSTER])
        for _ in range(_ITERATION_COUNT):
            cluster_ids = self.assign_clusters(vectors)
            order = cluster_ids.argsort(kind="stable")
            starts = mark_run_starts(cluster_ids[order]).nonzero()[0]
            groups = np.split(vectors[order], starts[1:])
            self._set_directions(np.stack([group.sum(axis=0) for group in groups]))
        # The fraction of the vectors that a search reads, in the order of `rank_clusters`.
        self.probe_fraction = self._measure_probe_fraction(vectors, queries)

    def __len__(self) -> int:
        return len(self._directions)

    def assign_clusters(self, vectors: Array) -> Array:
        check_cancelled()
        cluster_ids: Array = (vectors @ self._directions.T).argmax(axis=1)
        return cluster_ids

    def rank_clusters(self, query: Array) -> Array:
        """Returns the cluster ids, nearest first."""
        ranking: Array = np.vecdot(self._directions, query).argsort()[::-1]
        return ranking

    def _set_directions(self, vectors: Array) -> None:
        lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
        self._directions = vectors / np.maximum(lengths, np.finfo(np.float32).tiny)

    def _measure_probe_fraction(self, vectors: Array, queries: Array) -> float:
        cluster_ids = self.assign_clusters(vectors)
        sizes = np.bincount(cluster_ids, minlength=len(self))
        closeness = queries @ vectors.T - np.vecdot(vectors, vectors) / 2
        read_counts, neighbor_read_counts = np.empty(len(self)), []
        for query, row in zip(queries, closeness, strict=True):
            ranking = self.rank_clusters(query)
            read_counts[ranking] = sizes[ranking].cumsum()
            neighbors = row.argpartition(-_NEIGHBOR_COUNT)[-_NEIGHBOR_COUNT:]
            neighbor_read_counts.append(read_counts[cluster_ids[neighbors]])
        return (
            _SAFETY_FACTOR * float(np.quantile(neighbor_read_counts, _TARGET_RECALL)) / len(vectors)
        )
