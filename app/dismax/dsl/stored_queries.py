"""Selects the stored queries of a `percolator` field that may match a set of terms."""

from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import chain
from weakref import WeakKeyDictionary

from dismax.common import json_codec
from dismax.common.cancellation import check_cancelled, require_executor
from dismax.common.stored_input import reading_stored_input
from dismax.dsl.clause import Clause, parse_clause
from dismax.dsl.context import RequestEnvironment, SearchExecutionContext
from dismax.dsl.mapping_context import ContextAccessError, MappingOnlyContext
from dismax.dsl.root_query import build_root_query
from dismax.errors import ApiError
from dismax.index.inverted.inverted_field import InvertedField
from dismax.index.inverted.term_dictionary import TermDictionary
from dismax.index.snapshot import IndexSnapshot
from dismax.mapping.mapping import Mapping
from dismax.query.query import Query
from dismax.query.searcher import IndexSearcher
from dismax.query.visitor.percolator_terms import TermSet, extract_required_terms

_MAX_SMALL_SEGMENT_QUERIES = 1000


def build_without_documents(clause: Clause, mapping: Mapping) -> tuple[Query, bool]:
    """Returns the query of `clause`, and whether it is the same for any request and documents.

    If it is not, it is fit only for analysis and validation. Document lookups find nothing.
    """
    with suppress(ContextAccessError):
        context: SearchExecutionContext = MappingOnlyContext(mapping)
        return build_root_query(clause, context), not context.named_queries
    searcher = IndexSearcher(IndexSnapshot(), mapping)
    environment = RequestEnvironment(get_source=lambda *_: None)
    context = SearchExecutionContext("", searcher, environment, has_documents=False)
    return build_root_query(clause, context), False


@dataclass(frozen=True, eq=False)
class StoredQuery:
    source: str
    required_terms: list[TermSet]
    reusable_query: Query | None

    @cached_property
    def clause(self) -> Clause:
        return _parse_source(self.source)


def _parse_source(source: str) -> Clause:
    return parse_clause(json_codec.loads(source.encode()))


def _analyze_source(source: str, mapping: Mapping) -> StoredQuery:
    check_cancelled()
    try:
        query, is_reusable = build_without_documents(_parse_source(source), mapping)
    except ApiError:  # reported when the query is executed
        return StoredQuery(source, [], None)
    return StoredQuery(source, extract_required_terms(query), query if is_reusable else None)


class StoredQueryIndex:
    """The stored queries of one segment, each indexed by its least common set of required terms."""

    def __init__(self, queries: list[StoredQuery], mapping: Mapping) -> None:
        self.mapping, self.queries = mapping, queries  # by term index
        self._unindexed: list[int] = []
        self._indices_by_term: dict[tuple[str, str], list[int]] = defaultdict(list)
        term_sets = chain.from_iterable(query.required_terms for query in queries)
        term_counts = Counter(chain.from_iterable(term_sets))
        for index, query in enumerate(queries):
            if not query.required_terms:
                self._unindexed.append(index)
                continue
            for term in min(
                query.required_terms, key=lambda terms: sum(map(term_counts.__getitem__, terms))
            ):
                self._indices_by_term[term].append(index)

    def find_candidates(self, terms: set[tuple[str, str]]) -> list[int]:
        """Returns the indices of the `queries` whose required terms are among `terms`."""
        indices = set(chain.from_iterable(filter(None, map(self._indices_by_term.get, terms))))
        return self._unindexed + [
            index
            for index in indices
            if not any(map(terms.isdisjoint, self.queries[index].required_terms))
        ]


_INDEXES: WeakKeyDictionary[InvertedField, StoredQueryIndex] = WeakKeyDictionary()
# A merge rebuilds the index of the newest segment after every refresh, from the same sources.
_analyze_recent_source = lru_cache(maxsize=2000)(_analyze_source)


def get_query_index(
    field: InvertedField, dictionary: TermDictionary, mapping: Mapping
) -> StoredQueryIndex:
    query_index = _INDEXES.get(field)
    if query_index is None or query_index.mapping is not mapping:
        is_small = len(field.term_ids) <= _MAX_SMALL_SEGMENT_QUERIES
        if not is_small:
            require_executor()
        analyze = _analyze_recent_source if is_small else _analyze_source
        with reading_stored_input():
            queries = [analyze(source, mapping) for source in dictionary.get_terms(field.term_ids)]
        query_index = _INDEXES[field] = StoredQueryIndex(queries, mapping)
    return query_index
