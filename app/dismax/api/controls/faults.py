"""Fault injection: failures that a test configures for subsequent requests."""

import threading
from dataclasses import dataclass
from typing import Annotated, Self

from pydantic import Field, model_validator

from dismax.cluster.document.write_executor import UnavailableShardsError
from dismax.common import patterns
from dismax.common.model import Flag, Float, Int, Model
from dismax.errors import ApiError, IllegalArgumentError, RejectedExecutionError

_MAX_FAULTS = 1000


class Fault(Model):
    """A failure to inject into the next `times` requests that match `method` and `path`."""

    label = "fault"

    method: str = "*"
    path: str = "*"  # `*` matches any characters, including slashes
    times: Annotated[Int, Field(ge=1)] = 1
    status: Annotated[Int, Field(ge=400, le=599)] | None = None
    delay: Annotated[Float, Field(ge=0, le=3600)] = 0  # seconds
    drop: Flag = False  # closes the connection without a response
    items: list[Annotated[Int, Field(ge=0)]] = []  # indices of the bulk items to fail

    @model_validator(mode="after")
    def _check_has_effect(self) -> Self:
        if not (self.status or self.delay or self.drop or self.items):
            raise IllegalArgumentError(
                "a fault requires one of [status], [delay], [drop] or [items]"
            )
        return self

    def matches_request(self, method: str, path: str) -> bool:
        if self.items and not path.rstrip("/").endswith("/_bulk"):
            return False
        return self.method.upper() in ("*", method) and patterns.matches_pattern(self.path, path)

    def build_error(self) -> ApiError:
        status = self.status or 429
        error_class = {429: RejectedExecutionError, 503: UnavailableShardsError}.get(
            status, ApiError
        )
        error = error_class("a fault was injected")
        error.status = status
        return error


@dataclass(slots=True)
class _PendingFault:
    fault: Fault
    remaining_count: int


class FaultInjector:
    def __init__(self) -> None:
        self._pending: list[_PendingFault] = []
        self._lock = threading.Lock()

    def add_fault(self, fault: Fault) -> None:
        with self._lock:
            if len(self._pending) >= _MAX_FAULTS:
                raise IllegalArgumentError(
                    f"the limit of [{_MAX_FAULTS}] pending faults was reached"
                )
            self._pending.append(_PendingFault(fault, fault.times))

    def clear_faults(self) -> None:
        with self._lock:
            self._pending = []

    def get_pending_faults(self) -> list[Fault]:
        return [
            pending.fault.model_copy(update={"times": pending.remaining_count})
            for pending in self._pending
        ]

    def consume_fault(self, method: str, path: str) -> Fault | None:
        """Returns the oldest matching fault, if any, and decrements its remaining count."""
        if not self._pending:
            return None
        with self._lock:
            for index, pending in enumerate(self._pending):
                if pending.fault.matches_request(method, path):
                    pending.remaining_count -= 1
                    if not pending.remaining_count:
                        del self._pending[index]
                    return pending.fault
        return None
