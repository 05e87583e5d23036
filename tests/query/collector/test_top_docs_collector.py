import math
import random

import pytest

from dismax.index import candidates
from dismax.index.snapshot import IndexSnapshot
from dismax.query.collector.top_docs_collector import (
    collect_all_matches,
    collect_top_docs,
    count_matches,
)
from dismax.query.filter import bit_set
from dismax.query.query import build_scorer
from dismax.query.searcher import IndexSearcher
from tests.query.brute_force import BruteForceSearcher, generate_query


def build_scorers(searcher):
    for seed in range(80):
        query = generate_query(random.Random(seed), seed % 4)
        yield query, build_scorer(query, searcher)


@pytest.mark.parametrize("count", [1, 10, 400])
def test_top_docs_equal_a_stable_sort_of_all_matches(random_index, count):
    for query, scorer in build_scorers(random_index.searcher):
        all_docs, all_scores = collect_all_matches(scorer, random_index.searcher)
        order = (-all_scores).argsort(kind="stable")[:count]
        (docs, scores), total_hits = collect_top_docs(scorer, random_index.searcher, count)
        assert docs.tolist() == all_docs[order].tolist(), query
        assert scores.tolist() == all_scores[order].tolist(), query
        assert total_hits in (None, len(all_docs)), query


def test_the_hit_count_is_exact_up_to_its_threshold_and_a_lower_bound_above(random_index):
    for query, scorer in build_scorers(random_index.searcher):
        expected = len(collect_all_matches(scorer, random_index.searcher).docs)
        for threshold in (0, 100, math.inf):
            count = count_matches(scorer, random_index.searcher, threshold)
            assert count == expected or threshold < count < expected, query


def test_the_methods_for_a_large_index_find_the_brute_force_matches(random_index, monkeypatch):
    monkeypatch.setattr(bit_set, "_MIN_DOCS_FOR_LOOKUPS", 0)
    monkeypatch.setattr(candidates, "_MIN_DOCS_FOR_REUSE", 2048)
    brute_force = BruteForceSearcher(random_index.sources)
    for seed in range(60):
        query = generate_query(random.Random(seed), seed % 4)
        expected = brute_force.compute_scores(query)
        # A new snapshot has no cached filter.
        snapshot = IndexSnapshot(random_index.snapshot.leaves)
        searcher = IndexSearcher(snapshot, random_index.searcher.mapping)
        scorer = build_scorer(query, searcher)
        scores = collect_top_docs(scorer, searcher, 10).score_docs.scores.tolist()
        assert scores == pytest.approx(sorted(expected.values())[::-1][:10], rel=1e-5), query
        assert count_matches(scorer, searcher, math.inf) == len(expected), query
