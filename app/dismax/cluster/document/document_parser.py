"""Parses the documents of a write batch. An invalid document does not affect the others."""

import codecs
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from operator import attrgetter

from dismax.cluster.document.write_request import WriteRequest
from dismax.common import json_codec
from dismax.common.json_codec import JsonObject
from dismax.errors import ApiError, DocumentParsingError, IllegalArgumentError
from dismax.mapping.document.batch import DocumentBatch
from dismax.mapping.mapping import Mapping
from dismax.mapping.parser.document_parser import DocumentParser
from dismax.mapping.parser.dynamic_update import MappingUpdateRequiredError, UnmappedPolicy
from dismax.mapping.types.join import find_routing_errors

_DOCUMENTS_PER_CHUNK = 500  # keeps the JSON objects in the CPU cache between passes over them


@dataclass(slots=True)
class ParsedBatch:
    """Consecutive documents that were parsed with the same mapping."""

    mapping: Mapping
    doc_count: int
    batch: DocumentBatch  # includes the documents in `errors`
    errors: dict[int, ApiError]  # by index within this batch


def parse_documents(mapping: Mapping, writes: Sequence[WriteRequest]) -> Iterator[ParsedBatch]:
    """Yields a new batch at each document that extends the mapping."""
    for _, parts in groupby(_parse_chunks(mapping, writes), attrgetter("mapping")):
        yield _concatenate_batches(list(parts))


def _parse_chunks(mapping: Mapping, writes: Sequence[WriteRequest]) -> Iterator[ParsedBatch]:
    for start in range(0, len(writes) or 1, _DOCUMENTS_PER_CHUNK):
        chunk = writes[start : start + _DOCUMENTS_PER_CHUNK]
        for parsed in _DocumentParser(mapping, chunk).parse_all():
            mapping = parsed.mapping
            yield parsed


def _concatenate_batches(parts: list[ParsedBatch]) -> ParsedBatch:
    errors: dict[int, ApiError] = {}
    doc_count = 0
    for sub_batch in parts:
        errors |= {doc_count + index: error for index, error in sub_batch.errors.items()}
        doc_count += sub_batch.doc_count
    batch = DocumentBatch.concatenate_batches([sub_batch.batch for sub_batch in parts])
    return ParsedBatch(parts[0].mapping, doc_count, batch, errors)


def _parse_source(source: bytes) -> JsonObject:
    if not source.lstrip().startswith(b"{"):
        reason = "Malformed content, must start with an object"
        raise DocumentParsingError(reason if source else "failed to parse, document is empty")
    try:
        document: JsonObject = json_codec.loads(source)
    except json_codec.TrailingContentError:
        raise IllegalArgumentError("Malformed content, found extra data after parsing") from None
    except ApiError as cause:
        error = DocumentParsingError(f"failed to parse: {cause}", cause=cause)
        error.position = cause.position
        raise error from None
    return document


class _DocumentParser:
    def __init__(self, mapping: Mapping, writes: Sequence[WriteRequest]) -> None:
        self._mapping, self._writes = mapping, writes
        self._ids = [write.id for write in writes]
        self._syntax_errors: dict[int, ApiError] = {}
        self._sources = [write.source for write in writes]
        self._documents = json_codec.try_load_objects(self._sources) or [
            self._load_source(index) for index in range(len(writes))
        ]

    def parse_all(self) -> Iterator[ParsedBatch]:
        return self._parse_range(0, len(self._writes))

    def _load_source(self, index: int) -> JsonObject:
        # Responses embed the source verbatim, so it must be plain JSON.
        source = self._sources[index].removeprefix(codecs.BOM_UTF8)
        if b"/*" in source or b"//" in source:
            source = json_codec.strip_comments(source)
        self._sources[index] = self._writes[index].source = source
        try:
            return _parse_source(source)
        except ApiError as error:
            self._syntax_errors[index] = error
            return {}

    def _parse_range(self, start: int, end: int) -> Iterator[ParsedBatch]:
        """Bisects the range until each document that needs a mapping update is alone."""
        try:
            parsed = self._parse_with(self._mapping, start, end)
        except MappingUpdateRequiredError:
            pass
        else:
            yield parsed
            return
        if end - start == 1:
            yield self._parse_with_mapping_update(start)
        else:
            yield from self._parse_range(start, middle := (start + end) // 2)
            yield from self._parse_range(middle, end)

    def _parse_with_mapping_update(self, index: int) -> ParsedBatch:
        """As in Elasticsearch, the document is parsed again with the updated mapping.

        Recovery has only that mapping, so it reproduces the second result.
        """
        write = self._writes[index]
        templates = write.options.dynamic_templates
        first_pass = DocumentParser(
            self._mapping, [write.id], [self._documents[index]], templates, sources=[write.source]
        )
        if not (errors := first_pass.errors):
            try:
                mapping = first_pass.build_updated_mapping()
            except ApiError as error:
                errors = {0: error}
            else:
                parsed = self._parse_with(mapping, index, index + 1, "ignore")
                if not (errors := parsed.errors):
                    self._mapping = mapping
                    return parsed
        return ParsedBatch(
            self._mapping,
            1,
            DocumentBatch(1),
            {0: json_codec.set_error_position(errors[0], write.source)},
        )

    def _parse_with(
        self, mapping: Mapping, start: int, end: int, on_unmapped: UnmappedPolicy = "raise"
    ) -> ParsedBatch:
        writes = self._writes[start:end]
        parsed = DocumentParser(
            mapping,
            self._ids[start:end],
            self._documents[start:end],
            on_unmapped=on_unmapped,
            sources=self._sources[start:end],
        )
        errors = find_routing_errors(
            mapping, parsed.batch, lambda i: bool(writes[i].options.routing)
        )
        errors |= parsed.errors
        if self._syntax_errors:
            failed = filter(self._syntax_errors.__contains__, range(start, end))
            errors |= {index - start: self._syntax_errors[index] for index in failed}
        for index, error in errors.items():
            json_codec.set_error_position(error, writes[index].source)
        return ParsedBatch(mapping, end - start, parsed.batch, errors)
