"""The FastAPI route class, which keeps Elasticsearch's parsing, errors and execution model."""

import asyncio
import math
import re
from collections.abc import Callable
from typing import Any
from urllib.parse import unquote

from fastapi import APIRouter
from fastapi.routing import APIRoute
from starlette.convertors import StringConvertor, register_url_convertor
from starlette.types import Receive, Scope, Send

from dismax.api import asgi
from dismax.api.controls.server_controls import ServerControls
from dismax.api.dispatch import RequestDispatcher
from dismax.api.endpoint import Endpoint
from dismax.api.messages import DeferredResult, RestRequest, RestResponse
from dismax.api.node import Node
from dismax.cluster.tasks.task_manager import Task
from dismax.common import features
from dismax.common.cancellation import ExecutorRequired
from dismax.common.monotonic import get_monotonic_time
from dismax.errors import RejectedExecutionError

_MAX_INLINE_BODY_BYTES = 32 << 10
_MAX_INLINE_SECONDS = 0.05
# After a request overruns on the event loop, its endpoint uses the executor for this multiple of
# the lost time, which bounds the share of the loop's time that overruns take.
_INLINE_BACKOFF_FACTOR = 4
_DISCONNECT_WATCH_DELAY_SECONDS = 0.05
_inline_resume_times: dict[Endpoint, float] = {}


def route[Handler: Callable[..., Any]](
    router: APIRouter, methods: str, *paths: str, **options: Any
) -> Callable[[Handler], Handler]:
    """Adds the decorated handler to `router`. `options` are the fields of `Endpoint`."""

    def add_routes(handler: Handler) -> Handler:
        endpoint = Endpoint(methods.split(), paths, handler, **options)
        router.routes += [ElasticsearchRoute(path, endpoint) for path in paths]
        router.routes.sort(key=_get_precedence)
        return handler

    return add_routes


def _get_precedence(route: Any) -> list[bool]:
    """As in Elasticsearch, a literal segment is tried before a variable one."""
    return [segment.startswith("{") for segment in route.path.split("/")]


class _IndexExpressionConvertor(StringConvertor):
    """Leaves paths that start with an underscore to the APIs of that name, in any router."""

    regex = "(?:_all(?:,[^/]*)?|[^_/][^/]*)"


register_url_convertor("index_expression", _IndexExpressionConvertor())


def _take_no_parameters() -> None:
    """Stands in for the handler, whose parameters FastAPI must neither inspect nor parse."""


class ElasticsearchRoute(APIRoute):
    def __init__(self, path: str, rest_endpoint: Endpoint) -> None:
        name = rest_endpoint.handler.__name__
        path = re.sub(r"^/{(\w+)}", r"/{\1:index_expression}", path)
        super().__init__(path, _take_no_parameters, methods=rest_endpoint.methods, name=name)
        self.rest_endpoint = rest_endpoint

    def is_available(self, es_version: str | None = None) -> bool:
        feature = features.ENDPOINTS.get(self.name)
        return feature is None or feature.is_available(es_version)

    async def handle(self, scope: Scope, receive: Receive, send: Send) -> None:
        # FastAPI also sends a route the requests that match only its path.
        is_available = self.is_available(scope["app"].node.cluster.es_version)
        if scope["method"] not in self.rest_endpoint.methods or not is_available:
            await scope["app"].router.default({**scope, "path_params": {}}, receive, send)
        else:
            await serve_request(self.rest_endpoint, scope, receive, send)


async def serve_request(endpoint: Endpoint, scope: Scope, receive: Receive, send: Send) -> None:
    node: Node = scope["app"].node
    task = node.cluster.tasks.start_task()
    request = asgi.build_request(node, scope, task)
    try:
        response = (
            asgi.check_head_size(scope)
            or (node.access_policy and node.access_policy.check_request(request))
            or await asgi.read_body(request, receive)
        )
        if response is None:
            execution = _Execution(node, endpoint, request, task, receive)
            if node.controls is None or request.path.startswith("/_dismax/"):
                response = await execution.execute_request()
            else:
                response = await execution.execute_with_faults(node.controls, scope["query_string"])
    finally:
        request.release_memory()
        node.cluster.tasks.finish_task(task)
    if response is None:
        await asgi.abort_connection(scope, receive)
        return
    if node.access_policy:
        response.headers += node.access_policy.cors.build_headers(request)
    await asgi.send_response(response, send)


