"""Limits on the bucket count, memory and run time of one search's aggregations."""

from dismax.aggs.failures import ReducePhaseError
from dismax.common.cancellation import check_cancelled, require_executor
from dismax.common.memory_budget import CircuitBreakingError
from dismax.common.monotonic import get_monotonic_time
from dismax.errors import ApiError

_MAX_ENTRIES = 50_000_000
_MAX_INLINE_ENTRIES = 1_000_000
_TIMEOUT_SECONDS = 60
_ENTRIES_PER_RESULT = 25  # approximate memory cost of one result, in array entries


def check_entry_count(entry_count: float) -> None:
    """Circuit breaker: sub-aggregations multiply `entry_count`, which could exhaust memory."""
    if entry_count > _MAX_INLINE_ENTRIES:
        require_executor()
    if entry_count > _MAX_ENTRIES:
        raise CircuitBreakingError(
            f"[request] Data too large, an aggregation would hold [{entry_count}] entries, which "
            f"is more than the limit of [{_MAX_ENTRIES}]",
            durability="TRANSIENT",
        )


class TooManyBucketsError(ApiError):
    type = "too_many_buckets_exception"

    def __init__(self, limit: int) -> None:
        super().__init__(
            f"Trying to create too many buckets. Must be less than or equal to: [{limit}] but this "
            "number of buckets was exceeded. This limit can be set by changing the "
            "[search.max_buckets] cluster level setting.",
            max_buckets=limit,
        )


class BucketBudget:
    def __init__(self, limit: int) -> None:
        self.limit = self._remaining_buckets = limit
        self._result_count = 0
        self._deadline = get_monotonic_time() + _TIMEOUT_SECONDS

    def check_buckets(self, bucket_count: float) -> None:
        if not bucket_count <= self._remaining_buckets:
            raise ReducePhaseError(TooManyBucketsError(self.limit))

    def consume_buckets(self, bucket_count: int) -> None:
        self.check_buckets(bucket_count)
        self._remaining_buckets -= bucket_count

    def check_deadline(self) -> None:
        """Bounds the total time of per-bucket work, whose own limits apply per call only."""
        check_cancelled()
        if get_monotonic_time() > self._deadline:
            raise CircuitBreakingError(
                f"[request] the aggregations ran for more than [{_TIMEOUT_SECONDS}] seconds",
                durability="TRANSIENT",
            )

    def track_results(self, result_count: int) -> None:
        """Counts results against the memory limit: each bucket has one per sub-aggregation."""
        self._result_count += result_count
        self.check_deadline()
        check_entry_count(self._result_count * _ENTRIES_PER_RESULT)
