import numpy as np
import pytest

from dismax.index import quantized_vectors
from dismax.index.quantized_vectors import QuantizedVectors

K = 10


def generate_vectors(count, dims):
    """Clustered vectors of varying length, whose mean is far from the origin."""
    generator = np.random.default_rng(dims)
    centers = generator.normal(size=(40, 24))
    latent = generator.choice(centers, count) + generator.normal(size=(count, 24))
    vectors = latent @ generator.normal(size=(24, dims)) + 3 * generator.normal(size=(count, dims))
    return ((vectors + 5) * generator.uniform(0.8, 1.25, (count, 1))).astype(np.float32)


def rank_exactly(vectors, query, similarity):
    if similarity == "l2_norm":
        return np.linalg.norm(vectors - query, axis=1).argsort()
    divisors = np.linalg.norm(vectors, axis=1) if similarity == "cosine" else 1
    return (-(vectors @ query) / divisors).argsort()


@pytest.mark.parametrize("dims", [100, 1000])
@pytest.mark.parametrize("similarity", ["cosine", "l2_norm", "max_inner_product"])
def test_the_candidates_contain_the_nearest_accepted_vectors(similarity, dims):
    vectors, queries = np.split(generate_vectors(4020, dims), [4000])
    quantized, is_accepted = QuantizedVectors(vectors, similarity), np.arange(4000) % 3 > 0
    found_count = 0
    for query in queries:
        candidates = quantized.find_candidates(query, 100, is_accepted)
        assert is_accepted[candidates].all()
        ranking = rank_exactly(vectors, query, similarity)
        found_count += np.isin(ranking[is_accepted[ranking]][:K], candidates).sum()
    assert found_count >= 0.97 * K * len(queries)


def test_a_search_of_a_large_segment_returns_exact_scores_of_live_documents(api):
    vectors = generate_vectors(10_500, 200).round(2)
    properties = {"vector": {"type": "dense_vector", "dims": 200, "similarity": "l2_norm"}}
    api.create_index("large", properties=properties)
    lines = [
        line
        for number, vector in enumerate(vectors.astype(float).round(2).tolist())
        for line in ({"index": {"_id": str(number)}}, {"vector": vector})
    ]
    api.request_ok("POST", "/large/_bulk?refresh=true", [*lines, {"delete": {"_id": "7"}}])
    knn = {"field": "vector", "query_vector": vectors[7].tolist(), "k": K}
    hits = api.request_ok("POST", "/large/_search", {"knn": knn})["hits"]["hits"]
    nearest = rank_exactly(vectors, vectors[7], "l2_norm")[1 : K + 1]
    assert [int(hit["_id"]) for hit in hits] == nearest.tolist()
    expected_scores = 1 / (1 + ((vectors[nearest] - vectors[7]) ** 2).sum(axis=1))
    assert [hit["_score"] for hit in hits] == pytest.approx(expected_scores, rel=1e-5)


def generate_clusters():
    """Returns 20,000 vectors in tight clusters, and 20 queries."""
    generator = np.random.default_rng(0)
    centers = generator.normal(size=(50, 64)) * 3
    points = generator.choice(centers, 20_020) + generator.normal(size=(20_020, 64))
    return np.split(points.astype(np.float32), [20_000])


@pytest.mark.parametrize("similarity", ["cosine", "l2_norm"])
@pytest.mark.parametrize("is_accepted", [None, np.arange(20_000) % 4 > 0])
def test_a_search_of_clusters_finds_the_nearest_accepted_vectors(similarity, is_accepted):
    vectors, queries = generate_clusters()
    quantized, found_count = QuantizedVectors(vectors, similarity), 0
    assert quantized._clusters
    for query in queries:
        ranking = rank_exactly(vectors, query, similarity)
        accepted = ranking if is_accepted is None else ranking[is_accepted[ranking]]
        candidates = quantized.find_candidates(query, 400, is_accepted)
        assert np.isin(candidates, accepted).all()
        found_count += np.isin(accepted[:K], candidates).sum()
    assert found_count >= 0.99 * K * len(queries)


def test_a_filter_that_excludes_the_nearest_clusters_reads_all_vectors(monkeypatch):
    vectors, queries = generate_clusters()
    clustered = QuantizedVectors(vectors, "l2_norm")
    monkeypatch.setattr(quantized_vectors, "_MIN_CLUSTERED_VECTORS", len(vectors) + 1)
    unclustered = QuantizedVectors(vectors, "l2_norm")
    for query in queries:
        is_accepted = np.ones(len(vectors), np.bool_)
        is_accepted[rank_exactly(vectors, query, "l2_norm")[:12_000]] = False
        expected = unclustered.find_candidates(query, 400, is_accepted)
        assert clustered.find_candidates(query, 400, is_accepted).tolist() == expected.tolist()


@pytest.mark.parametrize("spread", [0, 1])
def test_vectors_without_clusters_are_all_read(spread):
    vectors = 1 + spread * np.random.default_rng(0).normal(size=(20_000, 64)).astype(np.float32)
    assert QuantizedVectors(vectors, "l2_norm")._clusters is None
