"""Builds the JSON of the hits that one shard contributes to a page."""

from typing import Annotated, Any

import numpy as np
import orjson
from pydantic import BeforeValidator, Field

from dismax.common import features, json_codec
from dismax.common.cancellation import check_cancelled, require_executor
from dismax.common.java.floats import JsonFloat, to_json_float, to_json_floats
from dismax.common.java.strings import sort_in_hash_map_order
from dismax.common.json_codec import JsonObject
from dismax.common.model import Flag, Model, OneOrMany, as_list
from dismax.common.node import NODE_ID, PRIMARY_TERM
from dismax.common.setting_definitions import index_settings
from dismax.common.tokens import accept_only
from dismax.dsl.context import SearchExecutionContext
from dismax.errors import IllegalArgumentError
from dismax.highlight.section import HighlightSection
from dismax.hits.fetch import hit_fields
from dismax.hits.fetch.field_fetcher import FieldAndFormat
from dismax.hits.fetch.nested_source import NestedIdentity
from dismax.hits.fetch.source import (
    FETCH_FULL_SOURCE,
    FetchSourceOptions,
    keep_source,
    parse_text_array,
    stores_whole_source,
)
from dismax.hits.shard_query import ShardQuery
from dismax.index.arrays import Docs, Scores
from dismax.index.candidates import Candidates
from dismax.index.stored_fields import Document
from dismax.mapping.document.batch import IGNORED, ROUTING
from dismax.mapping.mapping import Mapping
from dismax.query.query import build_scorer

_MAX_INLINE_SOURCE_BYTES = 128 << 10  # of one hit
_NO_SOURCE = FetchSourceOptions.model_construct(fetch=False)


def _parse_stored_fields(value: str | list[Any]) -> list[str]:
    names = parse_text_array(as_list(value))
    if len(names) > 1 and "_none_" in names:
        raise IllegalArgumentError("cannot combine _none_ with other fields")
    return names


StoredFieldNames = Annotated[
    list[str], BeforeValidator(_parse_stored_fields), accept_only(str, list)
]
_FieldRequests = Annotated[OneOrMany[FieldAndFormat], accept_only(list, dict)]


class FetchOptions(Model):
    """The options that select the contents of each hit."""

    source: FetchSourceOptions | None = Field(default=None, alias="_source")
    explain: Flag = False
    version: Flag = False
    seq_no_primary_term: Flag = False
    highlight: HighlightSection | None = None
    fields: _FieldRequests | None = None
    docvalue_fields: _FieldRequests | None = None
    stored_fields: StoredFieldNames | None = None
    script_fields: dict[str, hit_fields.ScriptField] | None = None

    @property
    def disables_stored_fields(self) -> bool:
        return self.stored_fields == ["_none_"]

    def resolve_source_options(self) -> FetchSourceOptions:
        """`stored_fields` and `script_fields` disable `_source` unless it is also requested."""
        if self.stored_fields and "_source" in self.stored_fields:
            return (self.source or FETCH_FULL_SOURCE).model_copy(update={"fetch": True})
        if self.source is not None and not self.disables_stored_fields:
            return self.source
        is_replaced = self.stored_fields is not None or self.script_fields
        return _NO_SOURCE if is_replaced else FETCH_FULL_SOURCE


