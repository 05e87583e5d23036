"""The entry point of all document writes, single or bulk."""

import base64
import os
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from itertools import accumulate

from dismax.cluster import index_name_resolver
from dismax.cluster.cluster import Cluster
from dismax.cluster.document.index_writer import add_shard_details, write_to_index
from dismax.cluster.document.ingest_service import check_same_index, run_pipelines
from dismax.cluster.document.update import resolve_update
from dismax.cluster.document.write_request import (
    DEFAULT_WRITE_OPTIONS,
    WriteRequest,
    WriteResponse,
    WriteResult,
)
from dismax.cluster.index import Index
from dismax.cluster.indices import data_streams, template_resolver
from dismax.cluster.indices.index_admin import get_or_create_write_index
from dismax.cluster.routing import ShardRouter, check_routing_required
from dismax.common.cancellation import check_cancelled, require_executor
from dismax.common.memory_budget import MEMORY_BUDGET, WRITE_SHARE
from dismax.common.setting_definitions import index_settings
from dismax.common.setting_definitions.validators import parse_shard_count
from dismax.errors import (
    ApiError,
    IllegalArgumentError,
    IndexNotFoundError,
    ResourceNotFoundError,
)
from dismax.index.shard import INVERSION_BYTES_PER_SOURCE_BYTE, Shard, get_flush_threshold

_SEGMENT_BYTES_PER_SOURCE_BYTE = 3
_WRITE_OVERHEAD_BYTES = 300
_ID_LENGTH = 20

ItemIndices = list[int]


class UnavailableShardsError(ApiError):
    type = "unavailable_shards_exception"
    status = 503


@dataclass(frozen=True, slots=True)
class ExecutionOptions:
    refresh: bool = False
    active_shard_count: str | None = None  # `wait_for_active_shards`
    # The `_update` API runs pipelines on the updated document, and `_bulk` only on an upsert.
    is_update_api: bool = False


_DEFAULT_EXECUTION_OPTIONS = ExecutionOptions()


def execute_writes(
    cluster: Cluster,
    writes: Sequence[WriteRequest],
    options: ExecutionOptions = _DEFAULT_EXECUTION_OPTIONS,
) -> list[WriteResult]:
    """Executes `writes` and returns one result per write, in the same order."""
    # `steps[i]` starts as request `i` and is replaced by its result. An update is first resolved to
    # an index, create or delete request.
    steps: list[WriteRequest | WriteResult] = list(
        writes if options.is_update_api else run_pipelines(cluster, writes)
    )
    groups = _group_by_index_name(cluster, steps)
    if len(groups) > 1 or not cluster.store.can_commit_quickly():
        require_executor()
    if required_bytes := _estimate_required_bytes(steps, cluster.store.is_durable):
        MEMORY_BUDGET.check_allocation(required_bytes, "<indexing>", WRITE_SHARE)
    with MEMORY_BUDGET.reserving(required_bytes):
        for target_name, item_indices in groups:
            for batch in _split_into_batches(item_indices, writes):
                _BatchExecutor(cluster, target_name, steps, options).execute_batch(batch)
    return steps  # type: ignore[return-value]


def _estimate_required_bytes(steps: Sequence[WriteRequest | WriteResult], is_durable: bool) -> int:
    """Estimates the peak memory of indexing the documents. Deletes need none."""
    sizes = [
        len(step.source) + _WRITE_OVERHEAD_BYTES
        for step in steps
        if type(step) is WriteRequest and step.op_type != "delete"
    ]
    total_bytes = sum(sizes)
    batch_bytes = max(sizes, default=0) + min(total_bytes, get_flush_threshold())
    retained_bytes = 0 if is_durable else _SEGMENT_BYTES_PER_SOURCE_BYTE * total_bytes
    return INVERSION_BYTES_PER_SOURCE_BYTE * min(total_bytes, batch_bytes) + retained_bytes


def _group_by_index_name(
    cluster: Cluster, steps: Sequence[WriteRequest | WriteResult]
) -> list[tuple[str, list[int]]]:
    """Groups the indices of the requests in `steps`, keeping the order of writes to each index.

    An index can be addressed by several names, so a name can have several groups.
    """
    groups: list[tuple[str, list[int]]] = []
    last_groups: dict[str, tuple[str, list[int]]] = {}
    concrete_names: dict[str, str] = {}
    group: tuple[str, list[int]] | None = None
    for index, step in enumerate(steps):
        if type(step) is not WriteRequest:
            continue
        name = step.index
        if group is None or name != group[0]:
            if name not in concrete_names:
                concrete_names[name] = _resolve_concrete_name(cluster, name)
            group = last_groups.get(concrete_names[name])
            if group is None or name != group[0]:
                group = last_groups[concrete_names[name]] = name, []
                groups.append(group)
        group[1].append(index)
    return groups


