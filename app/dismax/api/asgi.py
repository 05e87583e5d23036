"""Converts between ASGI messages and REST requests and responses, within Elasticsearch's limits."""

import re
from collections.abc import Iterator
from functools import lru_cache, partial
from urllib.parse import parse_qsl, unquote

from starlette.concurrency import iterate_in_threadpool
from starlette.types import Receive, Scope, Send

from dismax.api.compat import v7
from dismax.api.dispatch import MAX_BODY_BYTES, BodyTooLargeError
from dismax.api.media_types import JSON
from dismax.api.messages import RestRequest, RestResponse
from dismax.api.node import Node
from dismax.cluster.tasks.task_manager import Task
from dismax.common import features
from dismax.common.memory_budget import CircuitBreakingError
from dismax.errors import ApiError

_MAX_REQUEST_LINE_BYTES = 4096
_BODY_RESERVATION_STEP_BYTES = 64 << 10
MAX_HEADER_BYTES = 16_384
_INVALID_ESCAPE = re.compile(rb"%(?![0-9a-fA-F]{2})")
ABORT_CONNECTION = "dismax.abort_connection"  # the key of a function in the scope's `state`


class RequestLineTooLongError(ApiError):
    type = "too_long_http_line_exception"

    def __init__(self) -> None:
        super().__init__(f"An HTTP line is larger than {_MAX_REQUEST_LINE_BYTES} bytes.")


class BadParameterError(ApiError):
    type = "bad_parameter_exception"


class HeadersTooLongError(ApiError):
    type = "too_long_http_header_exception"

    def __init__(self) -> None:
        super().__init__(f"HTTP header is larger than {MAX_HEADER_BYTES} bytes.")


@lru_cache(maxsize=256)
def build_routing_path(path: str, es_version: str) -> str:
    """Returns `path` without empty segments, and with only `%` and `/` still percent-encoded."""
    segments = [
        unquote(segment).replace("%", "%25").replace("/", "%2F")
        for segment in path.split("/")
        if segment
    ]
    routing_path = "/" + "/".join(segments)
    has_types = features.MAPPING_TYPES.is_available(es_version)
    return v7.split_mapping_type(routing_path).typeless_path if has_types else routing_path


def get_request_path(scope: Scope) -> str:
    """Returns the percent-encoded path, relative to where the application is mounted."""
    path: str = scope["raw_path"].decode("latin-1")
    if mount_depth := scope.get("root_path", "").count("/"):
        return "/" + "/".join(path.split("/")[mount_depth + 1 :])
    return path


_split_query_string = lru_cache(maxsize=256)(partial(parse_qsl, keep_blank_values=True))


def parse_query_string(query_string: str) -> dict[str, str]:
    return dict(_split_query_string(query_string))


def decode_path_params(path_params: dict[str, str]) -> dict[str, str]:
    return {name: unquote(value) for name, value in path_params.items()}


def build_request(node: Node, scope: Scope, task: Task) -> RestRequest:
    params = {}
    if query_string := scope["query_string"]:
        params = parse_query_string(query_string.decode(errors="replace"))
    host, port = scope.get("server") or ("127.0.0.1", None)
    return RestRequest(
        node.cluster,
        node.client,
        scope["method"],
        get_request_path(scope),
        params,
        dict(scope["headers"]),
        b"",
        (host, port or 9200),
        controls=node.controls,
        task=task,
        executors=node.executors,
        path_params=decode_path_params(scope["path_params"]),
    )


def check_head_size(scope: Scope) -> RestResponse | None:
    """Returns an error response if the request line or the headers are too long or malformed."""
    query_string = scope["query_string"]
    line_bytes = len(scope["method"]) + len(scope["raw_path"]) + len(query_string)
    if line_bytes + bool(query_string) + len("  HTTP/1.1") > _MAX_REQUEST_LINE_BYTES:
        return RestResponse.from_error(RequestLineTooLongError())
    if sum([len(name) + len(value) + 2 for name, value in scope["headers"]]) > MAX_HEADER_BYTES:
        return RestResponse.from_error(HeadersTooLongError())
    if query_string and _INVALID_ESCAPE.search(query_string):
        return RestResponse.from_error(BadParameterError("invalid escape sequence: write % as %25"))
    return None


async def read_body(request: RestRequest, receive: Receive) -> RestResponse | None:
    """Reads the body into `request.body`.

    Returns an error response if the body is too large or the client disconnects first. Memory is
    reserved as the bytes arrive, so a client that sends nothing holds none.
    """
    chunks = []
    byte_count = reserved_count = 0
    is_acceptable = int(request.headers.get(b"content-length", 0)) <= MAX_BODY_BYTES
    while is_acceptable:
        message = await receive()
        chunks.append(message.get("body", b""))
        byte_count += len(chunks[-1])
        is_acceptable = byte_count <= MAX_BODY_BYTES and message["type"] != "http.disconnect"
        if byte_count - reserved_count >= _BODY_RESERVATION_STEP_BYTES:
            try:
                request.reserve_memory(byte_count - reserved_count)  # for joining the chunks
            except CircuitBreakingError as error:
                return RestResponse.from_error(error)
            reserved_count = byte_count
        if is_acceptable and not message.get("more_body"):
            request.body = b"".join(chunks)
            request.release_memory()
            return None
    return RestResponse.from_error(BodyTooLargeError())


async def send_response(response: RestResponse, send: Send) -> None:
    content = response.content
    headers = [
        (b"x-elastic-product", b"Elasticsearch"),
        (b"content-type", (response.media_type or JSON).encode()),
    ]
    if type(content) is bytes:
        headers.append((b"content-length", b"%d" % len(content)))
    for name, value in response.headers:
        headers.append((name.encode(), value.encode()))
    await send({"type": "http.response.start", "status": response.status, "headers": headers})
    if type(content) is not bytes:
        await _send_chunks(content, send)
        content = b""
    await send({"type": "http.response.body", "body": content})


async def _send_chunks(chunks: Iterator[bytes], send: Send) -> None:
    async for chunk in iterate_in_threadpool(chunks):
        await send({"type": "http.response.body", "body": chunk, "more_body": True})


async def abort_connection(scope: Scope, receive: Receive) -> None:
    """ASGI has no message for this, so only dismax's own HTTP server closes the socket."""
    abort = scope.get("state", {}).get(ABORT_CONNECTION)
    if abort is None:
        raise ConnectionAbortedError("an injected fault dropped the connection")
    abort()
    await receive()
