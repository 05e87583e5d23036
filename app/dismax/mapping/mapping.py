"""An index's mapping: its mapper tree, with the analyzers and similarities of its settings."""

from collections import Counter
from collections.abc import Iterable
from functools import cache, cached_property
from hashlib import blake2b
from itertools import chain
from typing import Any

from dismax.analysis.registry import AnalysisRegistry
from dismax.common import json_codec, patterns
from dismax.common.json_codec import JsonObject
from dismax.common.setting_definitions import index_settings
from dismax.common.settings import Settings
from dismax.common.stored_input import is_stored_input, raise_unless_stored, reading_stored_input
from dismax.errors import ApiError, IllegalArgumentError, MapperError, MapperParsingError
from dismax.mapping.document.batch import DOC_COUNT, IGNORED, NESTED_PATH, ROUTING
from dismax.mapping.field_parser import parse_field
from dismax.mapping.field_type import MAX_PATH_DOTS, FieldType, Mapper
from dismax.mapping.object_mapper import ObjectMapper
from dismax.mapping.root_mapper import RootObjectMapper
from dismax.mapping.runtime import parse_runtime_fields
from dismax.mapping.similarity import Similarity, parse_similarities
from dismax.mapping.types.alias import AliasFieldType

METADATA_FIELDS = frozenset(
    {"_id", "_index", "_source", "_version", "_seq_no", "_primary_term", "_field_names", "_tier"}
    | {"_index_mode", "_ignored_source", "_data_stream_timestamp"}
    | {DOC_COUNT, IGNORED, NESTED_PATH, ROUTING}
)

_VECTOR_TYPES = ("dense_vector", "sparse_vector")


