"""Stored fields: `_id`, `_source`, version, sequence number and routing."""

from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Protocol

import numpy as np

from dismax.index.arrays import Array
from dismax.index.store.string_table import ListStringTable, StringTable
from dismax.mapping.document.batch import DocumentBatch

# JSON contains no NUL byte.
_RETAINED_SOURCE_SEPARATOR = b"\0"


@dataclass(slots=True)
class Document:
    id: str
    source: bytes  # without what the mapping's `_source` options exclude
    version: int
    seq_no: int
    routing: str | None = None
    retained_source: bytes = b""  # see `join_sources`

    @property
    def source_with_stored_fields(self) -> bytes:
        return self.retained_source or self.source


def join_sources(source: bytes, retained_source: bytes) -> bytes:
    """`retained_source` is `source` plus the excluded fields that have `store` or term vectors."""
    return source + _RETAINED_SOURCE_SEPARATOR + retained_source


class Column[T](Protocol):
    def __getitem__(self, doc: int, /) -> T: ...


@dataclass(eq=False)
class StoredFields:
    """Parallel columns by doc id, sorted by sequence number.

    A nested doc repeats the values of its root doc, except that its source is empty.
    """

    ids: StringTable
    sources: Column[bytes]
    versions: Sequence[int]  # an `int64` buffer
    seq_nos: Sequence[int]  # an `int64` buffer
    routings: Column[str | None]

    @classmethod
    def from_lists(
        cls,
        ids: list[str],
        sources: list[bytes],
        versions: Sequence[int],
        seq_nos: Sequence[int],
        routings: list[str | None],
    ) -> ListStoredFields:
        table = ListStringTable(ids)
        return ListStoredFields(table, sources, array("q", versions), array("q", seq_nos), routings)

    @classmethod
    def from_new_documents(
        cls, ids: list[str], sources: list[bytes], first_seq_no: int
    ) -> ListStoredFields:
        seq_nos = range(first_seq_no, first_seq_no + len(ids))
        return cls.from_lists(ids, sources, array("q", [1]) * len(ids), seq_nos, [None] * len(ids))

    def __len__(self) -> int:
        return len(self.seq_nos)

    def get_document(self, doc: int) -> Document:
        seq_no = self.seq_nos[doc]
        stored = self.sources[doc] or self.sources[self.find_doc_block(seq_no)[-1]]
        source, _, retained_source = stored.partition(_RETAINED_SOURCE_SEPARATOR)
        routing = self.routings[doc]
        return Document(self.ids[doc], source, self.versions[doc], seq_no, routing, retained_source)

    def find_doc_block(self, seq_no: int) -> range:
        """Returns the doc ids written by `seq_no`: nested docs, then the root doc."""
        return range(bisect_left(self.seq_nos, seq_no), bisect_right(self.seq_nos, seq_no))


@dataclass(eq=False)
class ListStoredFields(StoredFields):
    """The form of documents that have not been flushed."""

    sources: list[bytes]
    routings: list[str | None]

    @cached_property
    def nbytes(self) -> int:
        return sum(map(len, self.sources))

    def select_docs(self, docs: Array) -> ListStoredFields:
        doc_list = docs.tolist()
        return self.from_lists(
            self.ids.take_strings(docs),
            list(map(self.sources.__getitem__, doc_list)),
            list(map(self.versions.__getitem__, doc_list)),
            list(map(self.seq_nos.__getitem__, doc_list)),
            list(map(self.routings.__getitem__, doc_list)),
        )

    def repeat_for_nested_docs(self, batch: DocumentBatch) -> ListStoredFields:
        """Given one entry per source document, returns one entry per doc of `batch`."""
        if batch.parent_distances is None:
            return self
        repeated = self.select_docs(np.array(batch.compute_document_indices(), np.intp))
        repeated.sources = [
            b"" if distance else source
            for source, distance in zip(repeated.sources, batch.parent_distances, strict=True)
        ]
        return repeated

    @classmethod
    def concatenate_parts(cls, parts: Sequence[ListStoredFields]) -> ListStoredFields:
        if len(parts) == 1:
            return parts[0]
        return cls.from_lists(
            list(chain.from_iterable(part.ids.to_list() for part in parts)),
            list(chain.from_iterable(part.sources for part in parts)),
            list(chain.from_iterable(part.versions for part in parts)),
            list(chain.from_iterable(part.seq_nos for part in parts)),
            list(chain.from_iterable(part.routings for part in parts)),
        )
