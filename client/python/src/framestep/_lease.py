"""Keeping sessions alive while their owner thinks."""

import threading
import time
from dataclasses import replace

from . import v1
from ._caller import Caller, Connection
from ._config import Config, Endpoint
from ._errors import FramestepError
from ._fleet import NODE_PATIENCE, Listing, on_every_node
from ._transport import BlockingTransport, complete

LONGEST_INTERVAL = 30.0
SHORTEST_INTERVAL = 0.02
ATTEMPT_SECONDS = 10.0


async def renew_all(caller: Caller) -> Listing[v1.RenewSessionsResponse]:
    request = v1.RenewSessionsRequest(session_id=caller.granted_session_id)

    async def renew(node: Caller) -> list[v1.RenewSessionsResponse]:
        return [await node.call(request, v1.RenewSessionsResponse)]

    return await on_every_node(caller, renew)


class LeaseKeeper:
    """Renews the sessions of a connection's owners three times in each shortest lease.

    It is a thread for asyncio clients too, so that a model that holds up the event loop does not
    lose its sessions. It runs only while there are sessions to renew.
    """

    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._changed = threading.Condition()
        # Each owner, and a mark of its latest handle.
        self._owners: dict[Config, object] = {}
        self._interval = LONGEST_INTERVAL
        self._due = 0.0
        self._running = False

    def keep(self, config: Config, ttl_ms: int) -> None:
        with self._changed:
            self._owners[replace(config, patience=NODE_PATIENCE, timeout=ATTEMPT_SECONDS)] = (
                object()
            )
            self._shorten(ttl_ms)
            if not self._running:
                self._running, self._due = True, time.monotonic() + self._interval
                threading.Thread(target=self._run, name="framestep-leases", daemon=True).start()

    def stop(self) -> None:
        with self._changed:
            self._owners.clear()
            self._changed.notify()

    def _shorten(self, ttl_ms: int) -> None:
        self._interval = max(min(self._interval, ttl_ms / 3000), SHORTEST_INTERVAL)
        self._due = min(self._due, time.monotonic() + self._interval)
        self._changed.notify()

    def _next_round(self) -> dict[Config, object]:
        with self._changed:
            while self._owners and (left := self._due - time.monotonic()) > 0:
                self._changed.wait(left)
            self._running, self._due = bool(self._owners), time.monotonic() + self._interval
            return dict(self._owners)

    def _run(self) -> None:
        connection = Connection(BlockingTransport(self._endpoint))
        while owners := self._next_round():
            for config, mark in owners.items():
                if not self._renew(Caller(connection, config)):
                    with self._changed:
                        if self._owners.get(config) is mark:
                            del self._owners[config]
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
