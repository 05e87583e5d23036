"""Builds indices with a chosen segment layout, for direct tests of `index/` and `query/`."""

import json
import random
from functools import cache
from typing import NamedTuple

from dismax.api.local_client import LocalClient
from dismax.query.searcher import IndexSearcher
from dismax.testing.server import Server

PROPERTIES = {
    "title": {"type": "text"},
    "body": {"type": "text"},
    "tags": {"type": "keyword"},
    "numbers": {"type": "long"},
}
# Frequencies follow Zipf's law, so that there are dense, sparse and very short posting lists.
TERMS = [f"t{rank}" for rank in range(150)]
_WEIGHTS = [1 / (rank + 1) ** 1.3 for rank in range(len(TERMS))]
# (segment sizes, whether documents are deleted, whether the segments are then merged). Each segment
# is small enough, relative to the previous one, not to be merged with it.
LAYOUTS = {
    "small": ((250, 40), True, False),
    "one_segment": ((8000,), False, False),
    "three_segments": ((8000, 1200, 100), True, False),
    "merged": ((2500, 400, 60), True, True),
}


class IndexView(NamedTuple):
    searcher: IndexSearcher
    sources: dict[int, dict]  # of the live root documents, by doc id in ascending order

    @property
    def snapshot(self):
        return self.searcher.snapshot


class IndexBuilder:
    """`documents` is the expected content: the live sources by `_id`, in the order of writing."""

    def __init__(self, properties=PROPERTIES):
        self.documents = {}
        self._cluster = Server().cluster
        self._client = LocalClient(self._cluster)
        definition = {"settings": {"refresh_interval": -1}, "mappings": {"properties": properties}}
        self._client.request("PUT", "/test", definition)

    def add_segment(self, documents):
        """Adds or replaces `documents`, a dict by `_id`. The merge policy then applies."""
        lines = []
        for doc_id, source in documents.items():
            self.documents.pop(doc_id, None)
            self.documents[doc_id] = source
            lines += [{"index": {"_id": doc_id}}, source]
        self._write_lines(lines)

    def delete_documents(self, ids):
        for doc_id in ids:
            del self.documents[doc_id]
        self._write_lines([{"delete": {"_id": doc_id}} for doc_id in ids])

    def flush(self):
        self._client.request("POST", "/test/_flush")

    def force_merge(self):
        self._client.request("POST", "/test/_forcemerge?max_num_segments=1")

    def get_view(self):
        searcher = self._get_searcher()
        snapshot = searcher.snapshot
        is_live = snapshot.live_root_docs
        docs = [doc for doc in range(snapshot.max_doc) if is_live is None or is_live[doc]]
        assert [snapshot.get_document(doc).id for doc in docs] == list(self.documents)
        return IndexView(searcher, dict(zip(docs, self.documents.values(), strict=True)))

    def _get_searcher(self):
        return self._cluster.indices["test"].get_searcher(0)

    def _write_lines(self, lines):
        body = "".join(json.dumps(line) + "\n" for line in lines).encode()
        assert not self._client.request("POST", "/test/_bulk?refresh=true", body)["errors"]
        self._get_searcher()  # builds the segment, which a refresh may defer


def generate_source(rng):
    def generate_text(max_length):
        return " ".join(rng.choices(TERMS, _WEIGHTS, k=rng.randint(0, max_length)))

    source = {
        "title": generate_text(4),
        "body": generate_text(rng.choice([6, 20, 70])),
        "tags": rng.choices(TERMS[:20], k=rng.randrange(3)),
        "numbers": [rng.randint(-300, 300) for _ in range(rng.randrange(3))],
    }
    return {field: value for field, value in source.items() if rng.random() < 0.9}


@cache
def build_random_index(layout):
    """Returns the `IndexView` for a key of `LAYOUTS`. It is shared between tests."""
    segment_sizes, has_deletions, is_merged = LAYOUTS[layout]
    rng, builder = random.Random(layout), IndexBuilder()
    for number, size in enumerate(segment_sizes):
        builder.flush()  # small segments merge unless they are flushed
        builder.add_segment({f"{number}-{n}": generate_source(rng) for n in range(size)})
    if has_deletions:
        builder.delete_documents(rng.sample(list(builder.documents), len(builder.documents) // 20))
    if is_merged:
        builder.force_merge()
    view = builder.get_view()
    assert len(view.snapshot.leaves) == (1 if is_merged else len(segment_sizes))
    return view


def get_tokens(source, field):
    """The tokens of a generated text or keyword field."""
    value = source.get(field, [])
    return value.split() if isinstance(value, str) else value


def quantize_length(length):
    """Returns `length` after a round trip through Lucene's `SmallFloat.intToByte4`."""
    excess = length - 24
    if excess < 0:
        return length
    dropped_bits = max(excess.bit_length() - 4, 0)
    return 24 + (excess >> dropped_bits << dropped_bits)
