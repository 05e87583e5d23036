"""Writes the matching documents of one snapshot in batches, and counts the results."""

import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice

from dismax.cluster.cluster import Cluster
from dismax.cluster.document.write_executor import ExecutionOptions, execute_writes
from dismax.cluster.document.write_request import WriteRequest, WriteResult
from dismax.common.cancellation import TaskCancelled, check_cancelled
from dismax.common.json_codec import JsonObject
from dismax.errors import ApiError, VersionConflictError
from dismax.index.stored_fields import Document

IndexedDocument = tuple[str, Document]  # (index name, document)
_COUNTER_BY_RESULT = {"noop": "noops", "not_found": "deleted"}
_SUCCESS_COUNTERS = ("created", "updated", "deleted")


@dataclass
class BulkByScrollJob:
    cluster: Cluster
    hits: Iterable[IndexedDocument]
    total_hits: int
    build_write: Callable[[str, Document], WriteRequest | None]  # returning None skips the document
    reported_counters: tuple[str, ...]  # the result counters that this job's status includes
    batch_size: int
    slices: int
    max_docs: int | None
    proceed_on_conflict: bool
    refresh_on_completion: bool
    requests_per_second: float
    execution_options: ExecutionOptions
    _cancellation_reason: str | None = None
    _failures: list[JsonObject] = field(default_factory=list)
    _modified_indices: set[str] = field(default_factory=set)

    def __post_init__(self) -> None:
        doc_limit = (
            self.total_hits if self.max_docs is None else min(self.total_hits, self.max_docs)
        )
        self._counts_by_slice = [
            Counter(total=slice_size) for slice_size in _divide_evenly(doc_limit, self.slices)
        ]

    def run_slices(self) -> JsonObject:
        """Runs the slices sequentially, each a contiguous range of `hits`. Returns the response."""
        start_time, hits = time.perf_counter(), iter(self.hits)
        slice_sizes = _divide_evenly(self.total_hits, self.slices)
        try:
            for counts, slice_size in zip(self._counts_by_slice, slice_sizes, strict=True):
                self._run_slice(islice(hits, slice_size), counts)
            for index_name in self._modified_indices if self.refresh_on_completion else ():
                if index := self.cluster.indices.get(index_name):
                    index.refresh()
        except TaskCancelled as cancellation:
            self._cancellation_reason = str(cancellation)
        took = int((time.perf_counter() - start_time) * 1000)
        return {"took": took, "timed_out": False, **self.get_status(), "failures": self._failures}

    def get_status(self) -> JsonObject:
        # Copied, because the job's thread may be updating the counters.
        counts_by_slice = [Counter(dict(counts)) for counts in self._counts_by_slice]
        status = self._render_counts(sum(counts_by_slice, Counter()))
        if self.slices > 1:
            status["slices"] = [
                {"slice_id": slice_id} | self._render_counts(counts)
                for slice_id, counts in enumerate(counts_by_slice)
            ]
        return status | ({"canceled": reason} if (reason := self._cancellation_reason) else {})

    def _run_slice(
        self,
        hits: Iterator[IndexedDocument],
        counts: Counter[str],
    ) -> None:
        while not self._failures:
            check_cancelled()
            remaining_count = counts["total"] - sum(counts[name] for name in _SUCCESS_COUNTERS)
            batch = list(islice(hits, min(self.batch_size, remaining_count)))
            if not batch:
                return
            writes = [write for hit in batch if (write := self.build_write(*hit))]
            counts.update(batches=1, noops=len(batch) - len(writes))
            results = execute_writes(self.cluster, writes, self.execution_options)
            for write, result in zip(writes, results, strict=True):
                self._record_result(write, result, counts)
        check_cancelled()  # a reset during a batch can also be the cause of its failures

    def _record_result(
        self, write: WriteRequest, result: WriteResult, counts: Counter[str]
    ) -> None:
        if not isinstance(result, ApiError):
            counts[_COUNTER_BY_RESULT.get(result.result, result.result)] += 1
            self._modified_indices.add(result.index)
            return
        is_conflict = isinstance(result, VersionConflictError)
        counts["version_conflicts"] += is_conflict
        if not (is_conflict and self.proceed_on_conflict):
            failure = {"cause": result.to_json(), "status": result.status}
            self._failures.append({"index": write.index, "id": write.id} | failure)

    def _render_counts(self, counts: Counter[str]) -> JsonObject:
        counter_names = ("total", *self.reported_counters, "batches", "version_conflicts", "noops")
        return {name: counts[name] for name in counter_names} | {
            "retries": {"bulk": 0, "search": 0},
            "throttled_millis": 0,
            "requests_per_second": self.requests_per_second,
            "throttled_until_millis": 0,
        }


def _divide_evenly(total: int, part_count: int) -> list[int]:
    return [
        total // part_count + (part_index < total % part_count) for part_index in range(part_count)
    ]
