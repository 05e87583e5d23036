"""The `completion` suggester."""

import heapq
from collections.abc import Iterator, Sequence
from itertools import chain, groupby, islice
from operator import attrgetter
from typing import Annotated, Any, NamedTuple

import numpy as np
from pydantic import BeforeValidator, Field, PlainValidator

from dismax.common.java.strings import sort_in_hash_map_order
from dismax.common.json_codec import JsonObject
from dismax.common.model import Flag, Int, Model, String
from dismax.common.parsers import ObjectParser
from dismax.common.tokens import accept_only
from dismax.dsl.context import SearchExecutionContext
from dismax.dsl.flags import create_flag_parser
from dismax.dsl.fuzziness import Fuzziness, parse_fuzziness
from dismax.errors import IllegalArgumentError
from dismax.index.arrays import Array, Scores, concatenate_ranges
from dismax.index.inverted.term_dictionary import TermDictionary
from dismax.index.snapshot import IndexSnapshot
from dismax.mapping.types.string.completion import (
    CompletionFieldType,
    CompletionTerm,
    ContextMapping,
)
from dismax.query.multi_term.regexp_ast import DEFAULT_MAX_DETERMINIZED_STATES
from dismax.query.multi_term.regexp_parser import RegexpFlags
from dismax.query.multi_term.term_patterns import RegexpPattern
from dismax.suggest.completion_index import CompletionIndex, find_fuzzy_prefix_ranges
from dismax.suggest.query_contexts import NO_MATCH_BOOST, compute_context_boosts
from dismax.suggest.suggester import (
    SUGGESTERS,
    HitFetcher,
    Suggester,
    SuggestInput,
    require_mapped_field,
)

_MAX_FULLY_SORTED = 500
_INITIAL_BATCH_SIZE = 64

# The negated score, the term, the root doc and the entry.
type _RankedEntry = tuple[np.float32, str, int, CompletionTerm]


class FuzzyOptions(Model):
    label = "fuzzy"
    parser = ObjectParser()

    fuzziness: Fuzziness = parse_fuzziness(1)
    transpositions: Flag = True
    min_length: Int = Field(default=3, ge=0)
    prefix_length: Int = Field(default=1, ge=0)
    unicode_aware: Flag = False
    max_determinized_states: Int = DEFAULT_MAX_DETERMINIZED_STATES

    def find_key_ranges(
        self, key: str, completion_index: CompletionIndex
    ) -> Iterator[tuple[slice, int]]:
        keys: Any = (
            completion_index.keys.terms if self.unicode_aware else completion_index.encoded_keys
        )
        query: Any = key if self.unicode_aware else key.encode()
        is_exact = len(query) < self.min_length or len(query) <= self.prefix_length
        # Elasticsearch resolves `AUTO` for a term of length 5, regardless of the input.
        max_edits = 0 if is_exact else self.fuzziness.get_max_edits("x" * 5)
        prefix_length = len(query) if is_exact else self.prefix_length
        return find_fuzzy_prefix_ranges(keys, query, max_edits, prefix_length, self.transpositions)


class RegexOptions(Model):
    label = "regex"
    parser = ObjectParser()

    flags: Annotated[RegexpFlags, PlainValidator(create_flag_parser(RegexpFlags, "regexp"))] = (
        RegexpFlags.ALL
    )
    max_determinized_states: Int = DEFAULT_MAX_DETERMINIZED_STATES


def _convert_boolean_to_options(value: Any) -> Any:
    return {} if value is True else None if value is False else value


class _CompletionOption(NamedTuple):
    negated_score: np.float32  # sorts the highest score first
    text: str
    shard_index: int
    doc: int
    contexts: list[str]
    shard: SearchExecutionContext


