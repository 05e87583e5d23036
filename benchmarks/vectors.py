"""The `vectors` suite: the latency and recall of `knn`, with the default index options."""

import json
import tempfile
from statistics import mean, median

import numpy as np

from benchmarks.applications.hybrid import HybridSearch
from benchmarks.connection import (
    BULK_BATCH_SIZE,
    Connection,
    build_bulk_bodies,
    encode_json,
    time_on_all,
)
from benchmarks.results import format_comparison
from benchmarks.workloads import use_temporary_index
from tests.process import start_server

_WARMUP_SEARCHES = 500
_TIMED_SEARCHES = 200


def run_suite(results, reference, corpus, vector_count):
    application = HybridSearch(corpus, 1)
    with tempfile.TemporaryDirectory() as directory, start_server("--data", directory) as server:
        connections = Connection(server.url), reference
        with use_temporary_index(*connections) as index:
            vectors = _load_vectors(application, connections, index, vector_count)
            searches = [
                application.build_knn_search() | {"_source": False}
                for _ in range(_WARMUP_SEARCHES + _TIMED_SEARCHES)
            ]
            timings = [
                time_on_all(connections, "POST", f"/{index}/_search", body)
                for body in map(encode_json, searches)
            ][_WARMUP_SEARCHES:]
    queries = [search["knn"]["query_vector"] for search in searches[_WARMUP_SEARCHES:]]
    similarities = np.array(queries, np.float32) @ vectors.T
    nearest_ids = [set(row.argpartition(-10)[-10:].tolist()) for row in similarities]
    latencies, recalls = [], []
    for server_timings in zip(*timings, strict=True):
        milliseconds, responses = zip(*server_timings, strict=True)
        latencies.append(median(milliseconds))
        recalls.append(mean(map(_compute_recall, responses, nearest_ids, strict=True)))
    column = f"{vector_count:,}"
    results.add_cell("vectors", "`knn` median, ms", column, format_comparison(*latencies))
    results.add_cell("vectors", "Recall@10", column, "{:.3f} / {:.3f}".format(*recalls))


def _load_vectors(application, connections, index, vector_count):
    """Returns the unit vectors, by id."""
    for connection in connections:
        connection.create_index(index, application.properties)
    batches = []
    for first_id in range(0, vector_count, BULK_BATCH_SIZE):
        batch = application.sample_embeddings(min(BULK_BATCH_SIZE, vector_count - first_id))
        batches.append(batch.astype(np.float32))
        documents = [{"embedding": vector} for vector in batch.tolist()]
        (body,) = build_bulk_bodies(documents, first_id=first_id)
        for connection in connections:
            connection.send_bulk(index, body)
    for connection in connections:
        connection.send_request("POST", f"/{index}/_refresh")
        connection.wait_for_merges(index)
    return np.concatenate(batches)


def _compute_recall(response, nearest_ids):
    hits = json.loads(response)["hits"]["hits"]
    return len(nearest_ids.intersection(int(hit["_id"]) for hit in hits)) / len(nearest_ids)
