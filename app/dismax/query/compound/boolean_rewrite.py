"""Lucene's rewrite rules for `BooleanQuery`.

The rules determine where scores are rounded, so they affect the last bit of a score as well as the
structure of its explanation.
"""

from collections.abc import Callable

from dismax.query.compound.boolean_clauses import (
    FILTER,
    MUST,
    MUST_NOT,
    SHOULD,
    BooleanClause,
    BooleanClauses,
    Occur,
)
from dismax.query.compound.boost import BoostQuery, apply_boost
from dismax.query.compound.constant_score import ConstantScoreQuery
from dismax.query.filter.match_all import MatchAllDocsQuery, MatchNoDocsQuery
from dismax.query.query import Query, RewriteContext


def _rewrite_trivial_query(query: BooleanClauses) -> Query | None:
    if all(occur is MUST_NOT for occur, _ in query.clauses):
        return MatchNoDocsQuery(
            "pure negative BooleanQuery" if query.clauses else "empty BooleanQuery"
        )
    if len(query.clauses) > 1:
        return None
    occur, child = query.clauses[0]
    if query.minimum_should_match > (occur is SHOULD):
        return None
    return BoostQuery(ConstantScoreQuery(child), 0) if occur is FILTER else child


def _rewrite_children(query: BooleanClauses, context: RewriteContext) -> Query | None:
    clauses, changed = [], False
    for occur, child in query.clauses:
        if occur is FILTER or occur is MUST_NOT:
            rewritten = ConstantScoreQuery(child).rewrite(context)
            rewritten = rewritten.query if isinstance(rewritten, ConstantScoreQuery) else rewritten
        else:
            rewritten = child.rewrite(context)
        if not isinstance(rewritten, MatchNoDocsQuery):
            clauses.append((occur, rewritten))
        elif occur is MUST or occur is FILTER:
            return rewritten
        changed |= rewritten is not child
    return query.with_clauses(clauses) if changed or len(clauses) < len(query.clauses) else None


def _deduplicate_filters(query: BooleanClauses) -> Query | None:
    non_scoring = [
        clause for clause in query.clauses if clause[0] is FILTER or clause[0] is MUST_NOT
    ]
    if len(non_scoring) < 2 or len(set(non_scoring)) == len(non_scoring):
        return None
    return query.with_clauses(
        (occur, child)
        for occur in Occur
        for child in (
            query.get_clauses(occur)
            if occur in (MUST, SHOULD)
            else dict.fromkeys(query.get_clauses(occur))
        )
    )


def _detect_contradiction(query: BooleanClauses) -> Query | None:
    prohibited = set(query.get_clauses(MUST_NOT))
    if not prohibited:
        return None
    if not prohibited.isdisjoint(query.get_clauses(MUST) + query.get_clauses(FILTER)):
        return MatchNoDocsQuery("FILTER or MUST clause also in MUST_NOT")
    return (
        MatchNoDocsQuery("MUST_NOT clause is MatchAllDocsQuery")
        if MatchAllDocsQuery() in prohibited
        else None
    )


def _remove_redundant_filters(query: BooleanClauses) -> Query | None:
    filters = query.get_clauses(FILTER)
    if not filters:
        return None
    redundant = set(query.get_clauses(MUST))
    if redundant or len(filters) > 1:
        redundant.add(MatchAllDocsQuery())
    remaining_filters = [(FILTER, child) for child in filters if child not in redundant]
    if len(remaining_filters) == len(filters):
        return None
    return query.with_clauses(
        [*(clause for clause in query.clauses if clause[0] is not FILTER), *remaining_filters]
    )


def _convert_filtered_shoulds_to_musts(query: BooleanClauses) -> Query | None:
    filters = query.get_clauses(FILTER)
    filtered_shoulds = set(filters).intersection(query.get_clauses(SHOULD)) if filters else None
    if not filtered_shoulds:
        return None
    clauses, minimum_should_match = [], query.minimum_should_match
    for occur, child in query.clauses:
        if child not in filtered_shoulds:
            clauses.append((occur, child))
        elif occur is SHOULD:
            clauses.append((MUST, child))
            minimum_should_match -= 1
    return type(query)(tuple(clauses), max(0, minimum_should_match))


def _merge_duplicates(query: BooleanClauses, occur: Occur) -> Query | None:
    children = query.get_clauses(occur)
    if len(children) < 2:
        return None
    boosts: dict[Query, float] = {}
    for child in children:
        boost = 1.0
        while isinstance(child, BoostQuery):
            boost *= child.boost
            child = child.query
        boosts[child] = boosts.get(child, 0) + boost
    if len(boosts) == len(children):
        return None
    merged = [(occur, apply_boost(child, boost)) for child, boost in boosts.items()]
    return query.with_clauses(
        [*merged, *(clause for clause in query.clauses if clause[0] is not occur)]
    )


def _merge_duplicate_clauses(query: BooleanClauses) -> Query | None:
    merged = _merge_duplicates(query, SHOULD) if query.minimum_should_match <= 1 else None
    return merged or _merge_duplicates(query, MUST)


