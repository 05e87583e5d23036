"""The persistence interface, called before a change is applied. The base class keeps nothing."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from dismax.cluster.metadata.index_metadata import IndexMetadata
from dismax.common.json_codec import JsonObject
from dismax.index.changes import Operations
from dismax.index.store.directory import Directory

# Keyed by (kind, name), such as `("pipeline", "logs")`. A value of None deletes the definition.
DefinitionRows = Mapping[tuple[str, str], JsonObject | None]


class Store:
    """Each method is atomic. On failure it rolls back and raises `StorageError`."""

    data_directory: Path | None = None

    @property
    def is_durable(self) -> bool:
        return self.data_directory is not None

    def can_commit_quickly(self) -> bool:
        """Whether a small `save_writes` is expected to be short enough for the event loop."""
        return True

    def open_directory(self, metadata: IndexMetadata, shard_id: int) -> Directory:
        return Directory()

    def save_metadata(
        self,
        put_indices: Sequence[IndexMetadata],
        dropped_indices: Sequence[IndexMetadata],
        definition_rows: DefinitionRows,
    ) -> None:
        pass

    def save_writes(
        self,
        metadata: IndexMetadata,
        previous_metadata: IndexMetadata,
        operations_by_shard: Mapping[int, Operations],
    ) -> None:
        """`metadata` is not `previous_metadata` if the writes extended the mapping."""

    def reclaim_space(self) -> None:
        """Removes flushed operations and deleted metadata from the disk."""

    def close(self) -> None:
        pass