def _resolve_concrete_name(cluster: Cluster, name: str) -> str:
    with suppress(ApiError):  # the write itself reports an invalid name
        name = index_name_resolver.resolve_date_math(cluster, name)
        if index := index_name_resolver.resolve_write_index(cluster, name):
            return index.name
    return name


def _split_into_batches(
    item_indices: ItemIndices, writes: Sequence[WriteRequest]
) -> Iterator[ItemIndices]:
    cumulative_sizes = accumulate(
        len(writes[item_index].source) + _WRITE_OVERHEAD_BYTES for item_index in item_indices
    )
    end_offsets, start = list(cumulative_sizes), 0
    while start < len(item_indices):
        end = bisect_right(end_offsets, end_offsets[start] + get_flush_threshold())
        yield item_indices[start:end]
        start = end


class _BatchExecutor:
    """Executes writes to one index, alias or data stream."""

    def __init__(
        self,
        cluster: Cluster,
        target_name: str,
        steps: list[WriteRequest | WriteResult],
        options: ExecutionOptions,
    ) -> None:
        self._options = options
        self._cluster, self._target_name, self._steps = cluster, target_name, steps
        self._is_data_stream = index_name_resolver.is_data_stream_target(cluster, target_name)
        self._alias_routing = index_name_resolver.resolve_index_routing(cluster, target_name)

    def execute_batch(self, item_indices: ItemIndices) -> None:
        writes = self._filter_valid_writes(item_indices)
        if not writes:
            return
        try:
            allow_auto_create = any(
                write.op_type != "delete" or write.options.version_type != "internal"
                for write in writes.values()
            )
            with self._lock_write_index(allow_auto_create) as index:
                _check_active_shards(index, self._options.active_shard_count)
                self._is_data_stream = index_name_resolver.is_data_stream_target(
                    self._cluster, self._target_name
                )
                self._resolve_and_apply_writes(index, writes)
        except ApiError as error:
            for item_index in writes:
                if isinstance(self._steps[item_index], WriteRequest):
                    self._steps[item_index] = error
        else:
            if self._options.refresh:  # only the shards that were written to, as in Elasticsearch
                for shard in find_shards(index, writes.values(), self._alias_routing):
                    shard.refresh()

    @contextmanager
    def _lock_write_index(self, allow_auto_create: bool) -> Iterator[Index]:
        """Resolves the name again if the cluster state changed during the wait for the lock."""
        cluster = self._cluster
        while True:
            state = cluster.state
            index = get_or_create_write_index(
                cluster, self._target_name, allow_auto_create=allow_auto_create
            )
            with index.lock:
                check_cancelled()
                if cluster.state is state:
                    yield index
                    return

    def _filter_valid_writes(self, item_indices: ItemIndices) -> dict[int, WriteRequest]:
        """Records errors for writes that must not auto-create the index, and returns the others."""
        valid_writes = {}
        for item_index in item_indices:
            write = self._steps[item_index]
            assert isinstance(write, WriteRequest)
            if write.id and write.options is DEFAULT_WRITE_OPTIONS:
                valid_writes[item_index] = write
            elif error := self._find_validation_error(write):
                self._steps[item_index] = error
            else:
                valid_writes[item_index] = write
        return valid_writes

    def _find_validation_error(self, write: WriteRequest) -> ApiError | None:
        name, options = self._target_name, write.options
        if write.op_type == "delete":
            return None
        if options.require_alias and not index_name_resolver.is_alias(self._cluster, name):
            reason = f"[require_alias] request flag is [true] and [{name}] is not an alias"
            return IndexNotFoundError(name, reason)
        if options.require_data_stream and not (
            self._is_data_stream
            or template_resolver.find_data_stream_template(self._cluster.state, name)
        ):
            reason = (
                f"[require_data_stream] request flag is [true] and [{name}] is not a data stream"
            )
            if index_name_resolver.resolve_write_index(self._cluster, name):
                return ResourceNotFoundError(reason)
            return IndexNotFoundError(name, reason)
        if not write.id:
            return IllegalArgumentError("if _id is specified it must not be empty")
        return None

    def _resolve_and_apply_writes(self, index: Index, writes: dict[int, WriteRequest]) -> None:
        can_skip_resolution = not (
            self._is_data_stream
            or self._alias_routing
            or index.metadata.mapping.root.routing.required
        )
        if can_skip_resolution and not any(write.update for write in writes.values()):
            self._apply_writes(index, writes)
            return
        if any(write.update and write.update.script for write in writes.values()):
            require_executor()
        pending_writes: dict[int, WriteRequest] = {}
        pending_ids: set[str] = set()
        for item_index, write in writes.items():
            # An update reads the current document, so pending writes to that id are applied first.
            if write.update and write.id in pending_ids:
                self._apply_writes(index, pending_writes)
                pending_writes, pending_ids = {}, set()
            try:
                resolved = self._resolve_write(index, write)
            except ApiError as error:
                self._steps[item_index] = add_shard_details(error, index, write)
                continue
            if isinstance(resolved, WriteRequest):
                pending_writes[item_index] = resolved
                pending_ids.add(resolved.id)
            else:
                self._steps[item_index] = resolved
        self._apply_writes(index, pending_writes)

    def _resolve_write(self, index: Index, write: WriteRequest) -> WriteRequest | WriteResult:
        """Applies alias routing, and resolves an update to an index, create or delete request."""
        if self._is_data_stream and write.op_type != "create":
            raise IllegalArgumentError(
                "only write ops with an op_type of create are allowed in data streams"
            )
        if self._is_data_stream and write.options.routing is not None:
            data_streams.check_custom_routing(self._cluster, self._target_name)
        if self._alias_routing:
            if write.options.routing not in (None, self._alias_routing):
                raise IllegalArgumentError(
                    f"Alias [{self._target_name}] has index routing associated with it "
                    f"[{self._alias_routing}], and was provided with routing value "
                    f"[{write.options.routing}], rejecting operation"
                )
            options = write.options.model_copy(update={"routing": self._alias_routing})
            write = replace(write, options=options)
        check_routing_required(index.metadata, write.id, write.options.routing)
        if write.update is None:
            return write
        resolved = resolve_update(self._cluster, index, write, write.update)
        if isinstance(resolved, WriteRequest) and self._options.is_update_api:
            (ingested,) = run_pipelines(self._cluster, [resolved])
            if isinstance(ingested, WriteRequest):
                check_same_index(write, ingested)
            return ingested
        return resolved

    def _apply_writes(self, index: Index, writes: dict[int, WriteRequest]) -> None:
        steps = self._steps
        if not writes:
            return
        results = write_to_index(
            self._cluster, index, list(writes.values()), will_refresh=self._options.refresh
        )
        for item_index, result in zip(writes, results, strict=True):
            if steps[item_index] is not writes[item_index] and isinstance(result, WriteResponse):
                result.source = writes[item_index].source
            steps[item_index] = result


