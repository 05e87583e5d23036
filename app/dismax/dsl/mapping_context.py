"""Converts a clause without a shard, so that many shards or requests can share its query."""

from typing import Any, cast

from dismax.dsl.context import RequestEnvironment, SearchExecutionContext
from dismax.mapping.mapping import Mapping


class ContextAccessError(Exception):
    """Converting a clause needs an attribute that a `MappingOnlyContext` lacks."""


class MappingOnlyContext(SearchExecutionContext):
    def __init__(self, mapping: Mapping, environment: RequestEnvironment | None = None) -> None:
        super().__init__("", cast("Any", None), cast("Any", environment))
        del self.index_name, self.searcher, self.shard_id, self.shard_index
        if environment is None:
            del self.environment
        self._mapping = mapping

    @property
    def mapping(self) -> Mapping:
        return self._mapping

    def __getattr__(self, name: str) -> Any:
        raise ContextAccessError(name)
