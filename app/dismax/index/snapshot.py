"""A point-in-time view of an index, like Lucene's `IndexReader`.

It is immutable, so searches take no lock and cached results never need invalidation.
"""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import accumulate, chain
from typing import Self

import numpy as np

from dismax.common.cancellation import require_executor
from dismax.common.memory_budget import MEMORY_BUDGET
from dismax.index.arrays import NO_DOCS, Array, Docs, Mask, concatenate_arrays
from dismax.index.cache import Cache
from dismax.index.doc_values import DocValuesColumn
from dismax.index.inverted.field_index import FieldIndex, FieldLeaf
from dismax.index.inverted.term_dictionary import DecodedTerms, TermDictionary
from dismax.index.segment import (
    Leaf,
    Segment,
    concatenate_parent_distances,
    create_cache,
    find_live_docs,
    get_term_tables,
)
from dismax.index.stored_fields import Document, StoredFields
from dismax.mapping.document.batch import DocumentBatch

SEQ_NO = "_seq_no"
_FILTER_CACHE_BYTES_PER_DOC = 32
_MIN_CHECKED_SOURCE_BYTES = 256 << 10
_MAX_INLINE_SOURCE_BYTES = 2 << 20
_RESPONSE_COPY_COUNT = 3  # by the JSON serializer, the HTTP framing and the socket's buffer


