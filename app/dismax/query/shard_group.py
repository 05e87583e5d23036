"""Scores a query of terms on many small shards at once, each with its own statistics.

The shards' doc ids are concatenated, so the compound scorers run once instead of once per shard.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from dismax.index.arrays import NO_DOCS, Array, Mask, Scores
from dismax.index.candidates import Candidates
from dismax.query.compound.boolean import BooleanQuery
from dismax.query.compound.delegating import ScoreWrapperQuery
from dismax.query.compound.dis_max import DisjunctionMaxQuery
from dismax.query.explanation import F32_ONE, Explanation
from dismax.query.query import Query
from dismax.query.scorer import CandidateScores, Scorer
from dismax.query.searcher import IndexSearcher
from dismax.query.similarity.bm25 import compute_bm25, compute_idf_argument
from dismax.query.term.term import TermQuery


def is_term_tree(query: Query) -> bool:
    """Whether `query` only combines terms. Such a query is rewritten alike on every shard."""
    if isinstance(query, BooleanQuery | DisjunctionMaxQuery | ScoreWrapperQuery):
        return all(map(is_term_tree, query.iter_children()))
    return type(query) is TermQuery


class ShardGroup:
    def __init__(self, searchers: Sequence[IndexSearcher]) -> None:
        self._searchers = searchers
        *self.doc_bases, self.max_doc = accumulate((item.max_doc for item in searchers), initial=0)
        self._fields: dict[str, _GroupField] = {}

    def score_documents(self, query: Query) -> tuple[Candidates, CandidateScores]:
        """Scores the live root documents that match `query`, a rewritten term tree."""
        scorer = self._bind_terms(query).create_scorer(self._searchers[0], F32_ONE)
        mask = scorer.get_match_mask()
        root_masks = [searcher.snapshot.live_root_docs for searcher in self._searchers]
        if (live_root_docs := self._concatenate_masks(root_masks)) is not None:
            mask = mask & live_root_docs
        candidates = Candidates(mask.nonzero()[0].astype(np.int32), self.max_doc)
        return candidates, scorer.score(candidates)

    def _bind_terms(self, query: Query) -> Query:
        if isinstance(query, TermQuery):
            return _GroupTermQuery(query, self)
        if isinstance(query, BooleanQuery):
            return query.with_clauses(
                (occur, self._bind_terms(child)) for occur, child in query.clauses
            )
        if isinstance(query, DisjunctionMaxQuery):
            return DisjunctionMaxQuery(
                tuple(map(self._bind_terms, query.queries)), query.tie_breaker
            )
        assert isinstance(query, ScoreWrapperQuery)
        return replace(query, query=self._bind_terms(query.query))

    def get_field(self, name: str) -> _GroupField:
        if name not in self._fields:
            self._fields[name] = _GroupField(name, self._searchers, self.doc_bases)
        return self._fields[name]

    @cached_property
    def live_docs(self) -> Mask | None:
        return self._concatenate_masks([item.snapshot.live_docs for item in self._searchers])

    def _concatenate_masks(self, masks: list[Mask | None]) -> Mask | None:
        """None stands for a mask of all documents."""
        result = None
        for doc_base, mask in zip(self.doc_bases, masks, strict=True):
            if mask is not None:
                result = np.ones(self.max_doc, np.bool_) if result is None else result
                result[doc_base : doc_base + len(mask)] = mask
        return result


class _ShardField:
    """What a group needs of one field of one shard. It is cached with the shard's searcher."""

    def __init__(self, searcher: IndexSearcher, field: str) -> None:
        field_index = searcher.snapshot.get_field_index(field)
        self.statistics = statistics = searcher.get_field_statistics(field)
        self.inverse_norms = statistics.inverse_norms.take(field_index.norms)
        self.nbytes = self.inverse_norms.nbytes
        self.segments = [
            (
                field_index.get_term_finder(part),
                doc_base,
                part.posting_starts.data,
                part.docs,
                part.freqs,
            )
            for doc_base, part, _ in field_index.leaves
        ]


class _GroupPostings(NamedTuple):
    docs: Array
    # The others have one entry for each segment with the term.
    freq_arrays: list[Array]
    shard_indices: Array
    counts: Array


