"""Commits each change to SQLite in one transaction, before the cluster applies it in memory."""

import shutil
import sqlite3
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from zlib import crc32

from dismax.cluster.metadata.index_metadata import IndexMetadata
from dismax.cluster.store import DefinitionRows, Store
from dismax.common import json_codec
from dismax.common.monotonic import get_monotonic_time
from dismax.index.changes import Operations
from dismax.index.store.directory import StorageError
from dismax.storage.disk_reserve import DiskReserve
from dismax.storage.fs_directory import FsDirectory, delete_files
from dismax.storage.operation_log import encode_operations
from dismax.storage.schema import DATABASE_NAME, SEGMENTS_DIRECTORY_NAME

_MIN_FREE_BYTES = 256 << 10
_MAX_QUICK_COMMIT_SECONDS = 0.003
_MAX_IDLE_WAL_BYTES = 64 << 20
_INDEX_TABLES = ("indices", "commit_points", "segments", "operations", "earlier_mappings")


class SqliteStore(Store):
    """All threads share one connection."""

    data_directory: Path

    def __init__(self, database_path: Path, release_directory: Callable[[], None]) -> None:
        self.data_directory = database_path.parent
        self._segments_directory = self.data_directory / SEGMENTS_DIRECTORY_NAME
        self._release_directory = release_directory
        self._lock = threading.Lock()
        self._reserve = DiskReserve(self.data_directory)
        self._has_free_pages = True
        self._paths_being_written: set[Path] = set()
        self._commit_seconds = _MAX_QUICK_COMMIT_SECONDS  # a decaying maximum, for `save_writes`
        self._connection = connection = sqlite3.connect(database_path, check_same_thread=False)
        connection.execute("PRAGMA fullfsync = ON")  # on macOS, fsync stops at the drive's cache
        connection.execute("PRAGMA secure_delete = FAST")
        connection.execute("PRAGMA cache_spill = OFF")  # a vacuum would log the pages that it frees
        connection.execute("PRAGMA synchronous = FULL")
        connection.execute(f"PRAGMA journal_size_limit = {_MAX_IDLE_WAL_BYTES}")
        (self._last_operation_id,) = connection.execute(
            "SELECT coalesce(max(id), 0) FROM "
            "(SELECT id FROM operations UNION ALL SELECT end_id FROM earlier_mappings)"
        ).fetchone()

    def can_commit_quickly(self) -> bool:
        """A commit waits for another commit, and may wait for the sync of a segment file."""
        is_busy = self._lock.locked() or self._paths_being_written
        return self._commit_seconds < _MAX_QUICK_COMMIT_SECONDS and not is_busy

    def open_directory(self, metadata: IndexMetadata, shard_id: int) -> FsDirectory:
        return FsDirectory(
            self._segments_directory,
            metadata,
            shard_id,
            self._commit_shard,
            self._paths_being_written,
        )

    def save_metadata(
        self,
        put_indices: Sequence[IndexMetadata],
        dropped_indices: Sequence[IndexMetadata],
        definition_rows: DefinitionRows,
    ) -> None:
        dropped_files: list[str] = []

        def write_rows(connection: sqlite3.Connection) -> None:
            for uuid in ([metadata.uuid] for metadata in dropped_indices):
                rows = connection.execute("SELECT file_name FROM segments WHERE uuid = ?", uuid)
                dropped_files.extend(file_name for (file_name,) in rows)
                for table in _INDEX_TABLES:
                    connection.execute(f"DELETE FROM {table} WHERE uuid = ?", uuid)
            for metadata in put_indices:
                _put_index_metadata(connection, metadata)
            for key, definition in definition_rows.items():
                if definition is None:
                    connection.execute("DELETE FROM definitions WHERE (kind, name) = (?, ?)", key)
                else:
                    row = *key, json_codec.dumps(definition)
                    connection.execute("REPLACE INTO definitions VALUES (?, ?, ?)", row)

        has_deletions = bool(dropped_indices) or None in definition_rows.values()
        self._run_transaction(write_rows, reserve_share=1 if has_deletions else 0)
        if has_deletions:
            delete_files(self._segments_directory, dropped_files)
            self._has_free_pages = True
            self.reclaim_space()

    def save_writes(
        self,
        metadata: IndexMetadata,
        previous_metadata: IndexMetadata,
        operations_by_shard: Mapping[int, Operations],
    ) -> None:
        rows = [
            (metadata.uuid, shard_id, operations.last_seq_no, encode_operations(operations))
            for shard_id, operations in operations_by_shard.items()
        ]

        def write_rows(connection: sqlite3.Connection) -> None:
            if metadata is not previous_metadata:
                mapping = json_codec.dumps(previous_metadata.mapping.to_json())
                row = self._allocate_operation_id(), metadata.uuid, mapping
                connection.execute("INSERT INTO earlier_mappings VALUES (?, ?, ?)", row)
                _put_index_metadata(connection, metadata)
            for *key, data in rows:
                values = self._allocate_operation_id(), *key, crc32(data), data
                connection.execute("INSERT INTO operations VALUES (?, ?, ?, ?, ?, ?)", values)

        has_documents = any(len(batch.documents) for batch in operations_by_shard.values())
        if has_documents:
            self._require_free_space(sum(len(row[-1]) for row in rows))
        start_time = get_monotonic_time()
        # Deleting documents leaves half of the reserve for deleting an index.
        self._run_transaction(write_rows, reserve_share=0 if has_documents else 0.5)
        self._commit_seconds = max(get_monotonic_time() - start_time, self._commit_seconds / 2)

    def reclaim_space(self) -> None:
        with self._lock, suppress(sqlite3.OperationalError):
            if self._has_free_pages:
                self._connection.executescript(
                    "PRAGMA busy_timeout = 0; PRAGMA incremental_vacuum; "
                    "PRAGMA wal_checkpoint(TRUNCATE);"
                )
                self._has_free_pages = False

    def close(self) -> None:
        self.reclaim_space()
        with self._lock:
            self._connection.close()
        self._release_directory()

    def _allocate_operation_id(self) -> int:
        self._last_operation_id += 1
        return int(self._last_operation_id)

    def _commit_shard(self, write_rows: Callable[[sqlite3.Connection], None]) -> None:
        self._run_transaction(write_rows)
        self._has_free_pages = True

    def _run_transaction(
        self, write_rows: Callable[[sqlite3.Connection], None], reserve_share: float = 0
    ) -> None:
        """On a full disk, the transaction may use up to `reserve_share` of the reserve."""

        def try_transaction() -> bool:
            with suppress(sqlite3.OperationalError), self._connection:
                write_rows(self._connection)
                self._connection.commit()
                return True
            return False

        with self._lock:
            try:
                if not reserve_share:
                    self._reserve.allocate_file()
                elif try_transaction() or (self._truncate_wal() and try_transaction()):
                    return
                else:
                    self._reserve.release_share(reserve_share)
                with self._connection:
                    write_rows(self._connection)
            except (OSError, sqlite3.OperationalError, sqlite3.ProgrammingError) as error:
                reason = f"failed to commit to [{DATABASE_NAME}], and rolled back: {error}"
                raise StorageError(reason) from None

    def _require_free_space(self, byte_count: int) -> None:
        """A WAL that cannot be checkpointed is never reused, which would block deletions too."""

        def has_room(wal_bytes: int) -> bool:
            return shutil.disk_usage(self.data_directory).free > wal_bytes + 2 * byte_count

        if not has_room(_MAX_IDLE_WAL_BYTES):
            with self._lock:
                if not (self._truncate_wal() and has_room(_MIN_FREE_BYTES)):
                    raise StorageError("the disk of the data directory is full")

    def _truncate_wal(self) -> bool:
        with suppress(sqlite3.OperationalError):
            self._connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")
            return True
        return False


def _put_index_metadata(connection: sqlite3.Connection, metadata: IndexMetadata) -> None:
    connection.execute(
        "INSERT INTO indices VALUES (?, ?) ON CONFLICT DO UPDATE SET metadata = excluded.metadata",
        (metadata.uuid, json_codec.dumps(metadata.to_json())),
    )