@SUGGESTERS.register("completion")
class CompletionSuggester(Suggester):
    """Suggests the documents with the highest-weighted inputs that start with the prefix."""

    label = "completion"
    parser = ObjectParser()
    nullable_keys = ("fuzzy",)
    supports_regex = True

    field: String
    analyzer: String | None = None
    skip_duplicates: Flag = False
    fuzzy: Annotated[
        FuzzyOptions | None, BeforeValidator(_convert_boolean_to_options), accept_only(dict, bool)
    ] = None
    regex: RegexOptions = RegexOptions.model_construct()
    contexts: JsonObject = {}

    def merge_entries(
        self,
        suggest_input: SuggestInput,
        shard_results: Sequence[list[_CompletionOption]],
        hit_fetcher: HitFetcher,
    ) -> list[JsonObject]:
        options = sorted(chain.from_iterable(shard_results))
        if self.skip_duplicates:
            options = sorted({option.text: option for option in reversed(options)}.values())
        options, hits = options[: self.size], []
        for _, group in groupby(options, attrgetter("shard_index")):
            shard_options = list(group)
            docs = np.array([option.doc for option in shard_options], np.int32)
            scores = -np.array([option.negated_score for option in shard_options])
            hits += hit_fetcher.fetch_hits(shard_options[0].shard, docs, scores)
        return [suggest_input.build_entry(list(map(_render_option, options, hits, strict=True)))]

    def suggest_on_shard(
        self, suggest_input: SuggestInput, context: SearchExecutionContext
    ) -> list[_CompletionOption]:
        field = require_mapped_field(self.field, context)
        self.resolve_analyzer(context)  # only validated: the field's own analyzer is used
        if not isinstance(field, CompletionFieldType):
            raise IllegalArgumentError(f"Field [{self.field}] is not a completion suggest field")
        if "contexts" in self.model_fields_set and not field.contexts:
            raise IllegalArgumentError(f"suggester [{field.name}] doesn't expect any context")
        if self.fuzzy and suggest_input.is_regex:
            raise IllegalArgumentError("can not use 'fuzzy' options with 'regex")
        if field.contexts:  # Reports invalid contexts also if no segment has the field.
            compute_context_boosts(field, self.contexts, TermDictionary().get_sorted_terms())
        analyzer = context.mapping.analysis_registry.get_analyzer(
            field.search_analyzer or field.analyzer
        )
        keys = (
            [] if suggest_input.is_regex else list(field.build_keys(analyzer, suggest_input.text))
        )
        snapshot = context.searcher.snapshot
        field_index = snapshot.get_field_index(field.name)
        segment_matches = []
        for doc_base, segment_field, _ in field_index.leaves:
            index = CompletionIndex.get_or_build(segment_field, field_index.term_dictionary)
            key_ords, key_boosts = self._find_matching_keys(suggest_input, keys, index)
            if len(key_ords):
                scored_entries = self._score_entries(key_ords, key_boosts, field, index)
                matches = _rank_entries(index, doc_base, *scored_entries, snapshot)
                if self.skip_duplicates:
                    matches = _skip_repeated_texts(matches)
                if not (self.fuzzy or suggest_input.is_regex):
                    # Lucene limits the inputs of a segment, not its documents, for each path
                    # of the prefix. So documents with several matching inputs shorten the list.
                    path_count = len(keys)
                    if field.contexts:
                        path_count *= len(np.unique(index.context_ids[scored_entries[0]]))
                    matches = islice(matches, self.effective_shard_size * path_count)
                segment_matches.append(matches)
        option_by_doc: dict[int, _CompletionOption] = {}
        seen_texts = set()
        for negated_score, _, doc, entry in heapq.merge(*segment_matches):
            if self.skip_duplicates and entry.text in seen_texts:
                continue
            seen_texts.add(entry.text)
            if doc in option_by_doc:
                option_by_doc[doc].contexts.append(entry.context)
            elif len(option_by_doc) == self.effective_shard_size:
                break
            else:
                option_by_doc[doc] = _CompletionOption(
                    negated_score, entry.text, context.shard_index, doc, [entry.context], context
                )
        return sorted(option_by_doc.values())[: self.size]

    def _score_entries(
        self,
        key_ords: Array,
        key_boosts: Scores,
        field: CompletionFieldType,
        completion_index: CompletionIndex,
    ) -> tuple[Array, Scores]:
        starts = completion_index.starts
        has_boosts = bool(self.fuzzy or field.contexts)
        if not has_boosts and key_ords.item(-1) - key_ords.item(0) < len(key_ords):
            entries = slice(starts.item(key_ords.item(0)), starts.item(key_ords.item(-1) + 1))
            return np.arange(entries.start, entries.stop), completion_index.weights[entries]
        counts = starts[key_ords + 1] - starts[key_ords]
        entry_indices = concatenate_ranges(starts[key_ords], counts)
        boosts = key_boosts.repeat(counts)
        if field.contexts:
            context_boosts = compute_context_boosts(
                field, self.contexts, completion_index.contexts
            )[completion_index.context_ids[entry_indices]]
            entry_indices = entry_indices[context_boosts != NO_MATCH_BOOST]
            boosts = (boosts + context_boosts)[context_boosts != NO_MATCH_BOOST]
        weights = completion_index.weights[entry_indices]
        return entry_indices, np.where(
            (weights == 0) | (boosts == 0), weights + boosts, weights * boosts
        )

    def _find_matching_keys(
        self, suggest_input: SuggestInput, keys: list[str], completion_index: CompletionIndex
    ) -> tuple[Array, Scores]:
        """Returns the ordinals and boosts of matching keys. A boost of 0 keeps the weight."""
        if suggest_input.is_regex and suggest_input.text:
            pattern = RegexpPattern(
                f"({suggest_input.text}).*",
                False,
                self.regex.flags,
                self.regex.max_determinized_states,
            )
            key_ords = pattern.find_matching_terms(completion_index.keys)[0]
            return key_ords, np.zeros(len(key_ords), np.float32)
        key_ranges: list[tuple[slice, int]] = []
        for key in keys:
            if self.fuzzy:
                key_ranges += self.fuzzy.find_key_ranges(key, completion_index)
            else:
                key_ranges.append((completion_index.keys.find_prefix_range(key), 0))
        if len(key_ranges) == 1 and not self.fuzzy:
            key_ords = np.arange(key_ranges[0][0].start, key_ranges[0][0].stop)
            return key_ords, np.zeros(len(key_ords), np.float32)
        start = min((key_range.start for key_range, _ in key_ranges), default=0)
        end = max((key_range.stop for key_range, _ in key_ranges), default=0)
        boosts = np.full(end - start, NO_MATCH_BOOST, np.float32)
        for key_range, boost in key_ranges:
            range_boosts = boosts[key_range.start - start : key_range.stop - start]
            np.maximum(range_boosts, boost, out=range_boosts)
        offsets = np.flatnonzero(boosts != NO_MATCH_BOOST)
        return offsets + start, boosts[offsets]