class _Execution:
    """Decides where one request runs, and cancels it when its client disconnects."""

    def __init__(
        self, node: Node, endpoint: Endpoint, request: RestRequest, task: Task, receive: Receive
    ) -> None:
        self._node = node
        self._endpoint = endpoint
        self._request = request
        self._task = task
        self._receive = receive
        self._dispatcher = RequestDispatcher(request, endpoint)
        self._disconnect_watcher: asyncio.Task[None] | None = None

    async def execute_with_faults(
        self, controls: ServerControls, query_string: bytes
    ) -> RestResponse | None:
        """Applies any matching fault and logs the request. Returns None to drop the connection."""
        request = self._request
        fault = controls.fault_injector.consume_fault(request.method, unquote(request.path))
        request_log = controls.request_log
        response = None
        if fault is not None:
            await self._wait_for_result(DeferredResult(lambda: False, lambda: None, fault.delay))
            request.injected_item_errors = [(index, fault.build_error()) for index in fault.items]
        if fault is None or not (fault.drop or (fault.status and not fault.items)):
            response = await self.execute_request()
        elif not fault.drop:
            response = RestResponse.from_error(fault.build_error())
        status = response.status if response else None
        request_log.record_request(request.method, request.path, query_string, request.body, status)
        return response

    async def execute_request(self) -> RestResponse:
        response = self._run_inline() or await self._run_in_executor()
        if type(deferred := response.content) is DeferredResult:
            timer = self._schedule_disconnect_watcher()
            try:
                await self._wait_for_result(deferred)
            finally:
                self._stop_disconnect_watcher(timer)
            response = self._dispatcher.build_response(deferred.get_result)
        return response

    def _run_inline(self) -> RestResponse | None:
        """Runs the request on the event loop, or returns None if it needs an executor."""
        endpoint = self._endpoint
        request = self._request
        now = get_monotonic_time()
        if (
            not endpoint.starts_inline
            or len(request.body) > _MAX_INLINE_BODY_BYTES
            or b"content-encoding" in request.headers
            or now < _inline_resume_times.get(endpoint, 0)
        ):
            return None
        self._task.event_loop_deadline = deadline = now + _MAX_INLINE_SECONDS
        try:
            return self._dispatcher.run_handler()
        except ExecutorRequired:
            if (end_time := get_monotonic_time()) > deadline:
                backoff_seconds = _INLINE_BACKOFF_FACTOR * (end_time - now)
                _inline_resume_times[endpoint] = end_time + backoff_seconds
            return None
        finally:
            self._task.event_loop_deadline = math.inf

    async def _run_in_executor(self) -> RestResponse:
        endpoint = self._endpoint
        self._task.action = endpoint.action
        if endpoint.action:
            self._task.description = f"{self._request.method} {self._request.path}"
        # As in Elasticsearch, a write continues when its client disconnects.
        timer = self._schedule_disconnect_watcher() if endpoint.executor == "search" else None
        try:
            executor = self._node.executors[endpoint.executor]
            dispatcher = self._dispatcher
            return await executor.run_function(
                dispatcher.run_within_budget if endpoint.is_read else dispatcher.run_handler
            )
        except RejectedExecutionError as error:
            return RestResponse.from_error(error)
        except asyncio.CancelledError:
            self._task.reason = "the server is shutting down"
            raise
        finally:
            self._stop_disconnect_watcher(timer)

    async def _wait_for_result(self, deferred: DeferredResult) -> None:
        for delay in deferred.iter_poll_delays():
            if self._task.reason is not None:
                return
            await asyncio.sleep(delay)

    def _schedule_disconnect_watcher(self) -> asyncio.TimerHandle:
        """The delay spares short requests the cost of a second asyncio task."""

        async def cancel_on_disconnect() -> None:
            while (await self._receive())["type"] != "http.disconnect":
                pass
            self._task.reason = "http channel closed"

        def start_watcher() -> None:
            self._disconnect_watcher = asyncio.create_task(cancel_on_disconnect())

        return asyncio.get_running_loop().call_later(_DISCONNECT_WATCH_DELAY_SECONDS, start_watcher)

    def _stop_disconnect_watcher(self, timer: asyncio.TimerHandle | None) -> None:
        if timer:
            timer.cancel()
        if self._disconnect_watcher:
            self._disconnect_watcher.cancel()
