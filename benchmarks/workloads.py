"""The `shapes` suite: workloads other than the core searches. Only the second run is reported."""

import json
import random
import secrets
import time
from contextlib import contextmanager, suppress
from itertools import batched
from statistics import median
from zlib import crc32

from benchmarks.connection import Connection, build_bulk_bodies, encode_json
from benchmarks.results import format_comparison
from tests.process import start_server

_TEXT_PROPERTIES = {"text": {"type": "text"}}
_LATIN_TO_CYRILLIC = str.maketrans("abcdefghijklmnopqrstuvwxyz", "абцдефгхийклмнопчрстувшжыз")
WORKLOADS = []


def run_suite(results, reference, corpus):
    texts = [str(document.get(corpus.main_text_field, "")) for document in corpus.documents]
    with start_server("--in-memory") as server:
        for workload in WORKLOADS:
            timings = [
                [dict(_run_workload(workload, connection, texts, seed)) for seed in range(2)][-1]
                for connection in (Connection(server.url), reference)
            ]
            for row, reference_ms in timings[1].items():
                results.add_cell(
                    "shapes", row, "ms", format_comparison(timings[0][row], reference_ms)
                )


def _run_workload(workload, server, texts, seed):
    with use_temporary_index(server) as index:
        yield from workload(server, index, texts, random.Random(seed))


@contextmanager
def use_temporary_index(*servers):
    """Yields a unique name, and then deletes the indices and the pipeline that start with it."""
    index = f"bench-{secrets.token_hex(4)}"
    try:
        yield index
    finally:
        for server in servers:
            connection = Connection(server.url)
            for names in batched(
                json.loads(connection.send_request("GET", f"/{index}*/_alias")), 100, strict=False
            ):
                connection.send_request("DELETE", f"/{','.join(names)}")
            with suppress(RuntimeError):  # a 404 if there is none
                connection.send_request("DELETE", f"/_ingest/pipeline/{index}")


def _time_load(server, index, properties, documents):
    return 1000 * server.load_index(index, properties, build_bulk_bodies(documents))


def _time_searches(server, index, bodies):
    return median(
        server.time_request("POST", f"/{index}/_search", encode_json(body))[0] for body in bodies
    )


def _sample_words(rng, texts, count=3):
    return " ".join(rng.choice(texts).split()[2 : 2 + count])


@WORKLOADS.append
def measure_long_documents(server, index, texts, rng):
    documents = [{"text": " ".join(rng.choices(texts, k=200))} for _ in range(500)]
    yield (
        "500 documents of 200 paragraphs: load",
        _time_load(server, index, _TEXT_PROPERTIES, documents),
    )
    bodies = [{"query": {"match": {"text": _sample_words(rng, texts)}}} for _ in range(100)]
    yield "The same: `match`", _time_searches(server, index, bodies)
    highlight = {"highlight": {"fields": {"text": {}}}, "_source": False}
    yield (
        "The same: highlighted",
        _time_searches(server, index, [body | highlight for body in bodies[:10]]),
    )


@WORKLOADS.append
def measure_many_fields(server, index, texts, rng):
    properties = {f"f{number}": {"type": "text"} for number in range(500)}
    documents = [
        {field: _sample_words(rng, texts, 6) for field in rng.sample(list(properties), 30)}
        for _ in range(5000)
    ]
    yield "500 fields, 5,000 documents: load", _time_load(server, index, properties, documents)
    bodies = [
        {"query": {"multi_match": {"query": _sample_words(rng, texts, 1)}}} for _ in range(50)
    ]
    yield "The same: a word in every field", _time_searches(server, index, bodies)


@WORKLOADS.append
def measure_non_latin_text(server, index, texts, rng):
    def to_ideographs(text):
        return "".join(chr(0x4E00 + crc32(word.encode()) % 3000) for word in text.split())

    texts = [
        text.lower().translate(_LATIN_TO_CYRILLIC) + " " + to_ideographs(text)
        for text in texts[:30_000]
    ]
    documents = [{"text": text} for text in texts]
    yield (
        "30,000 Cyrillic and Chinese texts: load",
        _time_load(server, index, _TEXT_PROPERTIES, documents),
    )
    bodies = [{"query": {"match": {"text": rng.choice(texts)[-4:]}}} for _ in range(200)]
    yield "The same: `match` on four ideographs", _time_searches(server, index, bodies)