def _rewrite_filtered_match_all(query: BooleanClauses) -> Query | None:
    musts, filters = query.get_clauses(MUST), query.get_clauses(FILTER)
    if len(musts) != 1 or not filters:
        return None
    must, boost = (
        (musts[0].query, musts[0].boost) if isinstance(musts[0], BoostQuery) else (musts[0], 1)
    )
    if not isinstance(must, MatchAllDocsQuery):
        return None
    non_scoring = type(query)(
        tuple(clause for clause in query.clauses if clause[0] in (FILTER, MUST_NOT))
    )
    shoulds = (clause for clause in query.clauses if clause[0] is SHOULD)
    return query.with_clauses(
        [(MUST, apply_boost(ConstantScoreQuery(non_scoring), boost)), *shoulds]
    )


def _flatten_inner_queries(
    query: BooleanClauses, expand_clause: Callable[[Occur, BooleanClauses], list[BooleanClause]]
) -> Query | None:
    """Replaces each inner `BooleanQuery` by the clauses that `expand_clause` returns, if any."""
    clauses: list[BooleanClause] = []
    changed = False
    for occur, child in query.clauses:
        inner_clauses = expand_clause(occur, child) if isinstance(child, BooleanClauses) else []
        clauses += inner_clauses or [(occur, child)]
        changed |= bool(inner_clauses)
    return query.with_clauses(clauses) if changed else None


def _flatten_disjunctions(query: BooleanClauses) -> Query | None:
    def expand_clause(occur: Occur, inner: BooleanClauses) -> list[BooleanClause]:
        return list(inner.clauses) if occur is SHOULD and inner.is_pure_disjunction else []

    return _flatten_inner_queries(query, expand_clause) if query.minimum_should_match <= 1 else None


def _flatten_conjunctions(query: BooleanClauses) -> Query | None:
    def expand_clause(occur: Occur, inner: BooleanClauses) -> list[BooleanClause]:
        if occur not in (MUST, FILTER) or inner.minimum_should_match or inner.get_clauses(SHOULD):
            return []
        return [
            (occur if inner_occur is MUST else inner_occur, child)
            for inner_occur, child in inner.clauses
        ]

    return _flatten_inner_queries(query, expand_clause)


def _simplify_minimum_should_match(query: BooleanClauses) -> Query | None:
    if not query.minimum_should_match:
        return None
    surplus_count = len(query.get_clauses(SHOULD)) - query.minimum_should_match
    if surplus_count < 0:
        return MatchNoDocsQuery("SHOULD clause count less than minimumNumberShouldMatch")
    if surplus_count == 0:
        return type(query)(
            tuple((MUST if occur is SHOULD else occur, child) for occur, child in query.clauses)
        )
    return None


def _flatten_required_disjunction(query: BooleanClauses) -> Query | None:
    musts = query.get_clauses(MUST)
    if (
        len(musts) != 1
        or query.get_clauses(SHOULD)
        or not isinstance(inner := musts[0], BooleanClauses)
    ):
        return None
    if any(occur is not SHOULD for occur, _ in inner.clauses):
        return None
    other_clauses = (clause for clause in query.clauses if clause[0] is not MUST)
    return type(query)((*other_clauses, *inner.clauses), max(1, inner.minimum_should_match))


# These apply only if a clause is repeated, or is `match_all`.
_REDUNDANCY_RULES = (
    _deduplicate_filters,
    _detect_contradiction,
    _remove_redundant_filters,
    _convert_filtered_shoulds_to_musts,
    _merge_duplicate_clauses,
    _rewrite_filtered_match_all,
)
# These apply only if a clause is itself a boolean query, or to `minimum_should_match`.
_STRUCTURE_RULES = (
    _flatten_disjunctions,
    _flatten_conjunctions,
    _simplify_minimum_should_match,
    _flatten_required_disjunction,
)


def _select_rules(query: BooleanClauses) -> tuple[Callable[[BooleanClauses], Query | None], ...]:
    """Returns the rules that may apply, in Lucene's order."""
    children = []
    for _, child in query.clauses:
        while type(child) is BoostQuery:
            child = child.query
        children.append(child)
    child_types = set(map(type, children))
    is_redundant = MatchAllDocsQuery in child_types or (
        len(child_types) < len(children) and len(set(children)) < len(children)
    )
    is_compound = query.minimum_should_match or type(query) in child_types
    return (
        *(_REDUNDANCY_RULES if is_redundant else ()),
        *(_STRUCTURE_RULES if is_compound else ()),
    )


def apply_first_rule(query: BooleanClauses, context: RewriteContext) -> Query | None:
    """Returns the result of the first rule that applies to `query`, or None."""
    if rewritten := _rewrite_trivial_query(query) or _rewrite_children(query, context):
        return rewritten
    for rule in _select_rules(query):
        if rewritten := rule(query):
            return rewritten
    return None
