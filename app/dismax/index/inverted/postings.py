"""The posting list of one term across the segments of a snapshot, including deleted documents."""

import numpy as np

from dismax.index.arrays import Array, Docs, Mask, concatenate_arrays
from dismax.index.candidates import Candidates
from dismax.index.inverted.inverted_field import InvertedField

# A term in at least this fraction of a segment's documents gets a frequency array by doc id.
_MIN_DENSE_RATIO = 1 / 48
_MIN_DENSE_POSTINGS = 256


class SegmentPostings:
    __slots__ = ("doc_base", "docs", "field", "freqs", "is_dense", "term_index")

    def __init__(self, doc_base: int, field: InvertedField, term_index: int) -> None:
        start, end = field.posting_starts[term_index : term_index + 2].tolist()
        self.doc_base = doc_base
        self.field = field
        self.term_index = term_index
        self.docs: Docs = field.docs[start:end]  # segment-local doc ids
        self.freqs: Array = field.freqs[start:end]
        self.is_dense = end - start >= max(field.max_doc * _MIN_DENSE_RATIO, _MIN_DENSE_POSTINGS)

    def to_global_docs(self, docs: Docs) -> Docs:
        return docs + np.int32(self.doc_base) if self.doc_base else docs

    def get_dense_freqs(self) -> Array:
        """Has an entry for each document, and then a 0 to which larger doc ids are clipped."""
        return self.field.cache.get_or_compute(
            ("dense_freqs", self.term_index), self._build_dense_freqs
        )

    def _build_dense_freqs(self) -> Array:
        freqs = np.zeros(self.field.max_doc + 1, np.min_scalar_type(int(self.freqs.max())))
        freqs[self.docs] = self.freqs
        return freqs

    def find_freqs(self, docs: Docs) -> Array:
        """Returns the term frequency in each of the segment-local `docs`; 0 if absent."""
        indices = self.docs.searchsorted(docs)
        freqs: Array = self.freqs.take(indices, mode="clip")
        freqs *= self.docs.take(indices, mode="clip") == docs
        return freqs

    def write_freqs(self, candidates: Candidates, out: Array) -> None:
        """May also write 0 for the candidates of later segments."""
        doc_base, docs = self.doc_base, self.docs
        if not self.is_dense and candidates.prefers_slot_lookup(len(docs)):
            slot_by_doc = candidates.slot_by_doc[doc_base:] if doc_base else candidates.slot_by_doc
            out[slot_by_doc.take(docs)] = self.freqs
            return
        offset, candidates = candidates.slice_from(doc_base) if doc_base else (0, candidates)
        out[offset + 1 :] = (
            self.get_dense_freqs().take(candidates.indices, mode="clip")
            if self.is_dense
            else self.find_freqs(candidates.docs)
        )

    def get_positions(self) -> Array:
        """Returns the concatenated positions of all postings, `freq` per posting."""
        assert self.field.positions is not None
        start, end = self.field.position_starts[self.term_index : self.term_index + 2].tolist()
        return self.field.positions[start:end]


class Postings:
    __slots__ = ("doc_freq", "posting_count", "segments")

    def __init__(self, segments: list[SegmentPostings], doc_freq: int) -> None:
        self.segments = segments
        self.doc_freq = doc_freq  # counts live documents only
        self.posting_count = sum([len(segment.docs) for segment in segments])

    def get_docs(self) -> Docs:
        return concatenate_arrays(
            [segment.to_global_docs(segment.docs) for segment in self.segments], np.int32
        )

    def get_freqs(self) -> Array:
        return concatenate_arrays([segment.freqs for segment in self.segments], np.uint8)

    def set_matches(self, mask: Mask) -> None:
        for segment in self.segments:
            segment_mask = mask[segment.doc_base : segment.doc_base + segment.field.max_doc]
            if segment.is_dense:
                np.logical_or(segment_mask, segment.get_dense_freqs()[:-1], out=segment_mask)
            else:
                segment_mask[segment.docs] = True

    def write_freqs(self, candidates: Candidates, out: Array) -> None:
        """Writes the term frequency of candidate `i`, if non-zero, to `out[i + 1]`.

        `out[0]` is a scratch slot for non-candidate postings, which avoids filtering them out.
        """
        for segment in self.segments:
            segment.write_freqs(candidates, out)

    def get_candidate_freqs(self, candidates: Candidates) -> Array:
        freqs = np.zeros(len(candidates) + 1, np.float32)
        self.write_freqs(candidates, freqs)
        return freqs[1:]