def _check_active_shards(index: Index, count_text: str | None) -> None:
    """Replicas are never assigned, so the write fails without waiting for its `timeout`."""
    metadata = index.metadata
    count_text = count_text or metadata.settings.get_value(index_settings.WAIT_FOR_ACTIVE_SHARDS)
    if count_text == "1":
        return
    count = parse_shard_count(count_text)
    if (count := 1 + metadata.number_of_replicas if count is None else count) > 1:
        raise UnavailableShardsError(
            f"[{index.name}] Not enough active copies to meet shard count of "
            f"[{count_text.upper()}] (have 1, needed {count})."
        )


def find_shards(
    index: Index, writes: Iterable[WriteRequest], alias_routing: str | None = None
) -> list[Shard]:
    if len(index.shards) == 1:
        return [index.shards[0]]
    router = ShardRouter(index.metadata)
    shard_ids = {
        router.route_id(write.id, write.options.routing or alias_routing) for write in writes
    }
    return [index.shards[shard_id] for shard_id in shard_ids]


def generate_document_ids() -> Iterator[str]:
    """Yields random 20-character URL-safe base64 ids, as Elasticsearch formats them."""
    while True:
        encoded = base64.urlsafe_b64encode(os.urandom(_ID_LENGTH * 48)).decode()
        yield from (
            encoded[start : start + _ID_LENGTH] for start in range(0, len(encoded), _ID_LENGTH)
        )