def _rank_entries(
    index: CompletionIndex,
    doc_base: int,
    entry_indices: Array,
    scores: Scores,
    snapshot: IndexSnapshot,
) -> Iterator[_RankedEntry]:
    """Yields the live entries, in ascending order."""
    live_docs, parent_distances = snapshot.live_docs, snapshot.parent_distances
    for position in _iter_by_descending_score(scores):
        entry_index = entry_indices.item(position)
        doc, entry = doc_base + index.docs.item(entry_index), index.entries[entry_index]
        if live_docs is None or live_docs[doc]:
            while parent_distances is not None and (distance := parent_distances.item(doc)):
                doc += distance
            yield -scores[position], entry.to_term(), doc, entry


def _skip_repeated_texts(matches: Iterator[_RankedEntry]) -> Iterator[_RankedEntry]:
    seen_texts = set()
    for match in matches:
        if (text := match[-1].text) not in seen_texts:
            seen_texts.add(text)
            yield match


def _iter_by_descending_score(scores: Scores) -> Iterator[int]:
    """Yields indices by descending score, sorting lazily in batches. Ties keep their order."""
    if len(scores) <= _MAX_FULLY_SORTED:
        yield from (-scores).argsort(kind="stable").tolist()
        return
    start, end = 0, _INITIAL_BATCH_SIZE
    while start < len(scores):
        kth_index = max(len(scores) - end, 0)
        top_indices = np.flatnonzero(scores >= np.partition(scores, kth_index)[kth_index])
        yield from top_indices[(-scores[top_indices]).argsort(kind="stable")[start:end]].tolist()
        start, end = end, end * 8


def _render_option(option: _CompletionOption, hit: JsonObject) -> JsonObject:
    if not any(option.contexts):
        return {"text": option.text, **hit}
    contexts: dict[str, list[str]] = {}
    for name, value in map(
        ContextMapping.decode_context, filter(None, dict.fromkeys(option.contexts))
    ):
        contexts.setdefault(name, []).append(value)
    contexts = {
        name: sort_in_hash_map_order(values, len(values)) for name, values in contexts.items()
    }
    return {"text": option.text, **hit, "contexts": contexts}
