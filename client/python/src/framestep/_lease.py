"""Keeping sessions and explorations alive while their owner thinks."""

import threading
import time
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from . import v1
from ._caller import Caller, Connection
from ._config import Config, Endpoint
from ._errors import FramestepError
from ._fleet import NODE_PATIENCE, Listing, on_every_node
from ._transport import BlockingTransport, complete

LONGEST_INTERVAL = 30.0
SHORTEST_INTERVAL = 0.02
ATTEMPT_SECONDS = 10.0
ENDED = (v1.EXPLORATION_STATE_DONE, v1.EXPLORATION_STATE_FAILED)


async def renew_all(caller: Caller) -> Listing[v1.RenewSessionsResponse]:
    request = v1.RenewSessionsRequest(session_id=caller.granted_session_id)

    async def renew(node: Caller) -> list[v1.RenewSessionsResponse]:
        return [await node.call(request, v1.RenewSessionsResponse)]

    return await on_every_node(caller, renew)


def renew_exploration(caller: Caller, exploration_id: str) -> bool:
    """False when it needs no more of that."""
    request = v1.GetExplorationRequest(exploration_id=exploration_id)
    try:
        reply = complete(caller.call(request, v1.GetExplorationResponse))
    except FramestepError as error:
        return error.reason not in ("EXPLORATION_NOT_FOUND", "PERMISSION_DENIED")
    return reply.exploration.state not in ENDED


class Leased(NamedTuple):
    owner: Config
    exploration_id: str
    """Empty for all of the owner's sessions."""


class LeaseKeeper:
    """Renews what a connection's owners hold three times in each shortest lease.

    It is a thread for asyncio clients too, so that a model that holds up the event loop does not
    lose its sessions. It runs only while there is something to renew.
    """

    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._changed = threading.Condition()
        # Each with a mark of its latest handle.
        self._leased: dict[Leased, object] = {}
        self._interval = LONGEST_INTERVAL
        self._due = 0.0
        self._running = False

    def keep(self, config: Config, ttl_ms: int, exploration_id: str = "") -> None:
        if not config.keep_alive:
            return
        owner = replace(config, patience=NODE_PATIENCE, timeout=ATTEMPT_SECONDS)
        with self._changed:
            self._leased[Leased(owner, exploration_id)] = object()
            self._shorten(ttl_ms)
            if not self._running:
                self._running, self._due = True, time.monotonic() + self._interval
                threading.Thread(target=self._run, name="framestep-leases", daemon=True).start()

    def keep_exploring(self, config: Config, shares: Iterable[v1.Exploration]) -> None:
        for share in shares:
            if share.state not in ENDED:
                self.keep(config, share.ttl_ms, share.exploration_id)

    def stop(self) -> None:
        with self._changed:
            self._leased.clear()
            self._changed.notify()

    def _shorten(self, ttl_ms: int) -> None:
        self._interval = max(min(self._interval, ttl_ms / 3000), SHORTEST_INTERVAL)
        self._due = min(self._due, time.monotonic() + self._interval)
        self._changed.notify()

    def _next_round(self) -> dict[Leased, object]:
        with self._changed:
            while self._leased and (left := self._due - time.monotonic()) > 0:
                self._changed.wait(left)
            self._running, self._due = bool(self._leased), time.monotonic() + self._interval
            return dict(self._leased)

    def _run(self) -> None:
        connection = Connection(BlockingTransport(self._endpoint))
        while due := self._next_round():
            for leased, mark in due.items():
                caller, name = Caller(connection, leased.owner), leased.exploration_id
                if not (renew_exploration(caller, name) if name else self._renew(caller)):
                    with self._changed:
                        if self._leased.get(leased) is mark:
                            del self._leased[leased]
        complete(connection.transport.close())

    def _renew(self, caller: Caller) -> bool:
        """False when this owner has nothing left to renew."""
        try:
            nodes = complete(renew_all(caller))
        except FramestepError as error:
            # A failed round is made up for by the next; callers meet the cause in their own calls.
            return error.reason not in ("INVALID_GRANT", "PERMISSION_DENIED")
        ttls = [node.shortest_ttl_ms for node in nodes if node.renewed]
        if ttls:
            with self._changed:
                self._shorten(min(ttls))
        return bool(ttls or nodes.unreached)
