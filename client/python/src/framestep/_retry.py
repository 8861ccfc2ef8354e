"""When a failed attempt is sent again, and what to tell the caller when it no longer is."""

import math
import random
import re
import time
from typing import Any, Literal, NamedTuple

import grpc
from google.protobuf.message import Message
from google.rpc import error_details_pb2, status_pb2

from ._errors import (
    FramestepError,
    InvalidError,
    OutcomeUnknownError,
    RefusedError,
    UnreachableError,
)
from ._rpc import rpc_of

FIRST_PAUSE = 0.01
LONGEST_PAUSE = 1.0
# Long enough for a daemon or a proxy that is starting, and short since the address may be wrong.
FIRST_CONTACT_PATIENCE = 2.0
NO_CONNECTION = re.compile("failed to connect to all addresses|DNS resolution failed|errors resolv")
NOBODY_THERE = re.compile("refused|no such file|resol|unreachable|no route|time", re.IGNORECASE)
ABOUT_TLS = re.compile("handshake|certificate|peer name|hostname|ssl|tls|tsi_", re.IGNORECASE)
# Drawing from the shared generator would disturb a program that has seeded it.
JITTER = random.SystemRandom()


class Silence(NamedTuple):
    """An attempt that no daemon answered. After "unknown", the request may have run."""

    kind: Literal["not_sent", "unrouted", "unknown"]
    cause: str = ""


Fault = Silence | RefusedError | InvalidError


def fault_of(error: Any) -> Fault:
    """Sorts a `grpc.RpcError`."""
    trailers = {key: value for key, value in error.trailing_metadata() or ()}  # noqa: C416
    message = error.details() or "the reply was cut short"
    if reason := trailers.get("framestep-reason"):
        delay = trailers.get("framestep-retry-after-ms", "")
        info = error_details_pb2.ErrorInfo()
        for detail in status_pb2.Status.FromString(
            trailers.get("grpc-status-details-bin", b"")
        ).details:
            detail.Unpack(info)
        seconds = int(delay) / 1000 if delay.isdigit() else None
        return RefusedError(message, reason, seconds, info.metadata)
    match error.code():
        case grpc.StatusCode.UNAVAILABLE if NO_CONNECTION.search(message):
            return Silence(
                "not_sent", message.rpartition("last error: ")[2].removeprefix("UNKNOWN: ")
            )
        case grpc.StatusCode.UNIMPLEMENTED:
            return Silence("unrouted")
        case grpc.StatusCode.OUT_OF_RANGE:
            # The server's framing turns an oversized request away before the daemon sees it.
            advice = "the request is larger than the daemon takes in one message; send less"
            return InvalidError(advice, "LIMIT_EXCEEDED")
    return Silence("unknown", message)


class Retry:
    """The history of one call."""

    def __init__(self, request: Message, address: str, node: str | None, patience: float) -> None:
        self._request = request
        self._rpc = rpc_of(request)
        self._address = address
        self._node = node
        self._patience = patience
        self._first_failure = math.inf
        self._first_unrouted = math.inf
        self._pause = FIRST_PAUSE
        self.doubt = ""
        """Why an earlier attempt may have changed something."""

    def after(self, fault: Fault, has_answered: bool) -> float:
        """The seconds to wait before the next attempt. Raises the call's error if there is none."""
        if isinstance(fault, Silence) and fault.kind == "unknown" and self._rpc.changes:
            self.doubt = self.doubt or fault.cause or "no answer"
        now = time.monotonic()
        self._first_failure = min(self._first_failure, now)
        left = self._patience_with(fault, has_answered) - (now - self._first_failure)
        if left <= 0:
            raise self._give_up(fault) from None
        asked = fault.retry_after if isinstance(fault, RefusedError) else None
        pause = max(self._pause * JITTER.uniform(0.5, 1), asked or 0)
        self._pause = min(2 * self._pause, LONGEST_PAUSE)
        return min(pause, left)

    def _patience_with(self, fault: Fault, has_answered: bool) -> float:
        if not isinstance(fault, Silence):
            if fault.reason in ("BUSY", "SHUTTING_DOWN"):
                return self._patience
            # The revision may have moved through our own attempt, since forgotten.
            if fault.reason == "STALE_REVISION":
                return 0
            raise fault from None
        if self.doubt:
            return self._patience
        if fault.kind == "unrouted":
            # A proxy listens before it has its routes, also when it comes back after a while.
            self._first_unrouted = min(self._first_unrouted, time.monotonic())
            away = self._first_unrouted - self._first_failure
            return min(self._patience, away + FIRST_CONTACT_PATIENCE)
        return self._patience if has_answered else min(self._patience, FIRST_CONTACT_PATIENCE)

    def _give_up(self, fault: Fault) -> FramestepError:
        if self.doubt:
            return self._unsettled()
        return UnreachableError(self._explain(fault)) if isinstance(fault, Silence) else fault

    def _unsettled(self) -> OutcomeUnknownError:
        fields = {field.name: value for field, value in self._request.ListFields()}
        request_id, revision = fields.get("request_id", ""), fields.get("expected_revision")
        message = (
            f"it is unknown whether {self._rpc.name} took effect ({self.doubt}); send it again"
        )
        if request_id:
            message += f" with request id {request_id}"
        if revision is not None:
            message += f" and expected revision {revision}"
        return OutcomeUnknownError(message, request_id, revision, self._node)

    def _explain(self, silence: Silence) -> str:
        address, rpc, (kind, cause) = self._address, self._rpc.name, silence
        if kind == "unrouted" and self._node:
            return (
                f"{address} has no route to node {self._node!r} for {rpc}; check the id, and that "
                "the node is still in the fleet and no older than this client"
            )
        if kind == "unrouted":
            return (
                f"{address} does not serve {rpc}: it is no Framestep daemon, one older than this "
                "client, or a proxy with no node to route to"
            )
        if ABOUT_TLS.search(cause.replace(address, "")):
            return (
                f"no TLS connection to {address} ({cause}); check the address's scheme, "
                "FRAMESTEP_CA, and for mutual TLS FRAMESTEP_CERT and FRAMESTEP_KEY"
            )
        if kind == "not_sent" and NOBODY_THERE.search(cause):
            return (
                f"no daemon at {address} ({cause}); start one with `framestepd` or "
                "`Client.private()`, or name another with FRAMESTEP_ADDR"
            )
        return (
            f"no answer from {address} ({cause}); check that a Framestep daemon runs there, and "
            "whether it expects https:// or a client certificate"
        )
