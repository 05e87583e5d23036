"""The `aggs` section of a search request."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from pydantic import model_validator

from dismax.aggs.failures import FailedShardsError, ReducePhaseError
from dismax.common.json_codec import JsonObject
from dismax.common.memory_budget import CircuitBreakingError
from dismax.common.model import Model
from dismax.errors import ApiError, UnsupportedError
from dismax.hits.shard_query import ShardQuery

if TYPE_CHECKING:
    from dismax.aggs.aggregation import AggregatorGroup
    from dismax.aggs.context import SearchOptions


@dataclass(frozen=True, slots=True)
class AggregationResults:
    results_by_name: JsonObject
    build_typed_results: Callable[[], JsonObject]

    def to_json(self, typed_keys: bool) -> JsonObject:
        return self.build_typed_results() if typed_keys else self.results_by_name


class AggsSection(Model):
    """Aggregations by name."""

    # `AggregatorGroup` is imported lazily, on first use, so pydantic must not resolve it.
    if TYPE_CHECKING:
        root_group: AggregatorGroup
    else:
        root_group: Any

    @model_validator(mode="before")
    @classmethod
    def _parse_body(cls, body: Any) -> JsonObject:
        from dismax.aggs.parser import parse_aggregations

        return {"root_group": parse_aggregations(body)}

    @property
    def must_visit_all_docs(self) -> bool:
        """Whether a shard without matches still contributes to the results."""
        return any(
            aggregation.label == "global"
            or (aggregation.label == "terms" and getattr(aggregation, "min_doc_count", 1) == 0)
            for aggregation in self.root_group.aggregations.values()
        )

    def execute_aggregations(
        self, searches: Sequence[ShardQuery], request: SearchOptions | None = None
    ) -> AggregationResults | None:
        """Returns None if there are no aggregations.

        Raises `FailedShardsError` or `ReducePhaseError`.
        """
        from dismax.aggs.context import AggregationContext

        root_group = self.root_group
        if not root_group or not searches:
            return None
        agg_context = AggregationContext(searches, request)
        try:
            results = root_group.execute_aggregations(agg_context)
        except (ApiError, ReducePhaseError) as error:
            raise self._attribute_error(error, searches, request) from None
        return AggregationResults(
            results, lambda: root_group.add_key_types([results], agg_context)[0]
        )

    def _attribute_error(
        self,
        error: ApiError | ReducePhaseError,
        searches: Sequence[ShardQuery],
        request: SearchOptions | None,
    ) -> FailedShardsError | ReducePhaseError:
        """Aggregations run on all shards at once. To find those that fail, this runs each alone."""
        from dismax.aggs.context import AggregationContext

        if isinstance(error, ApiError) and (
            len(searches) == 1 or isinstance(error, UnsupportedError | CircuitBreakingError)
        ):
            return FailedShardsError(dict.fromkeys(range(len(searches)), error))
        errors: dict[int, ApiError] = {}
        for shard_ord, search in enumerate(searches if len(searches) > 1 else ()):
            try:
                self.root_group.execute_aggregations(AggregationContext([search], request))
            except ReducePhaseError:
                continue
            except ApiError as shard_error:
                errors[shard_ord] = shard_error
        if errors:
            return FailedShardsError(errors)
        return error if isinstance(error, ReducePhaseError) else ReducePhaseError(error)