class Mapping:
    """Immutable; an update returns a new instance."""

    def __init__(
        self,
        settings: Settings,
        root: RootObjectMapper | None = None,
        analysis_registry: AnalysisRegistry | None = None,
    ) -> None:
        self.settings = settings
        self.root = root or RootObjectMapper.from_json("", {})
        self.analysis_registry = analysis_registry or AnalysisRegistry(settings)
        self.similarities = parse_similarities(settings)
        self._mappers = mappers = list(self.root.iter_mappers())[1:]
        # Concrete fields only: excludes aliases and runtime fields.
        self.fields = {p.name: p for p in mappers if isinstance(p, FieldType)}
        self.aliases = {p.name: p for p in mappers if isinstance(p, AliasFieldType)}
        for name in self.aliases:
            del self.fields[name]
        self.objects = {p.name: p for p in mappers if isinstance(p, ObjectMapper)}
        self.nested_paths = [
            path for path, mapper in self.objects.items() if mapper.type == "nested"
        ]
        self.vector_names = [n for n, mapper in self.fields.items() if mapper.type in _VECTOR_TYPES]
        self.post_parse_fields = [
            mapper for mapper in self.fields.values() if mapper.requires_post_parse
        ]
        self.runtime = {name: mapper for name, mapper in self.root.runtime.items() if mapper}
        self.runtime_fields = {
            field.name: field
            for name, mapper in self.runtime.items()
            for field in mapper.to_field_types(name)
        }
        targets = self.fields | self.metadata_fields if self.aliases else {}
        alias_targets = {
            n: targets[mapper.path] for n, mapper in self.aliases.items() if mapper.path in targets
        }
        self._fields_by_name = (
            _build_passthrough_aliases(mappers) | self.fields | alias_targets | self.runtime_fields
        )

    def merge_with(self, update: JsonObject) -> Mapping:
        try:
            parsed = RootObjectMapper.from_json("", update, self.root)
            if _count_object_levels(update) > self.max_depth:
                reason = f"Limit of mapping depth [{self.max_depth}] has been exceeded"
                raise_unless_stored(MapperParsingError(reason))
            self._validate_definitions(parsed)
        except ApiError as error:
            raise MapperParsingError(f"Failed to parse mapping: {error}", cause=error) from None
        return self.with_root(self.root.merge_with(parsed))

    def with_root(self, root: RootObjectMapper) -> Mapping:
        """Returns the validated mapping of `root`, which is an update of this mapping's root."""
        mapping = Mapping(self.settings, root, self.analysis_registry)
        if not is_stored_input():
            mapping._validate_new_mappers(self)
        for field in (mapping.fields | mapping.aliases).values():
            field.validate_references(mapping)
        if not is_stored_input():
            mapping.check_limits()
        return mapping

    def with_runtime_mappings(self, section: JsonObject) -> Mapping:
        """Returns a copy with a request's `runtime_mappings`, exempt from mapping limits."""
        runtime = self.root.runtime | parse_runtime_fields(section)
        root = self.root.model_copy(update={"runtime": runtime})
        mapping = Mapping(self.settings, root, self.analysis_registry)
        for field in mapping.runtime_fields.values():
            field.validate_parameters(mapping)
        return mapping

    @reading_stored_input()
    def with_mappers_of(self, source: Mapping) -> Mapping:
        """Returns the mappers of `source` under this mapping's settings and analyzers."""
        empty_mapping = Mapping(self.settings, None, self.analysis_registry)
        return empty_mapping.merge_with(source.to_json())

    def _validate_definitions(self, root: RootObjectMapper) -> None:
        for mapper in root.iter_mappers():
            if isinstance(mapper, FieldType):
                mapper.validate_parameters(self)
        for name, runtime_field in root.runtime.items():
            if runtime_field:
                runtime_field.validate_parameters(name, self)
        for template in root.dynamic_templates or ():
            template.validate_content(self)

    def _validate_new_mappers(self, previous: Mapping) -> None:
        """Applies the rules between mappers to those whose names `previous` does not have."""
        name_counts = Counter(mapper.name for mapper in self._mappers)
        previous_counts = Counter(mapper.name for mapper in previous._mappers)
        for mapper in self._mappers:
            name = mapper.name
            if name_counts[name] == previous_counts[name]:
                continue
            if name_counts[name] > 1 or name in METADATA_FIELDS:
                raise MapperParsingError(f"Field [{name}] is defined more than once")
            if isinstance(mapper, ObjectMapper):
                self._check_unique_priority(mapper)
            elif getattr(mapper, "time_series_dimension", False) and self.find_nested_path(name):
                raise IllegalArgumentError(
                    f"time_series_dimension can't be configured in nested field [{name}]"
                )
        for name in self.runtime_fields.keys() & self.fields.keys():
            is_new = name not in previous.runtime_fields or name not in previous.fields
            for parameter in ("time_series_dimension", "time_series_metric"):
                if is_new and getattr(self.fields[name], parameter, None):
                    raise MapperParsingError(f"Field [{name}] attempted to shadow a {parameter}")

    def _check_unique_priority(self, mapper: ObjectMapper) -> None:
        for other in self.objects.values() if mapper.type == "passthrough" else ():
            if other is not mapper and other.passthrough_priority == mapper.priority:
                raise MapperError(
                    f"Pass-through object [{mapper.name}] has a conflicting param "
                    f"[priority={mapper.priority}] with object [{other.name}]"
                )

    def to_json(self) -> JsonObject:
        return self.root.to_json(self)

    def get_field(self, name: str) -> FieldType | None:
        """Resolves `name` as a query, sort or aggregation does, including aliases."""
        return (
            self._fields_by_name.get(name)
            or self.metadata_fields.get(name)
            or self._find_child_field(name)
        )

    def _find_child_field(self, name: str) -> FieldType | None:
        segments = name.split(".", MAX_PATH_DOTS)
        for depth in range(1, len(segments)):
            if parent := self._fields_by_name.get(".".join(segments[:depth])):
                return parent.get_child_field(".".join(segments[depth:]))
        return None

    def find_field_names(self, pattern: str) -> list[str]:
        """Returns the field names that match `pattern`. Wildcards exclude metadata fields."""
        if "*" not in pattern:
            return [pattern] if self.get_field(pattern) else []
        return [
            name
            for name, field in self._fields_by_name.items()
            if patterns.matches_pattern(pattern, name) and not field.is_hidden
        ]

    def find_fields(self, pattern: str) -> list[FieldType]:
        return [field for field in map(self.get_field, self.find_field_names(pattern)) if field]

    def get_key(self, name: str) -> str:
        """Returns the key of the field `name` in its parent, which may itself contain dots."""
        parent_name = name
        while parent_name := parent_name.rpartition(".")[0]:
            if parent_name in self.objects or self.multi_field_parents.get(name) == parent_name:
                return name[len(parent_name) + 1 :]
        return name

    def get_similarity(self, field_name: str) -> Similarity:
        similarity_name: Any = getattr(self.fields.get(field_name), "similarity", None)
        return self.similarities[similarity_name or "default"]

    def find_nested_path(self, name: str) -> str | None:
        """Returns the path of the innermost nested object that contains the field `name`."""
        while self.nested_paths and (name := name.rpartition(".")[0]):
            if name in self.nested_paths:
                return name
        return None

    @cached_property
    def signature(self) -> bytes:
        """Equal for indices with equal mappings and settings, which read a query alike."""
        identity = index_settings.UUID, index_settings.PROVIDED_NAME, index_settings.CREATION_DATE
        settings = self.settings.with_changes({setting.key: None for setting in identity})
        return blake2b(json_codec.dumps([self.to_json(), settings.to_json()])).digest()

    @cached_property
    def multi_field_parents(self) -> dict[str, str]:
        """Maps the name of each multi-field to the name of its parent field."""
        return {
            multi_field.name: name
            for name, field in self.fields.items()
            for multi_field in field.all_multi_fields
        }

    @cached_property
    def is_coerce_enabled(self) -> bool:
        return self.settings.get_value(index_settings.MAPPING_COERCE)

    @cached_property
    def excludes_source_vectors(self) -> bool:
        return self.settings.get_value(index_settings.EXCLUDE_SOURCE_VECTORS)

    @property
    def total_fields_limit(self) -> int:
        return self.settings.get_value(index_settings.TOTAL_FIELDS_LIMIT)

    @property
    def max_depth(self) -> int:
        return self.settings.get_value(index_settings.MAPPING_DEPTH_LIMIT)

    @cached_property
    def total_field_count(self) -> int:
        return count_mappers(self._mappers) + len(self.runtime)

    def check_object_depth(self, path: str) -> None:
        if path.count(".") + 2 > (max_depth := self.max_depth):
            raise IllegalArgumentError(
                f"Limit of mapping depth [{max_depth}] has been exceeded "
                f"due to object field [{path}]"
            )

    def check_limits(self) -> None:
        if self.total_field_count > self.total_fields_limit:
            raise IllegalArgumentError(
                f"Limit of total fields [{self.total_fields_limit}] has been exceeded"
            )
        for path in self.objects:
            self.check_object_depth(path)
        max_nested_fields = self.settings.get_value(index_settings.NESTED_FIELDS_LIMIT)
        if len(self.nested_paths) > max_nested_fields:
            raise IllegalArgumentError(
                f"Limit of nested fields [{max_nested_fields}] has been exceeded"
            )
        max_length = self.settings.get_value(index_settings.FIELD_NAME_LENGTH_LIMIT)
        for path in chain(self.fields, self.objects, sorted(METADATA_FIELDS)):
            if len(name := path.rpartition(".")[2]) > max_length:
                raise IllegalArgumentError(
                    f"Field name [{name}] is longer than the limit of [{max_length}] characters"
                )

    @property
    def metadata_fields(self) -> dict[str, FieldType]:
        return _build_metadata_fields()


