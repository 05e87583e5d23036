import random

import numpy as np

from dismax.query.collector import top_docs_collector
from dismax.query.collector.bound_scan import find_competitive_docs
from dismax.query.collector.top_docs_collector import collect_all_matches, collect_top_docs
from dismax.query.query import build_scorer
from tests.query.brute_force import generate_query


def iter_scorers(searcher):
    for seed in range(120):
        query = generate_query(random.Random(seed), seed % 3)
        yield query, build_scorer(query, searcher)


def test_the_scan_keeps_every_document_that_reaches_the_score(random_index):
    excluded_count = 0
    for query, scorer in iter_scorers(random_index.searcher):
        docs, scores = collect_all_matches(scorer, random_index.searcher)
        if not len(docs):
            continue
        min_score = float(np.quantile(scores, 0.9)) * (1 - 1e-5)
        max_impacts = {source: source.get_max_impact() for source in scorer.get_impact_sources()}
        if (mask := find_competitive_docs(scorer, max_impacts, min_score)) is not None:
            assert mask[docs[scores >= min_score]].all(), query
            excluded_count += np.count_nonzero(~mask[docs])
    assert excluded_count


def test_collection_with_a_scan_in_the_second_round_is_exact(random_index, monkeypatch):
    monkeypatch.setattr(top_docs_collector, "is_scan_cheaper", lambda *_: True)
    monkeypatch.setattr(top_docs_collector, "_MIN_DOC_BUDGET", 1)
    monkeypatch.setattr(top_docs_collector, "_BUDGET_PER_SQRT_DOC", 0)
    for query, scorer in iter_scorers(random_index.searcher):
        docs, scores = collect_all_matches(scorer, random_index.searcher)
        expected = docs[(-scores).argsort(kind="stable")[:5]].tolist()
        top_docs = collect_top_docs(scorer, random_index.searcher, 5).score_docs
        assert top_docs.docs.tolist() == expected, query
