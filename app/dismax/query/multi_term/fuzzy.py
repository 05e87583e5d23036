"""Finds the terms within a maximum edit distance of a query term."""

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from dismax.index.arrays import Array, Scores, concatenate_arrays
from dismax.index.inverted.field_index import FieldIndex
from dismax.index.inverted.term_code_points import END_OF_TERM, hash_bigram, hash_char
from dismax.index.inverted.term_dictionary import SortedTerms
from dismax.query.multi_term.term_patterns import TermPattern

_MIN_TERMS_FOR_SIGNATURES = 1000  # below it, computing every distance is faster


class _Matches(NamedTuple):
    term_ords: Array
    boosts: Scores

    @property
    def nbytes(self) -> int:
        return self.term_ords.nbytes + self.boosts.nbytes


@dataclass(frozen=True)
class FuzzyPattern(TermPattern):
    kind = "fuzzy"

    _: KW_ONLY
    max_edits: int = 2
    prefix_length: int = 0
    transpositions: bool = True

    def matches_term(self, term: str) -> bool:
        max_edits = self.max_edits
        distance = self._distance_function(self.text, term, score_cutoff=max_edits)
        return distance <= max_edits and term.startswith(self.text[: self.prefix_length])

    def compute_similarity(self, term: str) -> float:
        """Returns the boost that `find_matching_terms` gives to one matching `term`."""
        distance = self._distance_function(self.text, term)
        min_length = max(1, min(len(term), len(self.text)))
        return float(1 - np.float32(distance) / np.float32(min_length))

    def validate_pattern(self) -> None:
        pass

    def find_matching_terms(self, sorted_terms: SortedTerms) -> tuple[Array, Scores]:
        """The result is shared. `sorted_terms` keeps it, because users repeat words."""
        return sorted_terms.cache.get_or_compute(self, self._compute_boosts, sorted_terms)

    def _compute_boosts(self, sorted_terms: SortedTerms) -> _Matches:
        term_ords, distances = self.find_edit_distances(sorted_terms)
        if not len(term_ords):
            return _Matches(term_ords, np.empty(0, np.float32))
        min_lengths = np.minimum(sorted_terms.code_points.lengths.take(term_ords), len(self.text))
        with np.errstate(divide="ignore"):  # the empty term gets a boost of -inf
            divisors = np.maximum(min_lengths, distances == 0).astype(np.float32)
            relative_distances = distances.astype(np.float32) / divisors
        return _Matches(term_ords, 1 - relative_distances)

    def find_edit_distances(self, sorted_terms: SortedTerms) -> tuple[Array, Array]:
        """Returns the sorted ordinals of matching terms and the edit distance of each."""
        from rapidfuzz.process import cdist

        if not self.max_edits:
            start = bisect_left(sorted_terms.terms, self.text)
            term_ords = np.arange(
                start, start + (sorted_terms.terms[start : start + 1] == [self.text])
            )
            return term_ords, np.zeros_like(term_ords)
        ord_range = sorted_terms.find_prefix_range(self.text[: self.prefix_length])
        if ord_range.stop - ord_range.start < _MIN_TERMS_FOR_SIGNATURES:
            term_ords = np.arange(ord_range.start, ord_range.stop)
        else:
            term_ords = self._filter_by_signature(sorted_terms)
            term_ords = term_ords[slice(*term_ords.searchsorted([ord_range.start, ord_range.stop]))]
        terms = list(map(sorted_terms.terms.__getitem__, term_ords.tolist()))
        distances = cdist(
            [self.text], terms, scorer=self._distance_function, score_cutoff=self.max_edits
        )[0]
        is_within_distance = distances <= self.max_edits
        return term_ords[is_within_distance], distances[is_within_distance]

    def _filter_by_signature(self, sorted_terms: SortedTerms) -> Array:
        """Returns the ordinals of terms whose length and signatures allow `max_edits`.

        Each character that is in only one of two terms needs an edit, as does each unit of length
        difference.
        """
        term_ords, signatures, starts = sorted_terms.code_points.terms_by_length
        char_hashes = [hash_char(ord(character) + 1) for character in self.text]
        query_signature = np.uint32(sum({1 << char_hash for char_hash in char_hashes}))
        max_edits, length, index_arrays = self.max_edits, len(self.text), []
        for term_length in range(
            max(0, length - max_edits), min(length + max_edits + 1, len(starts) - 1)
        ):
            start, end = starts[term_length : term_length + 2]
            differences = np.bitwise_count(signatures[start:end] ^ query_signature)
            index_arrays.append(
                (differences <= 2 * max_edits - abs(term_length - length)).nonzero()[0] + start
            )
        indices = concatenate_arrays(index_arrays, np.intp)
        term_ords, signatures = term_ords.take(indices), signatures.take(indices)
        length_deltas = sorted_terms.code_points.lengths.take(term_ords) - length
        # An insertion cannot remove a character, and a deletion cannot add one.
        missing_char_counts = np.bitwise_count(query_signature & ~signatures)
        min_edits_to_remove = missing_char_counts + np.maximum(length_deltas, 0)
        extra_char_counts = np.bitwise_count(signatures & ~query_signature)
        min_edits_to_add = extra_char_counts + np.maximum(-length_deltas, 0)
        term_ords = term_ords.compress(
            np.maximum(min_edits_to_remove, min_edits_to_add) <= max_edits
        )
        # One edit changes at most three bigrams.
        query_bigrams = np.uint64(
            sum({1 << hash_bigram(*bigram) for bigram in pairwise([*char_hashes, END_OF_TERM])})
        )
        missing_bigrams = np.bitwise_count(
            query_bigrams & ~sorted_terms.code_points.bigram_signatures.take(term_ords)
        )
        return np.sort(term_ords.compress(missing_bigrams <= 3 * max_edits))

    @cached_property
    def _distance_function(self) -> Callable[..., int]:
        from rapidfuzz.distance import OSA, Levenshtein

        return OSA.distance if self.transpositions else Levenshtein.distance

    def format_query(self, field: str) -> str:
        return f"{field}:{self.text}~{self.max_edits}"


class SimilarTerm(NamedTuple):
    term: str
    edit_distance: int
    doc_freq: int


def find_similar_terms(
    field_index: FieldIndex,
    query_term: str,
    max_edits: int,
    prefix_length: int = 0,
    transpositions: bool = True,
) -> list[SimilarTerm]:
    """Returns the sorted live terms within `max_edits` of `query_term`, including itself."""
    pattern = FuzzyPattern(
        query_term, max_edits=max_edits, prefix_length=prefix_length, transpositions=transpositions
    )
    similar_terms = sorted(
        SimilarTerm(
            term := run.terms[term_ord], int(distance), field_index.get_postings(term).doc_freq
        )
        for run in field_index.term_dictionary.sorted_runs
        for term_ord, distance in zip(*pattern.find_edit_distances(run), strict=True)
    )
    return [similar for similar in similar_terms if similar.doc_freq]
