"""Extracts the source object of a nested doc from the `_source` of its root document."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from dismax.common.json_codec import JsonObject
from dismax.mapping.source_values import iter_source_values
from dismax.query.join.nested import BlockJoinIndex, get_nested_path
from dismax.query.searcher import IndexSearcher


def extract_objects(source: JsonObject, path: str) -> list[JsonObject]:
    if (
        "." not in path
        and type(values := source.get(path)) is list
        and set(map(type, values)) == {dict}
    ):
        return values
    return list(_iter_objects(list(iter_source_values(source, path))))


def _iter_objects(value: Any) -> Iterator[JsonObject]:
    if isinstance(value, list):
        for item in value:
            yield from _iter_objects(item)
    elif isinstance(value, dict):
        yield value


def to_relative_path(name: str, path: str | None) -> str:
    return name[len(path) + 1 :] if path else name


@dataclass(frozen=True, slots=True)
class NestedIdentity:
    """The path from a root document to a nested doc: one `(field, offset)` pair per level."""

    levels: tuple[tuple[str, int], ...] = ()

    @classmethod
    def from_doc(cls, doc: int, searcher: IndexSearcher) -> NestedIdentity:
        path = get_nested_path(searcher.snapshot, doc)
        levels: tuple[tuple[str, int], ...] = ()
        while path is not None:
            parent_path = searcher.mapping.find_nested_path(path)
            block_join = BlockJoinIndex.get_or_build(searcher.snapshot, path, parent_path)
            doc, offset = block_join.locate_child(doc)
            levels, path = ((to_relative_path(path, parent_path), offset), *levels), parent_path
        return cls(levels)

    @property
    def path(self) -> str | None:
        return ".".join(field for field, _ in self.levels) or None

    def to_json(self) -> JsonObject:
        (field, offset), *child_levels = self.levels
        child_json = (
            {"_nested": NestedIdentity(tuple(child_levels)).to_json()} if child_levels else {}
        )
        return {"field": field, "offset": offset, **child_json}

    def extract_object(self, source: JsonObject) -> JsonObject:
        """Returns this nested doc's object in the `source` of its root document."""
        for field, offset in self.levels:
            objects = extract_objects(source, field)
            source = objects[offset] if offset < len(objects) else {}
        return source

    def isolate_source(self, source: JsonObject) -> JsonObject:
        """Returns a source that contains only this nested doc's object, at its full path."""
        if not self.levels:
            return source
        source = self.extract_object(source)
        for key in reversed(self._keys):
            source = {key: source}
        return source

    def unwrap_source(self, isolated_source: JsonObject) -> JsonObject:
        """Returns the nested object inside a result of `isolate_source`."""
        for key in self._keys:
            isolated_source = isolated_source.get(key, {})
        return isolated_source

    @property
    def _keys(self) -> list[str]:
        return [key for field, _ in self.levels for key in field.split(".")]
