"""A shard's segment files on disk, and its commit point in SQLite."""

import secrets
import sqlite3
import zlib
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

import numpy as np
import orjson

from dismax.cluster.metadata.index_metadata import IndexMetadata
from dismax.common.json_codec import JsonObject
from dismax.index.arrays import Docs
from dismax.index.store.directory import (
    EMPTY_COMMIT_POINT,
    ArrayFile,
    CommitPoint,
    Directory,
    FileEntry,
    StorageError,
)
from dismax.storage.files import sync_directory
from dismax.storage.segment_file import SegmentFile, write_segment_file

RunTransaction = Callable[[Callable[[sqlite3.Connection], None]], None]
_FAST_COMPRESSION = 1


class FsDirectory(Directory):
    """Used under its shard's lock."""

    def __init__(
        self,
        path: Path,
        metadata: IndexMetadata,
        shard_id: int,
        run_transaction: RunTransaction,
        paths_being_written: set[Path],  # shared by all shards
    ) -> None:
        self._paths_being_written = paths_being_written
        self._path = path
        self._index_name = metadata.name
        self._shard_key = metadata.uuid, shard_id
        self._run_transaction = run_transaction
        self._committed_deletions: dict[str, Docs] = {}  # by file name
        self._file_names: set[str] = set()

    def read_commit_point(
        self, row: tuple[int, bytes] | None, segment_rows: Iterable[tuple[str, bytes]]
    ) -> CommitPoint:
        """Opens the files. Raises `CorruptIndexError` or `zlib.error` if that fails."""
        if row is None:
            return EMPTY_COMMIT_POINT
        self._committed_deletions = {
            file_name: np.frombuffer(zlib.decompress(deleted_docs), "<i4")
            for file_name, deleted_docs in segment_rows
        }
        self._file_names = set(self._committed_deletions)
        files: dict[ArrayFile, Docs] = {
            SegmentFile(self._path / file_name, self._index_name): deleted_docs
            for file_name, deleted_docs in self._committed_deletions.items()
        }
        return CommitPoint(row[0], files, orjson.loads(zlib.decompress(row[1])))

    def write_file(self, entries: Iterable[FileEntry], attributes: JsonObject) -> SegmentFile:
        path = self._path / f"{secrets.token_hex(12)}.seg"
        self._paths_being_written.add(path)
        try:
            write_segment_file(path, entries, attributes)
            self._file_names.add(path.name)
            sync_directory(self._path)
        except OSError as error:
            raise StorageError(
                f"failed to write a segment of index [{self._index_name}]: {error.strerror}"
            ) from None
        finally:
            self._paths_being_written.remove(path)
        return SegmentFile(path, self._index_name)

    def commit(self, commit_point: CommitPoint) -> None:
        deletions = {file.name: docs for file, docs in commit_point.deleted_docs_by_file.items()}
        shard_key, uuid = self._shard_key, self._shard_key[:1]
        changed_rows = [
            (file_name, *shard_key, zlib.compress(docs.astype("<i4").data, _FAST_COMPRESSION))
            for file_name, docs in deletions.items()
            if docs is not self._committed_deletions.get(file_name)
        ]
        tombstones = zlib.compress(orjson.dumps(commit_point.tombstone_versions), _FAST_COMPRESSION)
        is_index_deleted = False

        def write_rows(connection: sqlite3.Connection) -> None:
            nonlocal is_index_deleted
            execute = connection.execute
            if is_index_deleted := not execute(
                "SELECT 1 FROM indices WHERE uuid = ?", uuid
            ).fetchone():
                return
            replaced_files = zip(self._committed_deletions.keys() - deletions.keys())
            connection.executemany("DELETE FROM segments WHERE file_name = ?", replaced_files)
            connection.executemany("REPLACE INTO segments VALUES (?, ?, ?, ?)", changed_rows)
            key = *shard_key, commit_point.seq_no
            execute("REPLACE INTO commit_points VALUES (?, ?, ?, ?)", (*key, tombstones))
            execute(
                "DELETE FROM operations WHERE (uuid, shard_id) = (?, ?) AND last_seq_no <= ?", key
            )
            execute(
                "DELETE FROM earlier_mappings WHERE uuid = :uuid AND end_id < "
                "coalesce((SELECT min(id) FROM operations WHERE uuid = :uuid), 9e18)",
                {"uuid": uuid[0]},
            )

        self._run_transaction(write_rows)
        self._committed_deletions = {} if is_index_deleted else deletions

    def delete_uncommitted_files(self) -> None:
        delete_files(self._path, self._file_names - self._committed_deletions.keys())
        self._file_names = set(self._committed_deletions)


def delete_files(directory: Path, file_names: Iterable[str]) -> None:
    """An open snapshot keeps reading a deleted file. The next start deletes what remains."""
    for file_name in file_names:
        with suppress(OSError):  # Windows does not delete a mapped file
            (directory / file_name).unlink()
