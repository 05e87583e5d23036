"""Extracts the terms that a query requires, as a percolator pre-filter.

Corresponds to Elasticsearch's `QueryAnalyzer`.
"""

from collections.abc import Iterable
from functools import singledispatch

from dismax.query.compound.boolean import BooleanQuery
from dismax.query.compound.boolean_clauses import FILTER, MUST, SHOULD
from dismax.query.compound.boost import BoostQuery
from dismax.query.compound.constant_score import ConstantScoreQuery
from dismax.query.compound.dis_max import DisjunctionMaxQuery
from dismax.query.filter.term_set import TermInSetQuery
from dismax.query.positional.phrase import PhraseQuery
from dismax.query.query import Query
from dismax.query.term.synonym import SynonymQuery
from dismax.query.term.term import TermQuery

TermSet = frozenset[tuple[str, str]]  # (field, term) pairs


@singledispatch
def extract_required_terms(query: Query) -> list[TermSet]:
    """Returns sets of terms. Every match contains at least one term of each set."""
    return []


@extract_required_terms.register
def _extract_term(query: TermQuery) -> list[TermSet]:
    return [frozenset([(query.field, query.term)])]


@extract_required_terms.register
def _extract_term_set(query: SynonymQuery | TermInSetQuery) -> list[TermSet]:
    # A terms lookup has no terms until the query is executed.
    return [frozenset((query.field, term) for term in query.terms)] if query.terms else []


@extract_required_terms.register
def _extract_phrase_terms(query: PhraseQuery) -> list[TermSet]:
    return [frozenset((query.field, term) for term in terms) for terms in query.term_arrays]


@extract_required_terms.register
def _extract_child_terms(
    query: BoostQuery | ConstantScoreQuery | DisjunctionMaxQuery,
) -> list[TermSet]:
    return _extract_disjunction_terms(query.iter_children())


@extract_required_terms.register
def _extract_boolean_terms(query: BooleanQuery) -> list[TermSet]:
    required_clauses = query.get_clauses(MUST) + query.get_clauses(FILTER)
    term_sets = [terms for child in required_clauses for terms in extract_required_terms(child)]
    if query.minimum_should_match or not required_clauses:
        term_sets += _extract_disjunction_terms(query.get_clauses(SHOULD))
    return term_sets


def _extract_disjunction_terms(queries: Iterable[Query]) -> list[TermSet]:
    alternatives = list(map(extract_required_terms, queries))
    if len(alternatives) == 1:
        return alternatives[0]
    if not alternatives or not all(alternatives):
        return []
    return [frozenset().union(*map(_select_rarest_terms, alternatives))]


def _select_rarest_terms(term_sets: list[TermSet]) -> TermSet:
    """Selects the set whose shortest term is longest, because long terms tend to be rare."""
    return max(term_sets, key=lambda terms: min(len(term) for _, term in terms))
