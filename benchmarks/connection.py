"""A keep-alive `http.client` connection, which adds little overhead to measurements."""

import http.client
import json
import random
import time
from urllib.parse import urlsplit

from tests.reference.client import ReferenceClient

_HEADERS = {"content-type": "application/json"}
BULK_BATCH_SIZE = 5000
_ORDER_RNG = random.Random(0)


class Connection:
    def __init__(self, url, *, is_reference=False):
        self.url = url
        self._reference = ReferenceClient(url) if is_reference else None
        self._http = http.client.HTTPConnection(urlsplit(url).netloc)

    @property
    def info(self):
        return self._reference.info

    def start_request(self, method, path, body=None):
        self._http.request(method, path, body, _HEADERS)

    def read_response(self):
        response = self._http.getresponse()
        content = response.read()
        if response.status >= 300:
            raise RuntimeError(f"{self.url} returned status {response.status}: {content[:500]}")
        return content

    def send_request(self, method, path, body=None):
        self.start_request(method, path, encode_json(body) if isinstance(body, dict) else body)
        return self.read_response()

    def time_request(self, method, path, body=None):
        """Returns the latency in milliseconds and the response body."""
        start_time = time.perf_counter()
        content = self.send_request(method, path, body)
        return (time.perf_counter() - start_time) * 1000, content

    def can_answer(self, path, body):
        """Returns False if the server rejects the search, as it does if it lacks a module."""
        self.start_request("POST", path, body)
        response = self._http.getresponse()
        response.read()
        return response.status == 200

    def create_index(self, index, properties, settings=None):
        definition = {"settings": settings or {}, "mappings": {"properties": properties}}
        if self._reference:
            definition = self._reference.adapt_index_definition(definition)
        self.send_request("PUT", f"/{index}", definition)

    def send_bulk(self, index, body):
        response = self.send_request("POST", f"/{index}/_bulk", body)
        assert b'"errors":false' in response[:100], response[:1000]

    def wait_for_merges(self, index):
        """Background merges would compete for CPU with the measurements."""
        self.send_request("POST", f"/{index}/_forcemerge")

    def load_index(self, index, properties, bodies):
        """Returns the seconds from the first bulk request to the first search response."""
        self.create_index(index, properties)
        start_time = time.perf_counter()
        for body in bodies:
            self.send_bulk(index, body)
        self.send_request("POST", f"/{index}/_refresh")
        field = next(name for name, field in properties.items() if field["type"] == "text")
        self.send_request("POST", f"/{index}/_search", {"query": {"match": {field: "the"}}})
        return time.perf_counter() - start_time


def time_on_all(connections, method, path, body):
    """Returns `time_request` of each of `connections`.

    The order is random, because the first request after the client's own work is slower.
    """
    order = _ORDER_RNG.sample(connections, len(connections))
    timings = {connection: connection.time_request(method, path, body) for connection in order}
    return [timings[connection] for connection in connections]


def choose_reference(references, module=None):
    """Returns the first of `references` that has `module`, or None."""
    return next((item for item in references if not module or item.info.has_module(module)), None)


def encode_json(body):
    return json.dumps(body, ensure_ascii=False).encode()


def build_bulk_bodies(documents, batch_size=BULK_BATCH_SIZE, first_id=0):
    lines = [
        b'{"index":{"_id":"%d"}}\n%s\n' % (doc_id, encode_json(document))
        for doc_id, document in enumerate(documents, first_id)
    ]
    return [
        b"".join(lines[offset : offset + batch_size]) for offset in range(0, len(lines), batch_size)
    ]
