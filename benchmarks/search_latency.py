"""Times searches on both servers alternately, with requests that were not sent before."""

import json
import time
from itertools import count, islice

from benchmarks.cases import CASES
from benchmarks.connection import Connection, encode_json, time_on_all
from benchmarks.results import format_comparison
from dismax.common.registry import import_modules
from tests.differential.generator import RequestGenerator

_CONNECTION_COUNT = 8
# Attempts to generate an unseen request; after that, a request is repeated.
_MAX_ATTEMPTS = 20


def list_cases(suite=None):
    import_modules("benchmarks.cases")
    is_core = {
        name: build_request.__module__.endswith(".core") for name, build_request in CASES.items()
    }
    return [name for name in CASES if suite is None or is_core[name] == (suite == "core")]


def generate_requests(name, corpus, sent_bodies):
    generator = RequestGenerator(name, corpus)
    while True:
        for _ in range(_MAX_ATTEMPTS):
            request = CASES[name](generator)
            if request is None:
                return
            if (body := encode_json(request)) not in sent_bodies:
                break
        sent_bodies.add(body)
        yield body


class SearchBenchmark:
    def __init__(self, connection, reference, index, corpus, options):
        self._connection = connection
        self._reference = reference
        self._corpus = corpus
        self._options = options
        # Otherwise the reference may serve aggregations from its request cache.
        self._uncached_path = f"/{index}/_search?request_cache=false"
        self._default_path = f"/{index}/_search"
        self._sent_bodies = set()

    def measure_latencies(self, name):
        """Returns both servers' latencies, and the number of responses with equal hits."""
        bodies = generate_requests(name, self._corpus, self._sent_bodies)
        if not self._reference.can_answer(self._default_path, next(bodies, b"{}")):
            return [], [], 0
        deadline = time.monotonic() + self._options.warm_seconds
        for body in islice(bodies, self._options.warm):
            self._time_search(body)
            if time.monotonic() > deadline:
                break
        dismax_latencies, reference_latencies, equal_count = [], [], 0
        for body in islice(bodies, self._options.searches):
            (dismax_ms, dismax_response), (reference_ms, reference_response) = self._time_search(
                body
            )
            dismax_latencies.append(dismax_ms)
            reference_latencies.append(reference_ms)
            dismax_hits = _extract_comparable_hits(dismax_response)
            equal_count += dismax_hits == _extract_comparable_hits(reference_response)
        return dismax_latencies, reference_latencies, equal_count

    def compare_throughput(self, name):
        bodies = list(
            islice(
                generate_requests(name, self._corpus, self._sent_bodies), 4 * self._options.searches
            )
        )
        rates = [
            self._measure_throughput(server.url, bodies)
            for server in (self._connection, self._reference)
        ]
        return format_comparison(*rates, higher_is_better=True)

    def _time_search(self, body):
        path = self._uncached_path if b'"aggs"' in body else self._default_path
        return time_on_all((self._connection, self._reference), "POST", path, body)

    def _measure_throughput(self, url, bodies):
        """Returns requests per second, with one request in flight on each connection."""
        connections = [Connection(url) for _ in range(_CONNECTION_COUNT)]
        start_time = time.perf_counter()
        for index, body in zip(count(), [*bodies, *[None] * _CONNECTION_COUNT]):
            connection = connections[index % _CONNECTION_COUNT]
            if index >= _CONNECTION_COUNT:
                connection.read_response()
            if body:
                connection.start_request("POST", self._default_path, body)
        return len(bodies) / (time.perf_counter() - start_time)


def _extract_comparable_hits(response):
    """Returns the total, the scores or sort values, and the ids not tied with the last hit.

    The reference's segment merges reorder ties, so the ids tied with the last hit can differ.
    """
    hits = json.loads(response)["hits"]
    sort_keys = [hit.get("sort", hit["_score"]) for hit in hits["hits"]]
    ids = {
        hit["_id"] for hit, key in zip(hits["hits"], sort_keys, strict=True) if key != sort_keys[-1]
    }
    return hits.get("total", {}).get("value"), sort_keys, ids
