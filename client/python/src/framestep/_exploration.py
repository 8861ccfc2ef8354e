"""Following an exploration, whose shares may be on several nodes."""

import math
import time
from collections.abc import Awaitable, Callable, Iterable, Sequence
from contextlib import suppress
from functools import partial
from typing import Self, TypeVar, Unpack

from . import v1
from ._boot import Setup, SetupOptions, upload_file
from ._caller import Caller
from ._errors import FramestepError, InvalidError, OptionError, OutcomeUnknownError
from ._fleet import is_absence, or_error
from ._lease import ENDED, LeaseKeeper
from ._options import names_mistakes
from ._session import AsyncSession, State

T = TypeVar("T")

# Between the shares' ids in the id of a whole exploration.
SEPARATOR = ","
LONGEST_POLL = 10.0
SHORTEST_POLL = 0.05


def route_to(legs: Sequence[v1.Leg], index: int) -> str:
    """The inputs from the start to the end of `legs[index]`, as in `Discoveries.routes`."""
    number = range(1, len(legs) + 1)[index]
    parts = []
    while number:
        leg = legs[number - 1]
        if leg.after >= number:
            raise InvalidError(f"leg {number} goes on from leg {leg.after}, which is not before it")
        parts.append(leg.inputs)
        number = leg.after
    return " ".join(reversed(parts))


class Shares:
    """What an exploration's handle knows without asking."""

    _shares: dict[str, v1.Exploration]
    warnings: list[str]
    """After `explore`: about the ROM, the symbol files and nodes that took no share."""
    lost: dict[str, FramestepError]
    """The shares that the last call left out, by id, each with its error."""

    @property
    def id(self) -> str:
        """Its shares' ids, with commas between them."""
        return SEPARATOR.join(self._shares)

    @property
    def shares(self) -> list[v1.Exploration]:
        """The last status seen of each share that is not lost."""
        return [share for name, share in self._shares.items() if name not in self.lost]

    @property
    def has_ended(self) -> bool:
        """Done or failed, when it was last seen."""
        return all(share.state in ENDED for share in self.shares)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.id}>"


