"""Runs each application on dismax and on a reference server, both on disk."""

import tempfile
import time
from statistics import geometric_mean, median

from benchmarks.applications.alerts import Alerts
from benchmarks.applications.hybrid import HybridSearch
from benchmarks.applications.logs import Logs, RawLogs
from benchmarks.applications.shop import AnalyzedShop, Shop
from benchmarks.applications.tenants import Tenants
from benchmarks.connection import (
    Connection,
    build_bulk_bodies,
    choose_reference,
    encode_json,
    time_on_all,
)
from benchmarks.results import format_comparison
from benchmarks.workloads import use_temporary_index
from tests.process import start_server

APPLICATIONS = {
    application.__name__: application
    for application in (Shop, AnalyzedShop, Logs, RawLogs, Alerts, HybridSearch, Tenants)
}
_SEARCHES_PER_WRITE = 10
_WARMUP_FRACTION = 5  # one document in this many is also loaded before the timed load


def run_suite(results, references, corpus, options):
    speedups = []
    for name in options.applications:
        application = APPLICATIONS[name](corpus, options.scale)
        if not (reference := choose_reference(references, application.required_module)):
            print(f"skipped {name}: no reference has the module {application.required_module}")
            continue
        with (
            tempfile.TemporaryDirectory() as directory,
            start_server("--data", directory) as server,
        ):
            connections = Connection(server.url), reference
            for row, *milliseconds in _iter_timings(application, connections, options):
                row = f"{application.name}: {row}"
                results.add_cell("applications", row, "Reference", str(reference.info))
                results.add_cell("applications", row, "ms", format_comparison(*milliseconds))
                speedups.append(milliseconds[1] / milliseconds[0])
    if speedups:
        mean = f"**{geometric_mean(speedups):.1f}x**"
        results.add_cell("applications", "Geometric mean", "ms", mean)


def _iter_timings(application, connections, options):
    """Yields the name of a row, and the milliseconds on each of `connections`."""
    documents = [application.generate_document() for _ in range(application.document_count)]
    for connection in connections:
        with use_temporary_index(connection) as prefix:
            load_application(connection, application, prefix, documents[::_WARMUP_FRACTION])
    with use_temporary_index(*connections) as prefix:
        yield (
            f"load {len(documents):,}",
            *(
                load_application(connection, application, prefix, documents)
                for connection in connections
            ),
        )
        for connection in connections:
            connection.wait_for_merges(f"{prefix}*")
        write_latencies = []
        for name, build_search in application.list_searches().items():
            yield (
                name.replace("_", " "),
                *_time_searches(
                    application, connections, prefix, build_search, write_latencies, options
                ),
            )
        if write_latencies and not application.required_module:
            yield "one write", *map(median, zip(*write_latencies, strict=True))


def load_application(connection, application, prefix, documents):
    """Returns the milliseconds from the first bulk request to the end of the refresh."""
    settings = application.settings or {}
    if application.pipeline:
        connection.send_request("PUT", f"/_ingest/pipeline/{prefix}", application.pipeline)
        settings = settings | {"default_pipeline": prefix}
    requests = []
    for number in range(count := application.index_count):
        connection.create_index(f"{prefix}-{number}", application.properties, settings)
        bodies = build_bulk_bodies(documents[number::count])
        requests += [(f"{prefix}-{number}", body) for body in bodies]
    start_time = time.perf_counter()
    for index, body in requests:
        connection.send_bulk(index, body)
    connection.send_request("POST", f"/{prefix}*/_refresh")
    return (time.perf_counter() - start_time) * 1000


def _time_searches(application, connections, prefix, build_search, write_latencies, options):
    """Returns each server's median latency. A write and a refresh precede every tenth search."""

    def time_request(path, body):
        return [timing[0] for timing in time_on_all(connections, "POST", path, encode_json(body))]

    def time_search(number):
        if number % _SEARCHES_PER_WRITE == 0:
            index = f"{prefix}-{application.rng.randrange(application.index_count)}"
            write_latencies.append(time_request(f"/{index}/_doc", application.generate_document()))
            for connection in connections:
                connection.send_request("POST", f"/{index}/_refresh")
        return time_request(f"/{prefix}*/_search?request_cache=false", build_search())

    deadline = time.monotonic() + options.warm_seconds
    for number in range(options.warm):
        time_search(number)
        if time.monotonic() > deadline:
            break
    return map(median, zip(*map(time_search, range(options.searches)), strict=True))