def _count_object_levels(definition: JsonObject) -> int:
    """Returns how deeply the valid `definition` nests objects, without dotted names."""
    children = filter(None, (definition.get("properties") or {}).values())
    return max(
        (
            _count_object_levels(child) + (child.get("type") in (None, "object"))
            for child in children
        ),
        default=0,
    )


def count_mappers(mappers: Iterable[Mapper]) -> int:
    """Counts the `mappers` that `index.mapping.total_fields.limit` applies to."""
    return sum(not (isinstance(mapper, FieldType) and mapper.is_hidden) for mapper in mappers)


@cache
def _build_metadata_fields() -> dict[str, FieldType]:
    types = {"_id": "_id", "_index": "_index", ROUTING: "keyword", IGNORED: "keyword"}
    types[DOC_COUNT] = "_doc_count"
    return {name: parse_field(name, {"type": type_name}) for name, type_name in types.items()}


def _build_passthrough_aliases(mappers: list[Mapper]) -> dict[str, FieldType]:
    """Maps root-level aliases to pass-through subfields. The highest priority wins a conflict."""
    parents = [mapper for mapper in mappers if mapper.passthrough_priority is not None]
    return {
        field.name.removeprefix(f"{parent.name}."): field
        for parent in sorted(parents, key=lambda parent: parent.passthrough_priority or 0)
        for field in parent.iter_mappers()
        if isinstance(field, FieldType) and field is not parent
    }