class AsyncExploration(Shares):
    """A search for a game's faults. As a context manager it deletes the exploration.

    A node that does not answer is waited for as long as the client's patience, and its share is
    then `lost` until it returns. A call fails only when every share is lost.
    """

    def __init__(
        self,
        caller: Caller,
        leases: LeaseKeeper,
        shares: Iterable[v1.Exploration],
        warnings: Iterable[str] = (),
    ) -> None:
        self._caller = caller
        self._leases = leases
        self._shares = {share.exploration_id: share for share in shares}
        self.warnings = list(warnings)
        self.lost = {}

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, kind: object, cause: BaseException | None, trace: object) -> None:
        # Trouble with deleting must not hide the error that ended the block.
        with suppress(*[FramestepError] if cause else []):
            await self.delete()

    async def _ask(self, ask: Callable[[Caller, str], Awaitable[T]]) -> list[T]:
        """Asks every share at once, and gives the replies of those that answered."""
        hasty = self._caller.changed(patience=0)
        callers = {name: hasty if name in self.lost else self._caller for name in self._shares}
        asked = [or_error(ask(caller, name)) for name, caller in callers.items()]
        replies = []
        for name, reply in zip(callers, await self._caller.transport.gather(asked), strict=True):
            if not isinstance(reply, FramestepError):
                self.lost.pop(name, None)
                replies.append(reply)
            elif is_loss(reply):
                self.lost[name] = reply
            else:
                raise reply
        if self.lost and not replies:
            errors = list(self.lost.values())
            # The next call has all its patience again.
            self.lost.clear()
            raise errors[0]
        return replies

    def _saw(self, shares: Iterable[v1.Exploration]) -> v1.Exploration:
        self._shares.update((share.exploration_id, share) for share in shares)
        whole = joined(self.shares)
        whole.exploration_id = self.id
        if len(self._shares) > 1:
            messages = [f"{s.exploration_id}: {s.message}" for s in self.shares if s.message]
            messages += [f"{name} is lost: {error}" for name, error in self.lost.items()]
            whole.message = "; ".join(messages)
        return whole

    async def _poll(self, seconds: float) -> v1.Exploration:
        async def get(caller: Caller, name: str) -> v1.Exploration:
            request = v1.GetExplorationRequest(exploration_id=name, wait_ms=int(seconds * 1000))
            return (await caller.call(request, v1.GetExplorationResponse)).exploration

        return self._saw(await self._ask(get))

    async def status(self) -> v1.Exploration:
        """How far all shares are together. Renews its lease."""
        return await self._poll(0)

    @names_mistakes
    async def wait(self, timeout: float | None = None) -> v1.Exploration:
        """Its status once it has ended, or after about `timeout` seconds. See `has_ended`."""
        end = time.monotonic() + (math.inf if timeout is None else timeout)
        # Each call renews the lease, and must end before its own deadline.
        leases = (share.ttl_ms / 3000 for share in self.shares)
        longest = min(LONGEST_POLL, (self._caller.config.timeout or math.inf) / 2, *leases)
        while True:
            asked = time.monotonic()
            status = await self._poll(max(min(end - asked, longest), 0))
            if self.has_ended or time.monotonic() >= end:
                return status
            await self._caller.transport.sleep(max(asked + SHORTEST_POLL - time.monotonic(), 0))

    async def stop(self, *, shrink: bool = True) -> v1.Exploration:
        """Ends the search and keeps what was found. `wait` for the findings to be shrunk."""

        async def stop(caller: Caller, name: str) -> v1.Exploration:
            request = v1.StopExplorationRequest(exploration_id=name, skip_shrinking=not shrink)
            return (await caller.call(request, v1.StopExplorationResponse)).exploration

        return self._saw(await self._ask(stop))

    async def delete(self) -> None:
        """Ends it at once, and has the nodes forget it. It is safe to repeat."""

        async def delete(caller: Caller, name: str) -> None:
            request = v1.DeleteExplorationRequest(exploration_id=name)
            try:
                await caller.call(request, v1.DeleteExplorationResponse)
            except FramestepError as error:
                if error.reason != "EXPLORATION_NOT_FOUND":
                    raise

        await self._ask(delete)

    async def discoveries(self) -> v1.Discoveries:
        """What it has found so far, on all nodes together."""

        async def get(caller: Caller, name: str) -> v1.Discoveries:
            request = v1.GetDiscoveriesRequest(exploration_id=name)
            file = await caller.download(request, v1.GetDiscoveriesResponse, None)
            return v1.Discoveries.FromString(file.data)

        found = await self._ask(get)
        return found[0] if len(found) == 1 else await merge(self._answering_node(), found)

    def _answering_node(self) -> Caller:
        return self._caller.on_node(self._caller.node_for(self.shares[0].exploration_id))

    async def fork(
        self, at: v1.Discovery | v1.Scene | str, **options: Unpack[SetupOptions]
    ) -> AsyncSession:
        """A new session at a discovery, at a scene, or at the end of inputs from the start."""
        route = at.route if isinstance(at, v1.Discovery | v1.Scene) else at
        if not isinstance(route, str):
            advice = "for a leg, pass framestep.route_to(legs, index)"
            raise OptionError(f"fork takes a Discovery, a Scene or inputs as text; {advice}")
        setup = await self._caller.transport.offload(partial(Setup, **options))
        if len(self._shares) > 1:
            # Any share that is there can play the route.
            await self.status()
        for file in setup.symbols:
            await upload_file(self._answering_node(), v1.FILE_KIND_SYMBOLS, file.data)
        request = v1.ForkExplorationRequest(
            request_id=setup.request_id,
            exploration_id=self.shares[0].exploration_id,
            route=route,
            options=setup.options(),
        )
        forked = await self._caller.call(request, v1.ForkExplorationResponse)
        self._leases.keep(self._caller.config, forked.session.ttl_ms)
        created = v1.CreateSessionResponse(session=forked.session)
        return AsyncSession(self._caller, State(self._caller, created))


def is_loss(error: FramestepError) -> bool:
    is_gone = error.reason == "EXPLORATION_NOT_FOUND"
    return is_gone or is_absence(error) or isinstance(error, OutcomeUnknownError)


def joined(shares: list[v1.Exploration]) -> v1.Exploration:
    """Frames and states are summed. Only the discoveries show what else the shares have in common,
    so the other counts are the highest of any. The state is that of the one that is least far on.
    """
    whole = v1.Exploration()
    whole.CopyFrom(min(shares, key=lambda share: share.state))
    whole.elapsed_ms = max(share.elapsed_ms for share in shares)
    if whole.HasField("frames"):
        whole.frames = sum(share.frames for share in shares)
    counts: dict[str, list[float]] = {}
    for share in shares:
        for field, value in share.progress.ListFields():
            counts.setdefault(field.name, []).append(value)
    for name, values in counts.items():
        is_summed = name in ("frames", "other_frames", "states")
        setattr(whole.progress, name, sum(values) if is_summed else max(values))
    return whole


async def merge(node: Caller, found: Iterable[v1.Discoveries]) -> v1.Discoveries:
    body = v1.DiscoveriesList(discoveries=found).SerializeToString()
    request = v1.MergeDiscoveriesRequest()
    merged = await node.download(request, v1.MergeDiscoveriesResponse, None, body)
    return v1.Discoveries.FromString(merged.data)


async def attach(caller: Caller, leases: LeaseKeeper, exploration_id: str) -> AsyncExploration:
    names = (name.strip() for name in exploration_id.split(SEPARATOR))
    shares = (v1.Exploration(exploration_id=name) for name in names)
    exploration = AsyncExploration(caller, leases, shares)
    await exploration.status()
    leases.keep_exploring(caller.config, exploration.shares)
    return exploration