@WORKLOADS.append
def measure_large_index(server, index, texts, rng):
    documents = [{"text": text, "n": number} for number, text in enumerate(texts[:100_000])]
    server.load_index(
        index, _TEXT_PROPERTIES | {"n": {"type": "long"}}, build_bulk_bodies(documents)
    )

    def sample_term_clauses():
        words = {word for text in rng.choices(texts, k=400) for word in text.lower().split()}
        return [
            {"term": {"text": word}} for word in rng.sample(sorted(words), min(1000, len(words)))
        ]

    bodies = [{"query": {"bool": {"should": sample_term_clauses()}}} for _ in range(10)]
    yield "1,000 `should` clauses", _time_searches(server, index, bodies)
    bodies = [
        {"query": {"dis_max": {"queries": sample_term_clauses(), "tie_breaker": 0.3}}}
        for _ in range(10)
    ]
    yield "1,000 `dis_max` clauses", _time_searches(server, index, bodies)
    bodies = [
        {"query": {"match": {"text": f"of {_sample_words(rng, texts)}"}}, "from": 9990}
        for _ in range(30)
    ]
    yield "The page at 9,990", _time_searches(server, index, bodies)
    ids = [str(rng.randrange(len(documents))) for _ in range(500)]
    yield (
        "Get by id",
        median(server.time_request("GET", f"/{index}/_doc/{doc_id}")[0] for doc_id in ids),
    )
    yield "A full scroll of 100,000", _time_call(_scroll_index, server, index)

    def iter_mutations():
        for doc_id in rng.sample(range(len(documents)), 5000):
            if rng.random() < 0.3:
                yield b'{"delete":{"_id":"%d"}}\n' % doc_id
            else:
                yield b'{"update":{"_id":"%d"}}\n{"doc":{"n":%d}}\n' % (doc_id, -doc_id)

    def send_bulk_requests(bodies):
        for body in bodies:
            server.send_request("POST", f"/{index}/_bulk?refresh=true", body)

    yield (
        "50,000 updates and deletes",
        _time_call(send_bulk_requests, [b"".join(iter_mutations()) for _ in range(10)]),
    )
    bodies = [{"query": {"match": {"text": _sample_words(rng, texts)}}} for _ in range(300)]
    yield "`match` after them", _time_searches(server, index, bodies)
    if not server.can_answer(f"/{index}/_delete_by_query", b'{"query":{"match_none":{}}}'):
        return
    query = {"query": {"range": {"n": {"gte": 80_000}}}}
    script = {"script": "ctx._source.n += 1"}
    yield (
        "`_update_by_query` with a script",
        server.time_request("POST", f"/{index}/_update_by_query?refresh=true", query | script)[0],
    )
    yield "`_delete_by_query`", server.time_request("POST", f"/{index}/_delete_by_query", query)[0]


@WORKLOADS.append
def measure_many_indices(server, index, texts, rng):
    """Uses 900 indices: the reference allows 1,000 shards per node, and some may be in use."""
    names = [f"{index}-{number}" for number in range(900)]

    def create_indices():
        for name in names:
            server.create_index(name, _TEXT_PROPERTIES, {"number_of_replicas": 0})
            server.send_request("PUT", f"/{name}/_doc/1?refresh=true", {"text": rng.choice(texts)})

    yield "900 indices: create and write", _time_call(create_indices)
    bodies = [{"query": {"match": {"text": _sample_words(rng, texts)}}} for _ in range(20)]
    yield "The same: search them all", _time_searches(server, f"{index}-*", bodies)


def _scroll_index(server, index):
    page = server.send_request(
        "POST", f"/{index}/_search?scroll=1m", {"size": 1000, "sort": ["_doc"]}
    )
    while (response := json.loads(page))["hits"]["hits"]:
        page = server.send_request(
            "POST", "/_search/scroll", {"scroll": "1m", "scroll_id": response["_scroll_id"]}
        )
    server.send_request("DELETE", "/_search/scroll", {"scroll_id": response["_scroll_id"]})


def _time_call(function, *arguments):
    start_time = time.perf_counter()
    function(*arguments)
    return (time.perf_counter() - start_time) * 1000
