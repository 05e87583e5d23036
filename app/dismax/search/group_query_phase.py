"""The query phase of a plain relevance search on many small shards, run once for all of them."""

from collections.abc import Sequence

import numpy as np

from dismax.dsl.context import RequestEnvironment
from dismax.dsl.mapping_context import ContextAccessError, MappingOnlyContext
from dismax.dsl.root_query import count_leaf_queries
from dismax.errors import ApiError
from dismax.hits.shard_query import ShardQuery
from dismax.hits.sort.parser import has_index_sort
from dismax.hits.sort.top_field_docs import TopFieldDocs
from dismax.query.collector.top_docs_collector import ScoreDocs
from dismax.query.filter.match_all import MatchNoDocsQuery
from dismax.query.query import Query, build_scorer, rewrite_query
from dismax.query.shard_group import ShardGroup, is_term_tree
from dismax.search.query_phase import QueryPhaseResult, check_result_window
from dismax.search.request import SearchRequest
from dismax.search.target import SearchTarget

_MIN_SHARD_COUNT = 4
# A group is scored without pruning, in arrays with an entry for each term and document.
_MAX_MEAN_DOCS_PER_SHARD = 5000
_MAX_ARRAY_ENTRIES = 10_000_000
_SUPPORTED_OPTIONS = frozenset(
    {"query", "from_", "size", "track_total_hits", "timeout", "source", "fields", "highlight"}
    | {"version", "seq_no_primary_term"}
)


def execute_on_group(
    targets: Sequence[SearchTarget], request: SearchRequest, environment: RequestEnvironment
) -> list[QueryPhaseResult] | None:
    """Returns None if the shards must be searched one by one.

    Only the first shard, which has the total of all, and those with a top hit get a result.
    """
    if len(targets) < _MIN_SHARD_COUNT or not request.model_fields_set <= _SUPPORTED_OPTIONS:
        return None
    group = ShardGroup([target.searcher for target in targets])
    if environment.is_dfs or group.max_doc > _MAX_MEAN_DOCS_PER_SHARD * len(targets):
        return None
    if not (query := _build_shared_query(targets, request, environment)):
        return None
    rewritten = rewrite_query(query, targets[0].searcher)
    if (
        not is_term_tree(rewritten)
        or count_leaf_queries(rewritten) * group.max_doc > _MAX_ARRAY_ENTRIES
    ):
        return None
    candidates, (_, scores) = group.score_documents(rewritten)
    top_count = request.size and request.from_ + request.size
    top_docs, top_scores = ScoreDocs(candidates.docs, scores).select_top(top_count)
    shard_indices = np.searchsorted(group.doc_bases, top_docs, side="right") - 1
    # Without `explain` and aggregations, nothing reads a result's scorer.
    scorer = build_scorer(MatchNoDocsQuery(), targets[0].searcher)
    results = []
    for shard_index in sorted({0, *shard_indices.tolist()}):
        target, is_in_shard = targets[shard_index], shard_indices == shard_index
        shard_query = ShardQuery(target.create_context(environment), query, scorer)
        docs, scores = top_docs[is_in_shard] - group.doc_bases[shard_index], top_scores[is_in_shard]
        results.append(
            QueryPhaseResult(
                target,
                shard_query,
                scorer,
                TopFieldDocs(shard_query, docs, scores),
                0 if shard_index else len(candidates),
                scores[0] if len(docs) else None,
            )
        )
    return results


def _build_shared_query(
    targets: Sequence[SearchTarget], request: SearchRequest, environment: RequestEnvironment
) -> Query | None:
    """Returns the query if it is a term tree, and the same on each of `targets`."""
    if any(target.alias_filter or target.boost != 1 for target in targets):
        return None
    queries: list[Query] = []
    for target in {target.searcher.mapping.signature: target for target in targets}.values():
        mapping = target.searcher.mapping
        if mapping.runtime or has_index_sort(mapping.settings):
            return None
        context = MappingOnlyContext(mapping, environment)
        try:
            query = target.build_query(request.query, context)
            if context.named_queries or not is_term_tree(query) or queries[:1] not in ([], [query]):
                return None
            check_result_window(mapping, request)
        except ContextAccessError, ApiError:  # An error is reported for each shard that has it.
            return None
        queries.append(query)
    return queries[0]
