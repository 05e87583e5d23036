"""Runs an index's stored queries against documents in a temporary in-memory index."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from dismax.common import json_codec
from dismax.common.cancellation import require_executor
from dismax.common.json_codec import JsonObject
from dismax.common.stored_input import reading_stored_input
from dismax.dsl.context import SearchExecutionContext
from dismax.dsl.root_query import build_root_query
from dismax.dsl.stored_queries import get_query_index
from dismax.index.arrays import Docs
from dismax.index.candidates import Candidates
from dismax.index.snapshot import IndexSnapshot
from dismax.mapping.mapping import Mapping
from dismax.mapping.parser.document_parser import DocumentParser
from dismax.mapping.similarity import Similarity
from dismax.query.collector.top_docs_collector import ScoreDocs, collect_all_matches
from dismax.query.doc_and_score import DocAndScoreScorer
from dismax.query.explanation import F32_ONE, Explanation
from dismax.query.query import Query, build_scorer
from dismax.query.scorer import Scorer
from dismax.query.searcher import IndexSearcher
from dismax.query.similarity.bm25 import Bm25FieldStatistics


@dataclass(frozen=True, slots=True)
class PercolateMatch:
    """One stored query and the percolated documents that it matches."""

    context: SearchExecutionContext
    query: Query
    matches: ScoreDocs

    def get_slots(self, docs: Docs) -> list[int]:
        """Maps doc ids of the temporary index to slots (indices into the request's documents)."""
        slots: list[int] = self.context.searcher.snapshot.seq_nos[docs].tolist()
        return slots

    def explain_best_match(self) -> Explanation:
        searcher, top_match = self.context.searcher, self.matches.select_top(1)
        details = build_scorer(self.query, searcher).explain(
            Candidates(top_match.docs, searcher.max_doc)
        )
        return Explanation.match(top_match.scores[0], "PercolateQuery", *details)


@dataclass(frozen=True, slots=True, eq=False)
class PercolateQuery(Query):
    """Scores each stored query by its highest-scoring document.

    As in Elasticsearch, a boost has no effect.
    """

    name: str
    documents: list[JsonObject]
    # Keyed by the doc id of the stored query, in ascending order.
    matches_by_doc: dict[int, PercolateMatch]

    def create_scorer(self, searcher: IndexSearcher, boost: np.float32) -> Scorer:
        percolate_matches = list(self.matches_by_doc.values())
        return DocAndScoreScorer(
            searcher.max_doc,
            np.array(list(self.matches_by_doc), np.int32),
            np.array([max(match.matches.scores.data) for match in percolate_matches], np.float32),
            lambda index: percolate_matches[index].explain_best_match(),
            Explanation.no_match("PercolateQuery"),
        )

    def __str__(self) -> str:
        return f"PercolateQuery{{name={self.name}}}"


def percolate_documents(
    field: str, documents: list[JsonObject], context: SearchExecutionContext
) -> dict[int, PercolateMatch]:
    searcher = _index_documents(documents, context.mapping)
    query_field = context.searcher.snapshot.get_field_index(field)
    live_docs = context.searcher.snapshot.live_docs
    terms = {
        (name, term)
        for name, table in searcher.snapshot.leaves[0].segment.new_terms.items()
        for term in table.to_list()
    }
    matches_by_doc: dict[int, PercolateMatch] = {}
    shared_context = SearchExecutionContext(context.index_name, searcher, context.environment)
    is_mapping_unchanged = searcher.mapping is context.mapping
    for doc_base, part, _ in query_field.leaves:
        query_index = get_query_index(part, query_field.term_dictionary, context.mapping)
        starts, part_docs = part.posting_starts.data, part.docs.data
        for index in query_index.find_candidates(terms):
            docs = [doc + doc_base for doc in part_docs[starts[index] : starts[index + 1]]]
            if live_docs is not None and not (docs := list(filter(live_docs.item, docs))):
                continue
            stored_query, document_context = query_index.queries[index], shared_context
            if not (is_mapping_unchanged and (query := stored_query.reusable_query)):
                require_executor()
                document_context = shared_context.create_child_context()
                with reading_stored_input():
                    query = build_root_query(stored_query.clause, document_context)
            matches = collect_all_matches(build_scorer(query, searcher), searcher)
            if len(matches.docs):
                match = PercolateMatch(document_context, query, matches)
                matches_by_doc |= dict.fromkeys(docs, match)
    return dict(sorted(matches_by_doc.items()))


class _LuceneBm25Searcher(IndexSearcher):
    """Scores with Lucene's BM25 (no legacy `k1 + 1` factor), ignoring the mapped similarity."""

    def get_field_statistics(self, field: str) -> Bm25FieldStatistics:
        if field not in self._field_statistics:
            field_index = self.snapshot.get_field_index(field)
            statistics = Bm25FieldStatistics(
                Similarity(type="BM25"), field_index.doc_count, field_index.token_count
            )
            statistics.legacy_factor, self._field_statistics[field] = F32_ONE, statistics
        return self._field_statistics[field]


def _index_documents(documents: list[JsonObject], mapping: Mapping) -> IndexSearcher:
    """Builds a single-segment index of `documents`, with each slot as the sequence number."""
    parsed = DocumentParser(mapping, ["_temp_id"] * len(documents), documents)
    for error in parsed.errors.values():
        raise error
    sources = list(map(json_codec.dumps, documents))
    snapshot = IndexSnapshot.from_documents(["_temp_id"] * len(sources), sources, parsed.batch)
    return _LuceneBm25Searcher(snapshot, parsed.build_updated_mapping())


def iter_percolate_queries(query: Query) -> Iterator[PercolateQuery]:
    if isinstance(query, PercolateQuery):
        yield query
    for child in query.iter_children():
        yield from iter_percolate_queries(child)