class _GroupField:
    def __init__(self, name: str, searchers: Sequence[IndexSearcher], doc_bases: list[int]) -> None:
        key = "group_field", name
        shards = [item.cache.get_or_compute(key, _ShardField, item, name) for item in searchers]
        self._segments = [
            (shard_index, doc_bases[shard_index], *segment)
            for shard_index, shard in enumerate(shards)
            for segment in shard.segments
        ]
        self._shards = shards

    def find_postings(self, term: str) -> _GroupPostings:
        doc_arrays, freq_arrays = [NO_DOCS], [np.empty(0, np.uint8)]
        rows: list[int] = []
        for shard_index, shard_base, find_term, doc_base, starts, docs, freqs in self._segments:
            if (term_index := find_term(term)) is not None:
                start, end = starts[term_index], starts[term_index + 1]
                doc_arrays.append(docs[start:end])
                freq_arrays.append(freqs[start:end])
                rows += shard_index, shard_base + doc_base, end - start
        shard_indices, doc_bases, counts = np.array(rows, np.intp).reshape(-1, 3).T
        group_docs = np.concatenate(doc_arrays) + doc_bases.repeat(counts)
        return _GroupPostings(group_docs, freq_arrays, shard_indices, counts)

    def score_postings(
        self, postings: _GroupPostings, boost: np.float32, live_docs: Mask | None
    ) -> Scores:
        shards = self._shards
        shard_indices = postings.shard_indices.repeat(postings.counts)
        is_live = None if live_docs is None else live_docs.take(postings.docs)
        doc_freqs = np.bincount(shard_indices, is_live, len(shards))
        doc_counts, legacy_factors, is_boolean, inverse_norms = self._statistics
        # `math.log` and `np.log` can differ in the last bit.
        idfs = list(map(math.log, compute_idf_argument(doc_counts, doc_freqs).tolist()))
        weights = boost * legacy_factors * np.array(idfs, np.float32)
        weights[is_boolean] = boost
        freqs = np.concatenate(postings.freq_arrays, dtype=np.float32)
        return compute_bm25(weights.take(shard_indices), freqs, inverse_norms.take(postings.docs))

    @cached_property
    def _statistics(self) -> tuple[Array, Scores, Mask, Scores]:
        """Three arrays by shard, and the inverse norms by doc id."""
        statistics = [shard.statistics for shard in self._shards]
        return (
            np.array([item.doc_count for item in statistics]),
            np.array([item.legacy_factor for item in statistics], np.float32),
            np.array([item.is_boolean for item in statistics]),
            np.concatenate([shard.inverse_norms for shard in self._shards]),
        )


@dataclass(frozen=True, slots=True)
class _GroupTermQuery(Query):
    query: TermQuery
    group: ShardGroup

    def create_scorer(self, searcher: IndexSearcher, boost: np.float32) -> Scorer:
        return _GroupTermScorer(self.group, self.query, boost)

    def __str__(self) -> str:
        return str(self.query)


class _GroupTermScorer(Scorer):
    def __init__(self, group: ShardGroup, query: TermQuery, boost: np.float32) -> None:
        self._group, self._field, self._boost = group, group.get_field(query.field), boost
        self._postings = self._field.find_postings(query.term)
        self.max_doc, self.cost = group.max_doc, len(self._postings.docs)

    def set_matches(self, mask: Mask) -> None:
        mask[self._postings.docs] = True

    def match_candidates(self, candidates: Candidates) -> Mask:
        return self.get_match_mask().take(candidates.indices)

    def score(self, candidates: Candidates) -> CandidateScores:
        slots = candidates.slot_by_doc.take(self._postings.docs).astype(np.intp)
        slot_count = len(candidates) + 1
        matched, scores = np.zeros(slot_count, np.bool_), np.zeros(slot_count, np.float32)
        matched[slots] = True
        scores[slots] = self._field.score_postings(
            self._postings, self._boost, self._group.live_docs
        )
        return CandidateScores(matched[1:], scores[1:])

    def explain(self, candidates: Candidates) -> list[Explanation]:
        raise NotImplementedError("an explanation needs the scorer of one shard")
