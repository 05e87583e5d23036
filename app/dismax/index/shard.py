"""One shard: buffers writes, serves realtime gets, flushes segments and publishes snapshots.

A refresh of a few writes only records the last sequence number visible to searches. Their segment
is built lazily by the next search, so consecutive refreshes share one segment build.
"""

import logging
import threading
from collections.abc import Iterator, Sequence
from contextlib import suppress
from contextvars import Context
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

from dismax.common.allocator import release_freed_memory
from dismax.common.cancellation import InterruptibleLock, disable_interruption, require_executor
from dismax.common.memory_budget import MEMORY_BUDGET, CircuitBreakingError
from dismax.common.monotonic import get_monotonic_time
from dismax.index import merge_policy
from dismax.index.changes import ShardChanges
from dismax.index.segment import Segment, find_live_docs
from dismax.index.segment_set import SegmentSet
from dismax.index.shard_counters import ShardCounters
from dismax.index.snapshot import IndexSnapshot
from dismax.index.store.directory import (
    EMPTY_COMMIT_POINT,
    CommitPoint,
    CorruptIndexError,
    Directory,
    StorageError,
)
from dismax.index.store.string_table import NOT_FOUND
from dismax.index.stored_fields import Document, ListStoredFields, StoredFields
from dismax.index.tombstones import Tombstones
from dismax.mapping.document.batch import DocumentBatch, NumericStorage, TermStorage

INVERSION_BYTES_PER_SOURCE_BYTE = 32  # temporary memory, if every term is new
_MAX_FLUSH_THRESHOLD_BYTES = 5 << 20
_MAX_LAZILY_PUBLISHED_WRITES = 2000
_MIN_WRITES_FOR_MEMORY_RELEASE = 50_000
_MAX_EARLY_REFRESH_SECONDS = 1.0
_MAX_INLINE_BYTES = 256 << 10
logger = logging.getLogger("dismax")


def get_flush_threshold() -> int:
    """Larger segments repeat fewer terms, but building one may take only a tenth of the memory."""
    max_source_bytes = MEMORY_BUDGET.limit_bytes // 10 // INVERSION_BYTES_PER_SOURCE_BYTE
    return min(_MAX_FLUSH_THRESHOLD_BYTES, max_source_bytes)


class DocumentVersion(NamedTuple):
    version: int
    seq_no: int | None  # None if the document is deleted


