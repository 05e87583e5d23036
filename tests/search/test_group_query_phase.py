import random

import pytest

from dismax.index.inverted import field_index
from dismax.search import coordinator
from tests.index_builder import PROPERTIES, TERMS, generate_source


def generate_query(rng, depth=0):
    text = " ".join(rng.choices(TERMS[:60], k=rng.randint(1, 4)))
    options = {"boost": rng.choice([1, 1, 0.3, 2])}
    if depth == 2 or rng.random() < 0.3:
        operator = rng.choice(["or", "or", "and"])
        return rng.choice(
            [
                {"match": {"body": {"query": text, "operator": operator, **options}}},
                {"multi_match": {"query": text, "fields": ["title^2", "body"], "tie_breaker": 0.3}},
                {"term": {"tags": rng.choice(TERMS[:20])}},
            ]
        )
    children = [generate_query(rng, depth + 1) for _ in range(3)]
    occurs = rng.sample(["must", "should", "filter", "must_not"], 3)
    return rng.choice(
        [
            {"bool": dict(zip(occurs, children, strict=True)) | options},
            {"bool": {"should": children, "minimum_should_match": rng.randint(1, 2)}},
            {"bool": {"should": children[0], "must_not": {"term": {"_index": "tenant-1"}}}},
            {"dis_max": {"queries": children, "tie_breaker": 0.2, **options}},
            {"constant_score": {"filter": children[0], **options}},
        ]
    )


@pytest.fixture
def tenants(api):
    rng = random.Random(0)
    for number, size in enumerate([0, 200, 3, 80, 150]):
        documents = [generate_source(rng) for _ in range(size)]
        api.create_index(
            f"tenant-{number}", documents, PROPERTIES | {f"f{number % 2}": {"type": "ip"}}
        )
    api.request_ok("DELETE", "/tenant-1/_doc/5?refresh=true")
    api.request_ok("POST", "/tenant-1/_doc?refresh=true", generate_source(rng))


def test_a_group_of_shards_answers_as_the_shards_do_one_by_one(api, tenants, monkeypatch):
    rng, group_results, execute_on_group = random.Random(1), [], coordinator.execute_on_group

    def record_results(*arguments):
        group_results.append(execute_on_group(*arguments))
        return group_results[-1]

    for _ in range(60):
        body = {
            "query": generate_query(rng),
            "from": rng.choice([0, 7]),
            "size": rng.choice([0, 9, 9]),
        }
        responses = []
        for implementation in (record_results, lambda *_: None):
            monkeypatch.setattr(coordinator, "execute_on_group", implementation)
            responses.append(api.request_ok("POST", "/tenant-*/_search?filter_path=-took", body))
        assert responses[0] == responses[1], body
    assert sum(map(bool, group_results)) >= 30


def test_a_group_finds_terms_in_segments_too_large_to_hash(api, tenants, monkeypatch):
    monkeypatch.setattr(field_index, "_MAX_HASHED_TERMS", 0)
    query = {"match": {"body": "t1 t30 absent"}}
    scores = api.search_scores("tenant-*", query)
    monkeypatch.setattr(coordinator, "execute_on_group", lambda *_: None)
    assert scores == api.search_scores("tenant-*", query) != {}
