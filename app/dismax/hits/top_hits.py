"""Builds a `hits` object from matches: sorts, collapses, paginates, fetches, adds inner hits."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Annotated, Any, ClassVar, cast

import numpy as np
from pydantic import BeforeValidator, Field, ValidationInfo, field_validator

from dismax.common.java.floats import to_json_float
from dismax.common.json_codec import JsonObject
from dismax.common.model import Flag, Int, Model, String, as_list
from dismax.common.parsers import MapParser, ObjectParser, Parser
from dismax.common.setting_definitions import index_settings
from dismax.common.tokens import accept_only
from dismax.dsl.context import InnerHitsContext, SearchExecutionContext
from dismax.dsl.inner_hits import InnerHitsSection
from dismax.errors import ApiError, IllegalArgumentError, ParsingError
from dismax.hits.collapse import CollapseGroups, find_group_heads
from dismax.hits.fetch.fetch_phase import FetchOptions, StoredFieldNames, fetch_hits
from dismax.hits.fetch.field_fetcher import FieldAndFormat
from dismax.hits.limits import check_limit
from dismax.hits.shard_query import ShardQuery
from dismax.hits.sort.parser import Sorts, get_index_order_ranks, has_index_sort, is_relevance_sort
from dismax.hits.sort.top_field_docs import ShardDocIndex, TopFieldDocs, merge_top_docs
from dismax.index.arrays import Docs, Scores, compute_union
from dismax.index.candidates import Candidates
from dismax.query.collector.top_docs_collector import NO_SCORE_DOCS, ScoreDocs
from dismax.query.join.nested import get_nested_path
from dismax.query.query import build_scorer

ShardMatches = tuple[ShardQuery, ScoreDocs]  # one shard's matches, in doc id order
FailureHandler = Callable[[SearchExecutionContext, ApiError], None]
DEFAULT_TRACK_TOTAL_HITS = 10_000


class TopHitsOptions(FetchOptions):
    label = "top_hits"
    nullable_keys = ()

    from_: Int = Field(default=0, alias="from")
    size: Int = 3
    sort: Sorts = Field(default_factory=list)
    track_scores: Flag = False

    @field_validator("from_", "size")
    @classmethod
    def _check_not_negative(cls, value: int, info: ValidationInfo) -> int:
        if value < 0:
            raise IllegalArgumentError(
                f"[size] parameter cannot be negative, found [{value}]"
                if info.field_name == "size"
                else f"[from] parameter cannot be negative but was [{value}]"
            )
        return value

    @property
    def returns_scores(self) -> bool:
        return self.has_max_score

    @property
    def has_max_score(self) -> bool:
        return self.track_scores or is_relevance_sort(self.sort)

    def attach_sort_keys(
        self, shard_query: ShardQuery, docs: Docs, scores: Scores | None
    ) -> TopFieldDocs:
        """Returns `docs` with their sort keys, unsorted but in tie-breaking (index) order."""
        if has_index_sort(shard_query.context.mapping.settings):
            order = get_index_order_ranks(shard_query.context, docs).argsort()
            docs, scores = docs[order], None if scores is None else scores[order]
        if is_relevance_sort(self.sort):
            return TopFieldDocs(shard_query, docs, scores)
        keys = [sort.compute_sort_key(shard_query.context, docs, scores) for sort in self.sort]
        return TopFieldDocs(shard_query, docs, scores if self.returns_scores else None, keys)


class InnerCollapse(Model):
    label = "collapse"
    parser: ClassVar[Parser] = MapParser(unknown_key="Invalid token in the inner collapse")

    field: String = Field(min_length=1)

    def collapse_top_docs(self, matches: TopFieldDocs, count: int) -> TopFieldDocs:
        groups = CollapseGroups.load_field(self.field, matches.shard_query.context)
        return groups.collapse_top_docs(matches, count)

    def fetch_groups(
        self,
        shard_top_docs: Sequence[TopFieldDocs],
        options: TopHitsOptions,
        on_failure: FailureHandler | None = None,
    ) -> list[tuple[JsonObject, Any]]:
        """Returns the hits of the page, each with its collapse value."""
        group_heads = find_group_heads(self.field, shard_top_docs, merge_top_docs(shard_top_docs))
        group_values = list(group_heads)[options.from_ : options.from_ + options.size]
        requests = options.docvalue_fields or []
        if all(request.field != self.field for request in requests):
            requests = [*requests, FieldAndFormat.parse(self.field)]
            options = options.model_copy(update={"docvalue_fields": requests})
        doc_indices = [group_heads[group_value] for group_value in group_values]
        hits = _fetch_hits_or_none(shard_top_docs, doc_indices, options, on_failure)
        return [(hit, value) for hit, value in zip(hits, group_values, strict=True) if hit]


def _require_strings(value: Any) -> Any:
    if not all(isinstance(name, str) for name in as_list(value)):
        raise IllegalArgumentError("[stored_fields] must be a string or an array of strings")
    return value


class InnerHitsOptions(TopHitsOptions, InnerHitsSection):
    label = "inner_hits"
    parser = ObjectParser()

    name: String | None = None
    ignore_unmapped: Flag = False
    sort: Annotated[Sorts, accept_only(list, dict)] = Field(default_factory=list)
    stored_fields: Annotated[StoredFieldNames, BeforeValidator(_require_strings)] | None = None
    collapse: InnerCollapse | None = None  # applies only inside `collapse`

    @property
    def returns_scores(self) -> bool:
        return is_relevance_sort(self.sort)


def _parse_inner_hits_array(value: Any) -> list[Any]:
    if not all(isinstance(item, dict) for item in as_list(value)):
        raise ParsingError("Invalid token in inner_hits array")
    return as_list(value)


class Collapse(InnerCollapse):
    """Returns only the top hit for each value of `field`."""

    label = "collapse"
    parser = ObjectParser()
    nullable_keys = ()

    inner_hits: Annotated[
        list[InnerHitsOptions], BeforeValidator(_parse_inner_hits_array), accept_only(list, dict)
    ] = Field(default=[], max_length=32)
    max_concurrent_group_searches: Int | None = Field(default=None, ge=1)

    @field_validator("inner_hits")
    @classmethod
    def _check_names(cls, inner_hits: list[InnerHitsOptions]) -> list[InnerHitsOptions]:
        if any(options.name is None for options in inner_hits):
            raise IllegalArgumentError(
                "inner_hits must have a [name]; set the [name] field in the inner_hits definition"
            )
        return inner_hits

    def check_field(self, context: SearchExecutionContext) -> None:
        CollapseGroups.load_field(self.field, context)
        if self.inner_hits and not context.mapping.find_fields(self.field)[0].index:
            raise IllegalArgumentError(
                f"cannot expand `inner_hits` for collapse field `{self.field}`, "
                "only indexed field can retrieve `inner_hits`"
            )


def build_top_hits(
    shard_matches: Sequence[ShardMatches],
    options: TopHitsOptions,
    collapse: InnerCollapse | None = None,
    on_failure: FailureHandler | None = None,
) -> JsonObject:
    shard_matches = [shard for shard in shard_matches if len(shard[1].docs)]
    count, shard_top_docs = options.size and options.from_ + options.size, []
    for shard_query, score_docs in shard_matches:
        matches = _attach_sort_keys(shard_query, score_docs, options)
        shard_top_docs.append(
            collapse.collapse_top_docs(matches, count) if collapse else matches.select_top(count)
        )
    return _build_hits_object(
        sum(len(score_docs.docs) for _, score_docs in shard_matches),
        max((score_docs.scores.max() for _, score_docs in shard_matches), default=None),
        [hit for hit, _ in collapse.fetch_groups(shard_top_docs, options, on_failure)]
        if collapse
        else fetch_page(shard_top_docs, options, on_failure),
        options,
    )


def _attach_sort_keys(
    shard_query: ShardQuery, matches: ScoreDocs, options: TopHitsOptions
) -> TopFieldDocs:
    """Sorts apply at the nested path of `matches`, which is not empty."""
    context = shard_query.context
    path = get_nested_path(context.searcher.snapshot, int(matches.docs[0]))
    if path != context.nested_path:
        shard_query = replace(shard_query, context=context.create_child_context(path))
    return options.attach_sort_keys(shard_query, *matches)


def _build_hits_object(
    total: int, max_score: np.float32 | None, hits: list[JsonObject], options: TopHitsOptions
) -> JsonObject:
    is_reported = options.has_max_score and options.size
    return {
        "total": {"value": total, "relation": "eq"},
        "max_score": to_json_float(max_score) if is_reported and max_score is not None else None,
        "hits": hits,
    }


def fetch_page(
    shard_top_docs: Sequence[TopFieldDocs],
    options: TopHitsOptions,
    on_failure: FailureHandler | None = None,
) -> list[JsonObject]:
    page = slice(options.from_, options.from_ + options.size)
    if len(shard_top_docs) != 1:
        doc_indices = merge_top_docs(shard_top_docs)[page]
        return fetch_hits_at(shard_top_docs, doc_indices, options, on_failure)
    top_docs = shard_top_docs[0]
    if options.from_ or len(top_docs.docs) > options.size:
        top_docs = top_docs.take_subset(page)
    return _fetch_shard_hits(top_docs, options, on_failure)


def fetch_hits_at(
    shard_top_docs: Sequence[TopFieldDocs],
    doc_indices: list[ShardDocIndex],
    options: FetchOptions,
    on_failure: FailureHandler | None = None,
) -> list[JsonObject]:
    """If a shard fails, calls `on_failure` and omits its hits. Without one, raises the error."""
    return list(filter(None, _fetch_hits_or_none(shard_top_docs, doc_indices, options, on_failure)))


def _fetch_hits_or_none(
    shard_top_docs: Sequence[TopFieldDocs],
    doc_indices: list[ShardDocIndex],
    options: FetchOptions,
    on_failure: FailureHandler | None,
) -> list[JsonObject | None]:
    indices_by_shard: dict[int, list[int]] = {}
    for shard_index, index in doc_indices:
        indices_by_shard.setdefault(shard_index, []).append(index)
    hit_iterators = {}
    for shard_index, indices in indices_by_shard.items():
        top_docs = shard_top_docs[shard_index].take_subset(np.array(indices, np.intp))
        hit_iterators[shard_index] = iter(_fetch_shard_hits(top_docs, options, on_failure))
    return [next(hit_iterators[shard_index], None) for shard_index, _ in doc_indices]


def _fetch_shard_hits(
    top_docs: TopFieldDocs, options: FetchOptions, on_failure: FailureHandler | None
) -> list[JsonObject]:
    if not len(top_docs.docs):
        return []
    context = top_docs.shard_query.context
    try:
        hits = fetch_hits(top_docs.shard_query, top_docs.docs, top_docs.scores, options)
        for name, inner_hits_context in context.inner_hits.items():
            if inner_hits_context.get_related_docs is None:
                continue
            all_inner_hits = _fetch_inner_hits(inner_hits_context, top_docs.docs)
            for hit, inner_hits in zip(hits, all_inner_hits, strict=True):
                hit.setdefault("inner_hits", {})[name] = {"hits": inner_hits}
    except ApiError as error:
        if on_failure is None:
            raise
        on_failure(context, error)
        return []
    if top_docs.keys:
        for hit, values in zip(hits, top_docs.format_sort_values(), strict=True):
            hit["sort"] = values
    return hits


def check_inner_hits(context: SearchExecutionContext) -> None:
    """Raises the errors that do not depend on the hits: those of limits and of sorts."""
    for inner_hits_context in context.inner_hits.values():
        options = cast("InnerHitsOptions", inner_hits_context.body.options)
        check_limit(
            context.mapping,
            index_settings.MAX_INNER_RESULT_WINDOW,
            options.from_ + options.size,
            "Inner result window is too large, the inner hit definition's "
            f"[{options.name or 'null'}]'s from + size must be",
        )
        if inner_hits_context.get_related_docs is None:
            continue
        if options.seq_no_primary_term and inner_hits_context.context.nested_path is not None:
            raise IllegalArgumentError("nested documents are not assigned sequence numbers")
        for sort in options.sort:
            sort.compute_sort_key(inner_hits_context.context, *NO_SCORE_DOCS)
        check_inner_hits(inner_hits_context.context)


def _fetch_inner_hits(inner_hits_context: InnerHitsContext, docs: Docs) -> list[JsonObject]:
    options = cast("InnerHitsOptions", inner_hits_context.body.options)
    searcher = inner_hits_context.context.searcher
    shard_query = ShardQuery(
        inner_hits_context.context,
        inner_hits_context.query,
        build_scorer(inner_hits_context.query, searcher),
    )
    # All hits' inner hits are scored, given sort keys and fetched together.
    assert inner_hits_context.get_related_docs is not None
    related_docs = list(map(inner_hits_context.get_related_docs, docs.tolist()))
    all_docs = compute_union(related_docs)
    matched, scores = shard_query.scorer.score(Candidates(all_docs, searcher.max_doc))
    all_docs, scores = all_docs[matched], scores[matched]
    if not len(all_docs):
        return [build_top_hits([], options) for _ in related_docs]
    matches = _attach_sort_keys(shard_query, ScoreDocs(all_docs, scores), options)
    ranked = matches.select_top(len(matches))
    # Each row is one parent and one of its matching docs, in the order of the response.
    parents = np.arange(len(docs)).repeat(list(map(len, related_docs)))
    related = np.concatenate(related_docs)
    indices = all_docs.searchsorted(related)
    is_match = all_docs.take(indices, mode="clip") == related
    parents, indices = parents[is_match], indices[is_match]
    max_scores = np.zeros(len(docs), np.float32)
    np.maximum.at(max_scores, parents, scores[indices])
    ranks = ranked.docs.argsort()[indices]
    ranks = ranks[np.lexsort((ranks, parents))]
    bounds = parents.searchsorted(np.arange(len(docs) + 1)).tolist()
    page = slice(options.from_, options.from_ + options.size)
    groups = [(end - start, ranks[start:end][page].tolist()) for start, end in pairwise(bounds)]
    page_ranks = sorted({rank for _, group_ranks in groups for rank in group_ranks})
    hits = _fetch_shard_hits(ranked.take_subset(np.array(page_ranks, np.intp)), options, None)
    hit_by_rank = dict(zip(page_ranks, hits, strict=True))
    return [
        _build_hits_object(
            total, max_score if total else None, [hit_by_rank[rank] for rank in ranks], options
        )
        for (total, ranks), max_score in zip(groups, max_scores, strict=True)
    ]