class Shard:
    """One writer at a time appends to the buffer, while another thread may flush its start.

    Gets, and searches of a current snapshot, take no lock.
    """

    def __init__(
        self, directory: Directory, commit_point: CommitPoint = EMPTY_COMMIT_POINT
    ) -> None:
        self._segments_lock = InterruptibleLock()  # held to build, merge or publish segments
        self._buffer_lock = threading.RLock()  # held briefly, for the buffer and the refresh state
        self._flush_thread: threading.Thread | None = None
        self.last_seq_no = self._committed_seq_no = commit_point.seq_no
        self.uncommitted_bytes = 0  # estimates the work of replaying the operation log
        self.counters = ShardCounters()
        self._directory = directory
        self._segments = SegmentSet.from_commit_point(commit_point)
        self._tombstones = Tombstones(commit_point.tombstone_versions)
        self._buffer: list[ShardChanges] = []  # the writes after `_segments.seq_no`
        self._buffered_by_id: dict[str, ListStoredFields | None] = {}  # None for a delete
        self._buffered_storages: dict[str, TermStorage | NumericStorage] = {}
        self._snapshot = IndexSnapshot(self._segments.leaves)
        self._published = self._segments  # the segments of `_snapshot`
        self._recovered_segments: SegmentSet | None = self._segments
        self._is_merged_for_search = True
        self._refreshed_seq_no = self.last_seq_no
        self._refresh_deadline: float | None = None

    def copy(self) -> Shard:
        """Returns an independent copy that shares immutable data, so documents are not copied."""
        with self._segments_lock, self._buffer_lock:
            copy = object.__new__(Shard)
            vars(copy).update(vars(self), _flush_thread=None, counters=replace(self.counters))
            copy._segments_lock, copy._buffer_lock = InterruptibleLock(), threading.RLock()
            copy._buffer = list(self._buffer)
            copy._buffered_by_id = dict(self._buffered_by_id)
            copy._tombstones = self._tombstones.copy()
            return copy

    @property
    def uncommitted_operation_count(self) -> int:
        return self.last_seq_no - self._committed_seq_no

    def get_document(self, doc_id: str) -> Document | None:
        """Realtime get: returns the latest version of `doc_id`, even if it is not refreshed."""
        for _, stored_fields, doc in self._find_documents([doc_id]):
            return stored_fields.get_document(doc)
        return None

    def find_versions(self, ids: Sequence[str], gc_seconds: float) -> dict[str, DocumentVersion]:
        """Has those of `ids` that are live, or were deleted in the last `gc_seconds`."""
        deleted_versions = self._tombstones.find_versions(ids, gc_seconds)
        versions = {key: DocumentVersion(version, None) for key, version in deleted_versions}
        for doc_id, stored, doc in self._find_documents(ids):
            versions[doc_id] = DocumentVersion(stored.versions[doc], stored.seq_nos[doc])
        return versions

    def prepare_write(self, *, will_refresh: bool = False) -> None:
        """Does the slow or fallible work before a write is logged, not after it."""
        if will_refresh and self._has_many_unpublished_writes():
            require_executor()
        if self._flush_thread and self.uncommitted_bytes >= 3 * get_flush_threshold():
            require_executor()
            with self._segments_lock:  # waits for the background flush, which may have failed
                if self.uncommitted_bytes >= 3 * get_flush_threshold():
                    self.flush()

    def prepare_changes(self, changes: ShardChanges) -> None:
        """Empties the buffer if `changes` indexes a field in another way. This can be slow."""
        storages = self._buffered_storages
        for name, column in changes.batch.columns.items():
            if storages.get(name, column.storage) != column.storage:
                with self._segments_lock:
                    self._build_all_segments()
                return

    def apply_changes(self, changes: ShardChanges, refresh_interval: float) -> None:
        """Follows `prepare_changes`. With a negative interval, only `refresh` shows the writes."""
        storages = {name: column.storage for name, column in changes.batch.columns.items()}
        with self._buffer_lock:
            self._refresh_if_due()
            self._buffered_storages = self._buffered_storages | storages
            self._buffer.append(changes)
            _index_by_id(changes, self._buffered_by_id)
            self._tombstones.add_versions(changes.tombstone_versions)
            self.uncommitted_bytes += changes.estimated_bytes
            self.last_seq_no = changes.last_seq_no
            self.schedule_refresh(refresh_interval)

    def start_flush_if_due(self) -> None:
        """NumPy and file writes release the GIL, so the flush overlaps with the next writes."""
        if self.uncommitted_bytes >= get_flush_threshold() and not (
            self._flush_thread and self._flush_thread.is_alive()
        ):
            self._flush_thread = threading.Thread(
                target=self._flush_in_background, name="dismax-flush", context=Context()
            )
            with suppress(RuntimeError):  # no thread is available; `prepare_write` flushes
                self._flush_thread.start()

    def schedule_refresh(self, interval: float) -> None:
        with self._buffer_lock:
            if interval < 0:
                self._refresh_deadline = None
            elif self._refreshed_seq_no < self.last_seq_no:
                deadline = get_monotonic_time() + interval
                self._refresh_deadline = min(deadline, self._refresh_deadline or deadline)

    def refresh(self) -> None:
        self._mark_refreshed()
        if self._has_many_unpublished_writes():
            self.get_snapshot()

    def is_refreshed(self, seq_no: int) -> bool:
        self._refresh_if_due()
        return seq_no <= self._refreshed_seq_no

    def get_snapshot(self) -> IndexSnapshot:
        """Returns the current snapshot, first publishing any refreshed writes."""
        self._refresh_if_due()
        if self._published.seq_no < self._refreshed_seq_no or not self._is_merged_for_search:
            with self._segments_lock:
                self._publish_for_search()
        return self._snapshot

    def is_current_snapshot(self, snapshot: IndexSnapshot) -> bool:
        return snapshot is self._snapshot

    def merge_recovered_segments(self) -> None:
        """Does the merges for search that opening the shard leaves out, to start quickly."""
        if self._published is self._recovered_segments:
            with self._segments_lock:
                self._publish_for_search()
        self._recovered_segments = None

    def flush(self, size_ratio: float = merge_policy.INDEXING_SIZE_RATIO) -> None:
        """Commits all writes to the directory. Raises `StorageError` if that fails."""
        require_executor()
        with self._segments_lock, disable_interruption():
            if (
                self._buffer
                or self.uncommitted_bytes
                or size_ratio == merge_policy.FORCED_SIZE_RATIO
            ):
                self._build_all_segments()
                self._commit_segments(self._select_merges(size_ratio), size_ratio)
                if self._published.seq_no < self._segments.seq_no <= self._refreshed_seq_no:
                    self._publish_segments(is_merged=False)

    def force_merge(self) -> None:
        with self._segments_lock:
            self._mark_refreshed()
            self.flush(merge_policy.FORCED_SIZE_RATIO)
            self._publish_segments(is_merged=True)

    def export_segments(self) -> SegmentSet:
        """Returns all documents, whether or not they are refreshed."""
        with self._segments_lock, disable_interruption():
            self._build_all_segments()
            return self._segments

    def import_segments(self, sources: Sequence[SegmentSet]) -> None:
        """Fills an empty shard with the live documents of `sources`, and commits them."""
        with self._segments_lock, disable_interruption():
            for source in sources:
                self._segments = self._segments.import_segments(source, self._directory)
            self.last_seq_no = self._segments.seq_no
            self._commit_segments([], merge_policy.INDEXING_SIZE_RATIO)
            self._mark_refreshed()

    def _flush_in_background(self) -> None:
        try:
            self.flush()
        except (StorageError, CorruptIndexError, MemoryError) as error:
            logger.warning("a background flush failed: %r", error)

    def _find_documents(self, ids: Sequence[str]) -> Iterator[tuple[str, StoredFields, int]]:
        # The buffer is read before the segments, which are replaced before the buffer is.
        buffered_by_id = self._buffered_by_id
        if buffered_ids := buffered_by_id.keys() & ids:
            ids = [doc_id for doc_id in ids if doc_id not in buffered_ids]
            for doc_id in buffered_ids:
                if (stored := buffered_by_id[doc_id]) is not None:
                    yield doc_id, stored, stored.ids.find_index(doc_id)
        leaves = self._segments.leaves
        if len(ids) == 1:  # without the overhead of arrays
            for leaf in reversed(leaves):
                if (doc := leaf.segment.stored_fields.ids.find_index(ids[0])) != NOT_FOUND:
                    if leaf.is_live(doc):
                        yield ids[0], leaf.segment.stored_fields, doc
                    return
        elif ids:
            for leaf_index, id_indices, docs in find_live_docs(leaves, ids):
                for id_index, doc in zip(id_indices.tolist(), docs.tolist(), strict=True):
                    yield ids[id_index], leaves[leaf_index].segment.stored_fields, doc

    def _count_buffered_bytes(self) -> int:
        return sum([changes.estimated_bytes for changes in self._buffer])

    def _has_many_unpublished_writes(self) -> bool:
        return self.last_seq_no - self._published.seq_no >= _MAX_LAZILY_PUBLISHED_WRITES

    def _mark_refreshed(self) -> None:
        with self._buffer_lock:
            self._refreshed_seq_no = self.last_seq_no
            self._refresh_deadline = None
            self.counters.refresh_count += 1

    def _refresh_if_due(self, early_seconds: float = 0) -> None:
        deadline = self._refresh_deadline
        if deadline is not None and deadline <= get_monotonic_time() + early_seconds:
            self._mark_refreshed()

    def _build_all_segments(self) -> None:
        """Inverts the whole buffer. Refreshed writes are first published without the others."""
        with self._buffer_lock:
            if self._published.seq_no < self._refreshed_seq_no:
                self._refresh_if_due(_MAX_EARLY_REFRESH_SECONDS)  # saves building two segments
            refreshed_seq_no, last_seq_no = self._refreshed_seq_no, self.last_seq_no
        if self._published.seq_no < refreshed_seq_no < last_seq_no:
            self._build_segment(refreshed_seq_no)
            self._publish_segments(is_merged=False)
        self._build_segment(last_seq_no)

    def _build_segment(self, max_seq_no: int) -> None:
        """Moves the buffered writes up to `max_seq_no` into a segment."""
        batches = [changes for changes in self._buffer if changes.last_seq_no <= max_seq_no]
        if not batches:
            return
        source_bytes = sum([changes.estimated_bytes for changes in batches])
        with MEMORY_BUDGET.reserving(INVERSION_BYTES_PER_SOURCE_BYTE * source_bytes):
            segment = Segment.from_batch(
                ListStoredFields.concatenate_parts([changes.stored_fields for changes in batches]),
                DocumentBatch.concatenate_batches([changes.batch for changes in batches]),
                self._segments.leaves,
            )
        deleted_seq_nos = list(chain.from_iterable(changes.deleted_seq_nos for changes in batches))
        self._segments = self._segments.with_writes(
            segment, deleted_seq_nos, batches[-1].last_seq_no
        )
        with self._buffer_lock:
            self._buffer = self._buffer[len(batches) :]
            buffered_by_id: dict[str, ListStoredFields | None] = {}
            for changes in self._buffer:
                _index_by_id(changes, buffered_by_id)
            self._buffered_by_id = buffered_by_id
            if not self._buffer:
                self._buffered_storages = {}

    def _publish_for_search(self) -> None:
        refreshed_seq_no = self._refreshed_seq_no
        if self._segments.seq_no > max(refreshed_seq_no, self._published.seq_no):
            self._is_merged_for_search = True  # the segments are ahead of what searches may see
            return
        if self._count_buffered_bytes() > _MAX_INLINE_BYTES:
            require_executor()
        with disable_interruption():
            self._build_segment(refreshed_seq_no)
        merges = self._select_merges(merge_policy.SEARCH_SIZE_RATIO)
        merged_leaves = (self._segments.leaves[index] for merge in merges for index in merge)
        needs_flush = self._segments.needs_flush(merges)
        if needs_flush or sum(leaf.segment.nbytes for leaf in merged_leaves) > _MAX_INLINE_BYTES:
            require_executor()
        write_count = self._segments.seq_no - self._published.seq_no
        with disable_interruption():
            if not needs_flush:
                self._segments = self._segments.merge_unflushed(merges)
                self.counters.merge_count += len(merges)
            else:
                try:
                    self._commit_segments(merges, merge_policy.SEARCH_SIZE_RATIO)
                except (StorageError, CorruptIndexError) as error:
                    logger.warning("skipped a flush: %s", error)
        self._publish_segments(is_merged=True)
        if write_count >= _MIN_WRITES_FOR_MEMORY_RELEASE:
            release_freed_memory()

    def _publish_segments(self, *, is_merged: bool) -> None:
        segments = self._segments
        if segments is not self._published:
            has_same_term_ids = segments.term_id_generation == self._published.term_id_generation
            previous = self._snapshot if has_same_term_ids else None
            self._snapshot = IndexSnapshot(segments.leaves, previous)
            self._published = segments
        self._is_merged_for_search = is_merged

    def _select_merges(self, size_ratio: float) -> list[range]:
        max_bytes = merge_policy.get_max_segment_bytes()
        return merge_policy.select_merges(self._segments.leaves, size_ratio, max_bytes)

    def _commit_segments(self, merges: list[range], size_ratio: float) -> None:
        directory = self._directory
        try:
            segments = self._segments.flush_segments(merges, directory)
            is_forced = size_ratio == merge_policy.FORCED_SIZE_RATIO
            if segments.has_many_unused_terms(any_suffices=is_forced):
                with (
                    suppress(StorageError, CorruptIndexError, CircuitBreakingError),
                    segments.reserve_merge_memory(range(len(segments.leaves))),
                ):
                    segments = segments.drop_unused_terms(directory)
            with self._buffer_lock:
                tombstone_versions = self._tombstones.get_versions()
            directory.commit(segments.to_commit_point(tombstone_versions))
        finally:
            directory.delete_uncommitted_files()
        self._segments = segments
        self._committed_seq_no = segments.seq_no
        self.counters.flush_count += 1
        self.counters.merge_count += len(merges)
        with self._buffer_lock:
            self.uncommitted_bytes = self._count_buffered_bytes()


def _index_by_id(changes: ShardChanges, buffered_by_id: dict[str, ListStoredFields | None]) -> None:
    entries: dict[str, ListStoredFields | None]
    entries = dict.fromkeys(changes.stored_fields.ids.to_list(), changes.stored_fields)
    buffered_by_id.update(entries | dict.fromkeys(changes.tombstone_versions))