def fetch_hits(
    shard_query: ShardQuery, docs: Docs, scores: Scores | None, options: FetchOptions
) -> list[JsonObject]:
    """Returns one hit per doc. `docs` is in page order and may include nested docs."""
    check_cancelled()
    context = shard_query.context
    snapshot, mapping = context.searcher.snapshot, context.mapping
    source_options = options.resolve_source_options()
    json_scores = [None] * len(docs) if scores is None else to_json_floats(scores)
    index_name = context.index_name
    has_plain_hits = not (
        options.version or options.seq_no_primary_term or snapshot.has_field(ROUTING)
    ) and (snapshot.parent_distances is None or not any(snapshot.parent_distances.take(docs).data))
    if has_plain_hits and not source_options.fetch:
        hits: list[JsonObject] = [
            {"_index": index_name, "_id": doc_id, "_score": score}
            for doc_id, score in zip(snapshot.get_ids(docs), json_scores, strict=True)
        ]
    elif has_plain_hits and stores_whole_source(mapping):
        apply_filter = source_options.compile_filter(mapping)
        hits = [
            {
                "_index": index_name,
                "_id": doc_id,
                "_score": score,
                "_source": orjson.Fragment(apply_filter(source)),
            }
            for (doc_id, source), score in zip(
                snapshot.get_ids_and_sources(docs), json_scores, strict=True
            )
        ]
    else:
        hits = [
            _build_hit(doc, score, context, options, source_options)
            for doc, score in zip(docs.tolist(), json_scores, strict=True)
        ]
    if features.MAPPING_TYPES.is_available():
        mapping_type = mapping.settings.get_value(index_settings.MAPPING_TYPE)
        hits = [{"_index": context.index_name, "_type": mapping_type, **hit} for hit in hits]

    if (
        options.fields
        or options.docvalue_fields
        or options.stored_fields
        or options.script_fields
        or context.hit_field_fetchers
    ):
        _add_fields(context, docs, options, hits)
    if options.highlight:
        highlights = options.highlight.highlight_hits(
            context, shard_query.query, docs, _load_sources(context, docs, with_stored_fields=True)
        )
        _merge_into_hits("highlight", highlights, hits)
        if context.hit_field_fetchers:
            from dismax.hits.fetch.percolator_highlight import add_percolator_highlights

            add_percolator_highlights(options.highlight, shard_query.query, docs, hits)

    has_ignored = snapshot.has_field(IGNORED)
    if hits and (has_ignored or context.named_queries or options.explain):
        order = docs.argsort()
        candidates = Candidates(docs[order], snapshot.max_doc)
        hits_in_doc_order = [hits[index] for index in order.tolist()]
        if has_ignored and not options.disables_stored_fields:
            _add_ignored_fields(context, candidates, hits_in_doc_order)
        _add_matched_queries(context, candidates, hits_in_doc_order)
        if options.explain:
            shard_info = {"_shard": f"[{context.index_name}][{context.shard_id}]", "_node": NODE_ID}
            for index, explanation in zip(
                order.tolist(), shard_query.scorer.explain(candidates), strict=True
            ):
                hits[index] = {**shard_info, **hits[index], "_explanation": explanation}
    return hits


def _build_hit(
    doc: int,
    score: JsonFloat | None,
    context: SearchExecutionContext,
    options: FetchOptions,
    source_options: FetchSourceOptions,
) -> JsonObject:
    check_cancelled()
    document, mapping = context.searcher.snapshot.get_document(doc), context.mapping
    if len(document.source) > _MAX_INLINE_SOURCE_BYTES:
        require_executor()
    hit: JsonObject = {"_index": context.index_name, "_id": document.id}
    source: JsonObject | orjson.Fragment | None
    if mapping.nested_paths and (identity := NestedIdentity.from_doc(doc, context.searcher)).levels:
        hit["_nested"] = identity.to_json()
        source = _extract_nested_source(document, identity, source_options, mapping)
    else:
        source = source_options.render_source(document, mapping)
    if options.version:
        hit["_version"] = document.version
    if options.seq_no_primary_term:
        if "_nested" in hit:
            raise IllegalArgumentError("nested documents are not assigned sequence numbers")
        hit |= {"_seq_no": document.seq_no, "_primary_term": PRIMARY_TERM}
    hit["_score"] = score
    if document.routing is not None and "_nested" not in hit:
        hit["_routing"] = document.routing
    if source is not None:
        hit["_source"] = source
    return hit


