"""A route's handler, whose signature declares which request values it receives.

`cluster` and `request` are passed unchanged. `params` is a model of the query parameters. `body` is
a model, a `JsonObject` or `bytes`, and is required unless it has a default. Every other argument is
a path parameter.
"""

import inspect
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, get_args
from urllib.parse import unquote

from dismax.api.executors import ExecutorName
from dismax.api.messages import RestRequest
from dismax.common import features, json_codec
from dismax.common.model import Model
from dismax.common.params import Params, UnknownParameterError
from dismax.common.spelling import format_suggestions
from dismax.errors import ApiError, IllegalArgumentError, ParseError, ParsingError

_MIN_ESTIMATED_BODY_BYTES = 4096
_BYTES_PER_LINE = 600


COMMON_FLAGS = ("pretty", "human", "error_trace")
_QUERYABLE_PATH_PARAMS = {"index", "name", "metric"}
_MAX_SUGGESTED_NAMES = 10


def build_unrecognized_error(
    request: RestRequest, noun: str, names: Collection[str], candidates: Collection[str]
) -> ApiError:
    """Returns the error for unknown parameter or metric `names`."""
    entries: list[str] = []
    for name in sorted(names):
        hint = format_suggestions(name, candidates) if len(entries) < _MAX_SUGGESTED_NAMES else ""
        entries.append(f"[{name}]{hint and ' ->'}{hint}")
    return IllegalArgumentError(
        f"request [{unquote(request.path)}] contains unrecognized "
        f"{noun}{'s' * (len(names) > 1)}: {', '.join(entries)}"
    )


@dataclass(frozen=True, eq=False)
class Endpoint:
    methods: list[str]
    paths: tuple[str, ...]
    handler: Callable[..., Any]
    executor: ExecutorName = "management"
    # A small request starts on the event loop. The handler must be restartable until it calls
    # `begin_side_effects`, and must call `require_executor` before work that may be slow.
    starts_inline: bool = False
    action: str = ""  # makes the request a listed task
    response_schema: Any = None  # the type that OpenAPI shows for a successful response

    @cached_property
    def parameters(self) -> dict[str, inspect.Parameter]:
        return dict(inspect.signature(self.handler, eval_str=True).parameters)

    @cached_property
    def params_model(self) -> type[Params]:
        return self.parameters["params"].annotation if "params" in self.parameters else Params

    @cached_property
    def body_type(self) -> Any:
        if "body" not in self.parameters:
            return None
        annotation = self.parameters["body"].annotation
        return get_args(annotation)[0] if type(None) in get_args(annotation) else annotation

    @cached_property
    def body_model(self) -> type[Model] | None:
        is_model = inspect.isclass(self.body_type) and issubclass(self.body_type, Model)
        return self.body_type if is_model else None

    @property
    def accepts_source_parameter(self) -> bool:
        """`?source=` replaces the body for clients that cannot send one with `GET`."""
        return "GET" in self.methods and "body" in self.parameters

    @property
    def requires_body(self) -> bool:
        return (
            "body" in self.parameters and self.parameters["body"].default is inspect.Parameter.empty
        )

    @cached_property
    def is_read(self) -> bool:
        return self.executor in ("search", "get")

    def parse_arguments(self, request: RestRequest) -> dict[str, Any]:
        """Returns the keyword arguments of `handler`."""
        arguments: dict[str, Any] = dict(request.path_params)
        parameters = self.parameters
        try:
            params = _parse_params(
                self.params_model, tuple(request.params.items()), request.cluster.es_version
            )
        except UnknownParameterError:
            params = self._parse_undeclared_params(request, arguments)
        if "params" in parameters:
            arguments["params"] = params
        if "cluster" in parameters:
            arguments["cluster"] = request.cluster
        if "request" in parameters:
            arguments["request"] = request
        if "body" not in parameters:
            if request.body.strip():
                raise IllegalArgumentError(
                    f"request [{request.method} {request.path}] does not support having a body"
                )
        elif request.body:
            is_raw = self.body_type is bytes
            request.reserve_memory(_estimate_parsed_bytes(request.body, is_raw))
            arguments["body"] = request.body if is_raw else self._parse_body(request.body)
        elif self.requires_body:
            raise ParseError("request body is required")
        return arguments

    def _parse_undeclared_params(self, request: RestRequest, arguments: dict[str, Any]) -> Params:
        """As in Elasticsearch, `?index=a` can replace the path parameter `index`."""
        declared_keys = self.params_model.list_keys()
        declared = {key: value for key, value in request.params.items() if key in declared_keys}
        params = self.params_model.parse(declared)
        unknown_keys = request.params.keys() - declared.keys()
        for key in unknown_keys & _QUERYABLE_PATH_PARAMS & self.parameters.keys():
            if request.params[key]:
                arguments.setdefault(key, request.params[key])
            unknown_keys.remove(key)
        if unknown_keys:
            candidates = [*declared_keys, *COMMON_FLAGS, "filter_path"]
            error = build_unrecognized_error(request, "parameter", unknown_keys, candidates)
            versioned_keys = self.params_model.versioned_keys
            error.reason += features.find_missing_hint(versioned_keys, min(unknown_keys)) or ""
            raise error
        return params

    def _parse_body(self, raw_body: bytes) -> Any:
        try:
            body = json_codec.loads(raw_body)
            if not isinstance(body, dict):
                raise ParsingError(
                    f"Expected [START_OBJECT] but found [{json_codec.get_token_name(body)}]"
                )
            return self.body_model.parse(body) if self.body_model else body
        except ApiError as error:
            wrapped = self.body_model.wrap_body_error(error) if self.body_model else error
            raise json_codec.set_error_position(wrapped, raw_body) from None


@lru_cache(maxsize=256)
def _parse_params(
    model: type[Params], items: tuple[tuple[str, str], ...], es_version: str
) -> Params:
    """`es_version` is in the cache key because it decides which parameters exist."""
    return model.parse(dict(items))


def _estimate_parsed_bytes(body: bytes, is_raw: bool) -> int:
    """A raw body is split into lines, each of which gets a request and a response object."""
    if len(body) < _MIN_ESTIMATED_BODY_BYTES:
        return 0
    if is_raw:
        return len(body) + _BYTES_PER_LINE * json_codec.count_byte(body, b"\n")
    return json_codec.estimate_parsed_bytes(body)
