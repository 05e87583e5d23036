"""One inverted field across all segments of a snapshot. Statistics exclude deleted documents."""

from collections.abc import Callable
from functools import cached_property
from itertools import count
from typing import NamedTuple

import numpy as np

from dismax.index.arrays import Array, Bytes, Docs, Mask, concatenate_ranges
from dismax.index.cache import Cache
from dismax.index.doc_values import DocValuesColumn
from dismax.index.inverted.inverted_field import InvertedField
from dismax.index.inverted.postings import Postings, SegmentPostings
from dismax.index.inverted.term_dictionary import TermDictionary

_POSTINGS_CACHE_BYTES = 16 << 20
_MAX_HASHED_TERMS = 8000
_BYTES_PER_HASHED_TERM = 120


class FieldLeaf(NamedTuple):
    doc_base: int
    field: InvertedField
    deleted_docs: Docs


class _TermIndices(dict[str, int]):
    def __init__(self, field: InvertedField, dictionary: TermDictionary) -> None:
        super().__init__(zip(dictionary.get_terms(field.term_ids), count()))
        self.nbytes = _BYTES_PER_HASHED_TERM * len(self)


class FieldIndex:
    def __init__(
        self, max_doc: int, leaves: list[FieldLeaf], term_dictionary: TermDictionary
    ) -> None:
        self.max_doc = max_doc
        self.leaves = leaves
        self.term_dictionary = term_dictionary
        self.doc_count = 0  # documents with at least one token
        self.token_count = 0
        self._postings_cache = Cache(_POSTINGS_CACHE_BYTES)
        for _, field, deleted_docs in leaves:
            self.doc_count += field.doc_and_token_counts[0]
            self.token_count += field.doc_and_token_counts[1]
            if len(deleted_docs) and len(field.docs_with_field):
                indices = field.docs_with_field.searchsorted(deleted_docs)
                deleted_token_counts = field.token_counts[
                    indices[field.docs_with_field.take(indices, mode="clip") == deleted_docs]
                ]
                self.doc_count -= int(np.count_nonzero(deleted_token_counts))
                self.token_count -= int(deleted_token_counts.sum())

    def get_postings(self, term: str) -> Postings:
        return self._postings_cache.get_or_compute(term, self.load_postings, term)

    def load_postings(self, term: str) -> Postings:
        """Uncached variant of `get_postings`, for callers that cache the result."""
        term_id = self.term_dictionary.find_term_id(term)
        segment_postings, doc_freq = [], 0
        for doc_base, field, deleted_docs in self.leaves:
            term_index = None if term_id is None else field.find_term_index(term_id)
            if term_index is not None:
                postings = SegmentPostings(doc_base, field, term_index)
                segment_postings.append(postings)
                doc_freq += len(postings.docs)
                if len(deleted_docs):
                    doc_freq -= _count_intersection(postings.docs, deleted_docs)
        return Postings(segment_postings, doc_freq)

    def get_term_finder(self, field: InvertedField) -> Callable[[str], int | None]:
        """Returns a function from a term to its index in `field`, which is that of a leaf."""
        dictionary = self.term_dictionary
        if len(field.term_ids) <= _MAX_HASHED_TERMS:
            return field.cache.get_or_compute("term_indices", _TermIndices, field, dictionary).get

        def find_term_index(term: str) -> int | None:
            term_id = dictionary.find_term_id(term)
            return None if term_id is None else field.find_term_index(term_id)

        return find_term_index

    @cached_property
    def norms(self) -> Bytes:
        """The encoded field length by doc id; 0 for documents without the field."""
        if len(self.leaves) == 1 and self.leaves[0].field.max_doc == self.max_doc:
            return self.leaves[0].field.norm_by_doc
        norms = np.zeros(self.max_doc, np.uint8)
        for doc_base, field, _ in self.leaves:
            norms[doc_base : doc_base + field.max_doc] = field.norm_by_doc
        return norms

    @cached_property
    def is_constant_score(self) -> bool:
        """Whether all norms and frequencies are 1, as in a keyword field."""
        return all(field.is_constant_score for _, field, _ in self.leaves)

    @property
    def has_positions(self) -> bool:
        return all(field.positions is not None for _, field, _ in self.leaves)

    @cached_property
    def column(self) -> DocValuesColumn:
        """The distinct term ids of each document, not sorted by term."""
        return DocValuesColumn.concatenate_columns(
            self.max_doc, [(doc_base, field.column) for doc_base, field, _ in self.leaves]
        )

    def get_docs_with_field(self) -> Mask:
        mask = np.zeros(self.max_doc, np.bool_)
        for doc_base, field, _ in self.leaves:
            mask[doc_base:][field.docs_with_field] = True
        return mask

    def get_docs_with_terms(self, term_ids: Array) -> Mask:
        """Returns a mask of the documents that contain any of `term_ids`."""
        mask = np.zeros(self.max_doc, np.bool_)
        term_ids = term_ids.astype(np.int32, copy=False)
        for doc_base, field, _ in self.leaves:
            if len(field.term_ids):
                term_indices = field.term_ids.searchsorted(term_ids)
                term_indices = term_indices[
                    field.term_ids.take(term_indices, mode="clip") == term_ids
                ]
                start_offsets = field.posting_starts[term_indices]
                mask[doc_base:][
                    field.docs[
                        concatenate_ranges(
                            start_offsets, field.posting_starts[term_indices + 1] - start_offsets
                        )
                    ]
                ] = True
        return mask


def _count_intersection(first: Docs, second: Docs) -> int:
    shorter, longer = sorted((first, second), key=len)
    return int(np.count_nonzero(longer.take(longer.searchsorted(shorter), mode="clip") == shorter))
