"""A chain of character filters, a tokenizer and token filters."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, takewhile

import numpy as np

from dismax.analysis.components import (
    CharFilter,
    StackingFilter,
    TermFilter,
    TokenFilter,
    Tokenizer,
)
from dismax.analysis.segmentation.text_buffer import TokenSpans
from dismax.analysis.tokens import (
    Token,
    TokenBatch,
    TokenStream,
    build_utf16_offset_converter,
    compute_max_safe_length,
)
from dismax.common.cancellation import check_cancelled
from dismax.errors import ApiError, IllegalArgumentError, MapperError

_TERMS_PER_STREAM = 2000
_MAX_CACHED_CHARACTERS = 200_000  # of the input terms in a `_TermCache`: about 4 MB of memory


class _TermCache:
    """The results of a chain of term filters. Highlighting analyzes the same words repeatedly."""

    def __init__(self, filters: Sequence[TermFilter]) -> None:
        self._filters = filters
        self._results: dict[str, str | None] = {}
        self._character_count = 0

    def map_terms(self, terms: list[str]) -> list[str | None]:
        results = self._results
        if new_terms := list(set(terms).difference(results)):
            outputs = dict(zip(new_terms, new_terms, strict=True))
            for token_filter in self._filters:
                mapped = zip(outputs, token_filter.map_terms(list(outputs.values())), strict=True)
                outputs = {term: output for term, output in mapped if output is not None}
            results.update(dict.fromkeys(new_terms) | outputs)
            self._character_count += sum(map(len, new_terms))
            if self._character_count > _MAX_CACHED_CHARACTERS:
                self._results, self._character_count = {}, 0
        return list(map(results.__getitem__, terms))


@dataclass(frozen=True, eq=False)
class Analyzer:
    tokenizer: Tokenizer
    filters: Sequence[TokenFilter] = ()
    char_filters: Sequence[CharFilter] = ()
    position_increment_gap: int = 100
    offset_gap: int = 1
    name: str = ""
    is_custom: bool = False  # `_analyze` reports its components by name

    def analyze_text(self, text: str) -> TokenStream:
        check_cancelled()
        offset_correctors, end_offset = [], len(text)
        for char_filter in self.char_filters:
            text, correct_offset = char_filter.filter_text(text)
            offset_correctors.append(correct_offset)
        stream = self.tokenizer.create_stream(text)
        for correct_offset in reversed(offset_correctors):
            stream.end_offset = end_offset
            for token in stream.tokens:
                token.start, token.end = correct_offset(token.start), correct_offset(token.end)
        for token_filter in self.filters:
            stream = token_filter.filter_stream(stream)
        return stream

    def analyze_values(self, texts: Sequence[str], in_utf16: bool = False) -> list[Token]:
        """Returns the tokens of a multi-valued field, with gaps between the values."""
        tokens: list[Token] = []
        position = offset = 0
        for text in texts:
            stream = self.analyze_text(text)
            convert_offset = build_utf16_offset_converter(text) if in_utf16 else int
            for token in stream.tokens if position or offset or convert_offset is not int else ():
                token.start = offset + convert_offset(token.start)
                token.end = offset + convert_offset(token.end)
                token.position += position
            tokens += stream.tokens
            position += stream.position_count + self.position_increment_gap
            # Highlighters need the offsets of the whole text, even if `limit` did not read it all.
            offset += convert_offset(stream.end_offset if in_utf16 else len(text)) + self.offset_gap
        return tokens

    def find_streams(
        self, texts: Sequence[str], term_predicate: Callable[[str], bool]
    ) -> list[TokenStream]:
        """Returns the stream of each text, with only the tokens that satisfy `term_predicate`.

        Token types and end offsets of streams may be unset.
        """
        if not self.has_only_term_filters:
            streams = list(map(self.analyze_text, texts))
            for stream in streams:
                stream.tokens = [token for token in stream.tokens if term_predicate(token.term)]
            return streams
        if (spans := self.tokenizer.find_token_spans(texts)) is None:
            return self._find_streams_of_tokens(texts, term_predicate)
        batch = spans.to_batch()
        batch = batch.with_terms(
            [
                None if term is None or not term_predicate(term) else term
                for term in self._term_cache.map_terms(batch.terms)
            ]
        )
        first_spans = batch.position_counts.cumsum() - batch.position_counts
        span_indices = first_spans[batch.text_indices] + batch.positions
        text_starts = spans.buffer.text_starts[batch.text_indices]
        tokens = map(
            Token,
            map(batch.terms.__getitem__, batch.term_ids.tolist()),
            (spans.starts[span_indices] - text_starts).tolist(),
            (spans.ends[span_indices] - text_starts).tolist(),
            batch.positions.tolist(),
            strict=True,
        )
        token_counts = np.bincount(batch.text_indices, minlength=len(texts)).tolist()
        return [
            TokenStream(list(islice(tokens, token_count)), position_count)
            for token_count, position_count in zip(
                token_counts, batch.position_counts.tolist(), strict=True
            )
        ]

    @cached_property
    def _term_cache(self) -> _TermCache:
        return _TermCache([item for item in self.filters if isinstance(item, TermFilter)])

    @cached_property
    def has_only_term_filters(self) -> bool:
        return not self.char_filters and all(isinstance(item, TermFilter) for item in self.filters)

    def _find_streams_of_tokens(
        self, texts: Sequence[str], term_predicate: Callable[[str], bool]
    ) -> list[TokenStream]:
        """Filters and tests each distinct term once."""
        streams = []
        for text in texts:
            check_cancelled()
            streams.append(self.tokenizer.create_stream(text))
        inputs = list({token.term for stream in streams for token in stream.tokens})
        accepted_terms = {
            term: output
            for term, output in zip(inputs, self._term_cache.map_terms(inputs), strict=True)
            if output is not None and term_predicate(output)
        }
        for stream in streams:
            stream.tokens = [token for token in stream.tokens if token.term in accepted_terms]
            for token in stream.tokens:
                token.term = accepted_terms[token.term]
        return streams

    def analyze_batch(self, texts: Sequence[str]) -> TokenBatch:
        """Equivalent to `analyze_text` on each text, and much faster with context-free filters.

        The caller must exclude the texts that `iter_errors` reports. A text that still fails, such
        as by a regex timeout under load, yields no tokens, because building a segment must not
        fail.
        """
        try:
            batch = self._try_analyze_vectorized(texts)
        except ApiError:
            batch = None
        return batch or TokenBatch.from_streams(map(self._analyze_or_empty, texts))

    def iter_errors(self, texts: Sequence[str]) -> Iterator[tuple[int, ApiError]]:
        """Yields (index, error) for the `texts` that exceed the regex timeout or output limit."""
        components = (*self.char_filters, self.tokenizer, *self.filters)
        expansion_factor = math.prod(float(component.expansion_factor) for component in components)
        max_safe_length = compute_max_safe_length(max(expansion_factor, 1))
        for index, text in enumerate(texts if expansion_factor > 1 else ()):
            if len(text) >= max_safe_length:
                try:
                    self.analyze_text(text)
                except ApiError as error:
                    yield index, error

    def normalize_term(self, text: str) -> str:
        """Treats `text` as one term and applies only the normalizing filters."""
        text = self._apply_char_filters(
            text, [char_filter for char_filter in self.char_filters if char_filter.is_normalizing]
        )
        stream = TokenStream([Token(text, 0, len(text), 0)], 1)
        for token_filter in self.filters:
            if token_filter.is_normalizing:
                stream = token_filter.filter_stream(stream)
        return stream.tokens[0].term

    def validate_as_normalizer(self, subject: str) -> None:
        for kind, components in (("char filter", self.char_filters), ("filter", self.filters)):
            for component in components:
                if not component.is_normalizing:
                    raise IllegalArgumentError(f"{subject} may not use {kind} [{component.name}]")

    def validate_for_indexing(self) -> None:
        if names := self.updateable_filter_names:
            raise MapperError(
                f"analyzer [{self.name}] contains filters [{', '.join(names)}] "
                "that are not allowed to run in index time mode."
            )

    @property
    def updateable_filter_names(self) -> list[str]:
        return [token_filter.name for token_filter in self.filters if token_filter.is_updateable]

    @cached_property
    def disables_graph(self) -> bool:
        return any(token_filter.disables_graph for token_filter in self.filters)

    @property
    def has_payloads(self) -> bool:
        return any(token_filter.has_payloads for token_filter in self.filters)

    def _try_analyze_vectorized(self, texts: Sequence[str]) -> TokenBatch | None:
        context_free_filters = list(
            takewhile(lambda token_filter: token_filter.is_context_free, self.filters)
        )
        remaining_filters = self.filters[len(context_free_filters) :]
        marks_keywords = any(
            candidate.is_keyword_aware and not isinstance(candidate, TermFilter)
            for candidate in self.filters
        )
        if remaining_filters and (
            marks_keywords
            or not all(token_filter.supports_batches for token_filter in remaining_filters)
        ):
            return None
        if self.char_filters:
            texts = [self._apply_char_filters(text, self.char_filters) for text in texts]
        if spans := self.tokenizer.find_token_spans(texts):
            batch = _filter_spans(spans, context_free_filters)
        else:
            batch = _apply_context_free_filters(
                self.tokenizer.tokenize_batch(texts), context_free_filters
            )
        for token_filter in remaining_filters:
            filtered_batch = (
                _apply_context_free_filters(batch, [token_filter])
                if token_filter.is_context_free
                else token_filter.filter_batch(batch)
            )
            if filtered_batch is None:
                return None
            batch = filtered_batch
        return batch

    def _analyze_or_empty(self, text: str) -> TokenStream:
        try:
            return self.analyze_text(text)
        except ApiError:
            return TokenStream([], 0)

    @staticmethod
    def _apply_char_filters(text: str, char_filters: Sequence[CharFilter]) -> str:
        for char_filter in char_filters:
            text = char_filter.replace_text(text)
        return text


def _filter_spans(spans: TokenSpans, filters: Sequence[TokenFilter]) -> TokenBatch:
    if filters and isinstance(first := filters[0], TermFilter) and first.is_character_mapping:
        # Mapping the alphabet first leaves fewer distinct terms, and creates each string once.
        return _apply_context_free_filters(
            spans.to_batch(lambda text: first.map_terms([text])[0] or ""), filters[1:]
        )
    return _apply_context_free_filters(spans.to_batch(), filters)


def _apply_context_free_filters(batch: TokenBatch, filters: Sequence[TokenFilter]) -> TokenBatch:
    for index, token_filter in enumerate(filters):
        if isinstance(token_filter, TermFilter):
            batch = batch.with_terms(token_filter.map_terms(batch.terms))
        elif isinstance(token_filter, StackingFilter) and all(
            later_filter.supports_batches for later_filter in filters[index:]
        ):
            batch = batch.expand_terms(
                [tuple(token_filter.expand_term(term)) for term in batch.terms]
            )
        else:
            return batch.expand_terms(_compute_expansions(batch.terms, filters[index:]))
    return batch


def _compute_expansions(terms: list[str], filters: Sequence[TokenFilter]) -> list[list[str]]:
    """Returns the output terms of `filters` for each of `terms`.

    Each input token's position is its index in `terms`, which identifies the origin of each output.
    """
    expansions: list[list[str]] = [[] for _ in terms]
    for chunk_start in range(0, len(terms), _TERMS_PER_STREAM):
        chunk = enumerate(terms[chunk_start : chunk_start + _TERMS_PER_STREAM], chunk_start)
        stream = TokenStream(
            [Token(term, 0, len(term), term_id) for term_id, term in chunk], len(terms)
        )
        for token_filter in filters:
            stream = token_filter.filter_stream(stream)
        for token in stream.tokens:
            expansions[token.position].append(token.term)
    return expansions