def _extract_nested_source(
    document: Document,
    identity: NestedIdentity,
    source_options: FetchSourceOptions,
    mapping: Mapping,
) -> JsonObject | None:
    if not source_options.fetch:
        return None
    source = json_codec.load_with_raw_numbers(document.source)
    if mapping.root.source.enabled and source_options.compile_filter(mapping) is keep_source:
        return identity.extract_object(source)
    isolated_source = identity.isolate_source(source)
    filtered_source = source_options.apply_filters(json_codec.dumps(isolated_source), mapping)
    return (
        None
        if filtered_source is None
        else identity.unwrap_source(json_codec.load_with_raw_numbers(filtered_source))
    )


def _load_sources(
    context: SearchExecutionContext, docs: Docs, *, with_stored_fields: bool
) -> list[JsonObject]:
    sources = []
    for doc in docs.tolist():
        document = context.searcher.snapshot.get_document(doc)
        source = document.source_with_stored_fields if with_stored_fields else document.source
        sources.append(
            NestedIdentity.from_doc(doc, context.searcher).isolate_source(json_codec.loads(source))
        )
    return sources


def _merge_into_hits(key: str, values_by_hit: list[JsonObject], hits: list[JsonObject]) -> None:
    for hit, values in zip(hits, values_by_hit, strict=True):
        if values:
            hit.setdefault(key, {}).update(values)


def _add_fields(
    context: SearchExecutionContext, docs: Docs, options: FetchOptions, hits: list[JsonObject]
) -> None:
    mapping = context.mapping
    if options.disables_stored_fields:
        for hit in hits:
            if "_nested" not in hit:
                del hit["_id"]
                hit.pop("_routing", None)
    elif options.stored_fields:
        searcher = context.searcher
        stored_fields = [
            hit_fields.fetch_stored_fields(
                searcher.snapshot.get_document(doc),
                mapping,
                options.stored_fields,
                NestedIdentity.from_doc(doc, searcher),
            )
            for doc in docs.tolist()
        ]
        _merge_into_hits("fields", stored_fields, hits)
    if options.docvalue_fields:
        doc_values = hit_fields.fetch_docvalue_fields(options.docvalue_fields, context, docs)
        for hit, values_by_field in zip(hits, doc_values, strict=True):
            for name, values in values_by_field.items():
                hit.setdefault("fields", {}).setdefault(name, []).extend(values)
    if options.script_fields:
        _merge_into_hits(
            "fields", hit_fields.fetch_script_fields(options.script_fields, context, docs), hits
        )
    if options.fields:
        sources = _load_sources(context, docs, with_stored_fields=False)
        fields, ignored = hit_fields.fetch_source_fields(options.fields, context, docs, sources)
        _merge_into_hits("fields", fields, hits)
        _merge_into_hits("ignored_field_values", ignored, hits)
    for fetch_fields in context.hit_field_fetchers:
        _merge_into_hits("fields", fetch_fields(docs), hits)


def _add_ignored_fields(
    context: SearchExecutionContext, candidates: Candidates, hits: list[JsonObject]
) -> None:
    field_index = context.searcher.snapshot.get_field_index(IGNORED)
    for name in field_index.term_dictionary.get_sorted_terms().terms:
        for index in (
            field_index.get_postings(name).get_candidate_freqs(candidates).nonzero()[0].tolist()
        ):
            hits[index].setdefault("_ignored", []).append(name)


def _add_matched_queries(
    context: SearchExecutionContext, candidates: Candidates, hits: list[JsonObject]
) -> None:
    queries = context.named_queries
    for name in sort_in_hash_map_order(queries, len(queries)):
        matched, scores = build_scorer(queries[name], context.searcher).score(candidates)
        for index in np.flatnonzero(matched).tolist():
            if context.environment.includes_named_query_scores:
                hits[index].setdefault("matched_queries", {})[name] = to_json_float(scores[index])
            else:
                hits[index].setdefault("matched_queries", []).append(name)