class IndexSnapshot:
    """Assigns consecutive doc ids across all segments, including deleted and nested documents."""

    def __init__(self, leaves: Sequence[Leaf] = (), previous: IndexSnapshot | None = None) -> None:
        """`previous` has the same term ids, and lends the terms that it has decoded and sorted."""
        self.leaves = tuple(leaves)
        *self.doc_bases, self.max_doc = accumulate(
            (len(leaf.segment) for leaf in leaves), initial=0
        )
        self.cache = create_cache(self.max_doc)
        # Most filters are used once, and must not evict the columns in `cache`.
        self.filter_cache = Cache(_FILTER_CACHE_BYTES_PER_DOC * self.max_doc + (1 << 20))
        self._fields: dict[str, FieldIndex] = {}
        inherited_terms = list(previous._decoded_terms.items()) if previous else []
        self._decoded_terms: dict[str, DecodedTerms] = {
            name: replace(decoded) for name, decoded in inherited_terms
        }

    @classmethod
    def from_documents(cls, ids: list[str], sources: list[bytes], batch: DocumentBatch) -> Self:
        """Indexes documents outside any shard. A document's sequence number is its index."""
        documents = StoredFields.from_new_documents(ids, sources, 0)
        segment = Segment.from_batch(documents.repeat_for_nested_docs(batch), batch, ())
        return cls([Leaf(segment, NO_DOCS)])

    def get_field_index(self, name: str) -> FieldIndex:
        """Returns the inverted index of a text, keyword or boolean field."""
        field_index = self._fields.get(name)
        if field_index is None:
            field_leaves = [
                FieldLeaf(doc_base, leaf.segment.inverted_fields[name], leaf.deleted_docs)
                for doc_base, leaf in zip(self.doc_bases, self.leaves, strict=True)
                if name in leaf.segment.inverted_fields
            ]
            if not field_leaves:
                return FieldIndex(self.max_doc, [], TermDictionary())
            decoded = self._decoded_terms.setdefault(name, DecodedTerms([]))
            dictionary = TermDictionary(get_term_tables(self.leaves, name), decoded)
            field_index = self._fields[name] = FieldIndex(self.max_doc, field_leaves, dictionary)
        return field_index

    def has_field(self, name: str) -> bool:
        return name in self._inverted_field_names

    @cached_property
    def _inverted_field_names(self) -> set[str]:
        return {name for leaf in self.leaves for name in leaf.segment.inverted_fields}

    def get_column(self, name: str) -> DocValuesColumn:
        """Returns the doc values of a numeric field, sorted within each document."""
        return self.cache.get_or_compute(
            ("column", name),
            lambda: DocValuesColumn.concatenate_columns(self.max_doc, self.list_column_parts(name)),
        )

    def list_column_parts(self, name: str) -> list[tuple[int, DocValuesColumn]]:
        """Returns each segment's (doc base, column). Unlike `get_column`, it copies nothing."""
        if name == SEQ_NO:
            return [(0, self._seq_no_column)]
        return [
            (doc_base, leaf.segment.columns[name])
            for doc_base, leaf in zip(self.doc_bases, self.leaves, strict=True)
            if name in leaf.segment.columns
        ]

    @cached_property
    def parent_distances(self) -> Docs | None:
        """The doc id offset from each nested document to its parent; 0 for a root document."""
        return concatenate_parent_distances([leaf.segment for leaf in self.leaves])

    @cached_property
    def live_docs(self) -> Mask | None:
        """The mask of non-deleted documents, or None if there are no deletions."""
        if not any(len(leaf.deleted_docs) for leaf in self.leaves):
            return None
        live_docs = np.ones(self.max_doc, np.bool_)
        for doc_base, leaf in zip(self.doc_bases, self.leaves, strict=True):
            live_docs[doc_base:][leaf.deleted_docs] = False
        return live_docs

    @cached_property
    def live_root_docs(self) -> Mask | None:
        """The mask of live, non-nested documents, or None if that is every document."""
        if self.parent_distances is None:
            return self.live_docs
        root_docs: Mask = self.parent_distances == 0
        return root_docs if self.live_docs is None else root_docs & self.live_docs

    @cached_property
    def doc_count(self) -> int:
        return (
            self.max_doc
            if self.live_root_docs is None
            else int(np.count_nonzero(self.live_root_docs))
        )

    @cached_property
    def seq_nos(self) -> Array:
        parts = [np.asarray(leaf.segment.stored_fields.seq_nos) for leaf in self.leaves]
        return concatenate_arrays(parts, np.int64)

    @cached_property
    def _seq_no_column(self) -> DocValuesColumn:
        return DocValuesColumn(self.max_doc, np.arange(self.max_doc, dtype=np.int32), self.seq_nos)

    def list_ids(self) -> list[str]:
        """Returns the `_id` of every doc."""
        ids = (leaf.segment.stored_fields.ids.to_list() for leaf in self.leaves)
        return list(chain.from_iterable(ids))

    def get_document(self, doc: int) -> Document:
        leaf_index = bisect_right(self.doc_bases, doc) - 1
        stored_fields = self.leaves[leaf_index].segment.stored_fields
        return stored_fields.get_document(doc - self.doc_bases[leaf_index])

    def get_ids(self, docs: Docs) -> list[str]:
        ids = []
        for doc in docs.tolist():
            leaf_index = bisect_right(self.doc_bases, doc) - 1
            stored_fields = self.leaves[leaf_index].segment.stored_fields
            ids.append(stored_fields.ids[doc - self.doc_bases[leaf_index]])
        return ids

    def get_ids_and_sources(self, docs: Docs) -> list[tuple[str, bytes]]:
        """A fast path for root documents whose mapping does not filter `_source`."""
        doc_bases, pairs = self.doc_bases, []
        source_bytes = 0
        for doc in docs.tolist():
            leaf_index = bisect_right(doc_bases, doc) - 1
            stored_fields = self.leaves[leaf_index].segment.stored_fields
            doc -= doc_bases[leaf_index]
            source = stored_fields.sources[doc]
            source_bytes += len(source)
            pairs.append((stored_fields.ids[doc], source))
        if source_bytes > _MIN_CHECKED_SOURCE_BYTES:
            if source_bytes > _MAX_INLINE_SOURCE_BYTES:
                require_executor()  # only an executor reserves memory for the response
            MEMORY_BUDGET.check_allocation(_RESPONSE_COPY_COUNT * source_bytes, "<fetch>")
        return pairs

    def find_docs_by_ids(self, ids: Iterable[str]) -> Docs:
        """Returns the doc ids of the live root documents whose `_id` is in `ids`."""
        matches = find_live_docs(self.leaves, list(set(ids)))
        docs = [self.doc_bases[leaf_index] + docs for leaf_index, _, docs in matches]
        return np.sort(concatenate_arrays(docs, np.int32)).astype(np.int32)
