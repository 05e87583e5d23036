"""Converts a top-level clause to a query for one index."""

from dismax.common import features
from dismax.common.setting_definitions import index_settings
from dismax.dsl.context import QueryBuilder, SearchExecutionContext
from dismax.errors import (
    ApiError,
    ParsingError,
    QueryShardError,
    UnsupportedError,
)
from dismax.query.compound.boolean import BooleanQuery
from dismax.query.filter.match_all import MatchAllDocsQuery
from dismax.query.multi_term.multi_term import check_clause_count
from dismax.query.query import Query
from dismax.query.term.more_like_this import MoreLikeThisQuery
from dismax.query.term.term import TermQuery

_SMALL_CLAUSE_LIMIT = 1024
_UNWRAPPED_ERRORS = (ParsingError, QueryShardError, UnsupportedError)


def build_root_query(clause: QueryBuilder | None, context: SearchExecutionContext) -> Query:
    """Converts `clause` (None means `match_all`) and enforces the maximum clause count."""
    if clause is None:
        return MatchAllDocsQuery()
    try:
        query = clause.to_query(context)
    except ApiError as error:
        if error.stage != "shard" or error.status == 429 or isinstance(error, _UNWRAPPED_ERRORS):
            raise
        raise create_shard_error(f"failed to create query: {error}", context, error) from None
    leaf_count = count_leaf_queries(query)
    if leaf_count > _SMALL_CLAUSE_LIMIT and features.SMALL_CLAUSE_LIMIT.is_available():
        _check_bool_clause_counts(query, context)
    check_clause_count(leaf_count)
    return query


def _check_bool_clause_counts(query: Query, context: SearchExecutionContext) -> None:
    children = list(query.iter_children())
    if type(query) is BooleanQuery and len(children) > _SMALL_CLAUSE_LIMIT:
        reason = f"failed to create query: maxClauseCount is set to {_SMALL_CLAUSE_LIMIT}"
        raise create_shard_error(reason, context)
    for child in children:
        _check_bool_clause_counts(child, context)


def create_shard_error(
    reason: str, context: SearchExecutionContext, cause: ApiError | None = None
) -> ApiError:
    uuid = context.mapping.settings.get_value(index_settings.UUID)
    return QueryShardError(reason, cause=cause, index_uuid=uuid, index=context.index_name)


def count_leaf_queries(query: Query) -> int:
    if type(query) is MoreLikeThisQuery:  # checks its own clauses when it is rewritten
        return 1
    leaf_count = 0
    for child in query.iter_children():
        leaf_count += 1 if type(child) is TermQuery else count_leaf_queries(child)
    return leaf_count or 1
