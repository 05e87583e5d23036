import gzip
import random
import resource
import socket
import sys
from contextlib import ExitStack

import psutil
import pytest

from dismax.common.memory_budget import MEMORY_BUDGET
from tests.process import run_cli, start_server
from tests.waiting import wait_until

MEGABYTE = 1 << 20
pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="measures anonymous memory")


@pytest.fixture
def set_free_bytes(monkeypatch):
    """Makes the process appear to have only this much left of a limit of 1,000 MB."""
    monkeypatch.setattr(MEMORY_BUDGET, "limit_bytes", 1000 * MEGABYTE)

    def set_free_bytes(free_bytes):
        used_bytes = 1000 * MEGABYTE - free_bytes
        monkeypatch.setattr(MEMORY_BUDGET, "measure_private_bytes", lambda: used_bytes)

    return set_free_bytes


def assert_is_rejected(response):
    assert (response.status, response.root_cause["type"]) == (429, "circuit_breaking_exception")


def generate_bulk(rng, doc_count):
    sources = ({"text": rng.randbytes(500).hex(" ", 4)} for _ in range(doc_count))
    return [line for source in sources for line in ({"index": {}}, source)]


def test_writes_are_rejected_before_searches_and_deletes(api, set_free_bytes):
    api.create_index("notes", [{"text": "apple"}, {"text": "pear"}])
    set_free_bytes(150 * MEGABYTE)
    assert_is_rejected(api.send_request("POST", "/new/_bulk", generate_bulk(random.Random(0), 100)))
    assert_is_rejected(api.send_request("PUT", "/notes/_doc/2", {"text": "plum"}))
    assert api.send_request("GET", "/new").status == 404
    api.request_ok("DELETE", "/notes/_doc/1?refresh")
    assert api.search_ids("notes", {"match_all": {}}) == ["0"]
    set_free_bytes(500 * MEGABYTE)
    api.request_ok("PUT", "/notes/_doc/2", {"text": "plum"})
    assert MEMORY_BUDGET.reserved_bytes == 0


@pytest.mark.parametrize(
    ("path", "body", "headers"),
    [
        ("/_search", b" " * (20 * MEGABYTE), {}),
        ("/_search", gzip.compress(b" " * (20 * MEGABYTE)), {"content-encoding": "gzip"}),
        ("/_search", b'{"a":[' + b"[]," * 100_000 + b"[]]}", {}),
        ("/notes/_bulk", b'{"delete":{"_id":"1"}}\n' * 30_000, {}),
    ],
    ids=["long", "compressed", "many values", "many items"],
)
def test_a_body_is_rejected_by_the_memory_that_it_needs(api, set_free_bytes, path, body, headers):
    set_free_bytes(110 * MEGABYTE)
    assert api.send_http_request("POST", path, body, headers).status_code == 429
    assert MEMORY_BUDGET.reserved_bytes == 0


def test_a_running_search_stops_when_memory_is_exhausted(api, set_free_bytes):
    api.create_index("notes", [{}] * 1000)
    script = "long n = 0; for (int i = 0; i < 100000; i++) { n += Math.random() * 2 } return n"
    set_free_bytes(50 * MEGABYTE)
    body = {"size": 1000, "script_fields": {"slow": {"script": script}}}
    assert_is_rejected(api.send_request("POST", "/notes/_search", body))


def limit_data_segment():
    resource.setrlimit(resource.RLIMIT_DATA, (400 * MEGABYTE, 400 * MEGABYTE))


@pytest.mark.parametrize(
    ("arguments", "preexec_fn"), [(["--memory-limit", "256mb"], None), ([], limit_data_segment)]
)
def test_a_full_server_has_exactly_the_acknowledged_documents(arguments, preexec_fn):
    rng = random.Random(0)
    with start_server("--in-memory", *arguments, preexec_fn=preexec_fn) as server:
        bulk_count = 0
        while True:
            response = server.api.send_request("POST", "/notes/_bulk", generate_bulk(rng, 500))
            if response.status != 200:
                break
            assert not response.body["errors"]
            bulk_count += 1
        assert_is_rejected(response)
        assert bulk_count > 5
        server.api.request_ok("POST", "/notes/_refresh")
        assert server.api.request_ok("GET", "/notes/_count")["count"] == 500 * bulk_count
        server.api.request_ok("DELETE", "/notes")
        lines = generate_bulk(rng, 500)
        wait_until(lambda: server.api.send_request("POST", "/notes/_bulk", lines).status == 200)


def test_unread_responses_stay_within_the_limit():
    with start_server("--in-memory", "--memory-limit", "256mb") as server, ExitStack() as stack:
        server.api.create_index("notes", dynamic=False)
        for _ in range(20):
            server.api.request_ok("POST", "/notes/_doc?refresh", {"text": "x" * MEGABYTE})
        statuses = []
        for _ in range(20):
            address = "127.0.0.1", int(server.url.rpartition(":")[2])
            client = stack.enter_context(socket.create_connection(address))
            client.sendall(b"GET /notes/_search?size=20 HTTP/1.1\r\nhost: localhost\r\n\r\n")
            statuses.append(client.recv(12)[-3:])
        assert set(statuses) == {b"200", b"429"}
        memory = psutil.Process(server.pid).memory_info()
        assert memory.rss - memory.shared < 256 * MEGABYTE


@pytest.mark.parametrize("limit", ["1mb", "lots", "-1"])
def test_an_invalid_limit_is_rejected(limit):
    result = run_cli("serve", "--in-memory", "--port", 0, f"--memory-limit={limit}")
    assert result.returncode == 1 and "--memory-limit" in result.stderr
