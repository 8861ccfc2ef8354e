"""Starting an exploration, with a share of it on every node."""

import io
import math
from collections.abc import Iterable
from contextlib import suppress
from typing import Literal, Unpack

from . import v1
from ._boot import Boot, PowerOnOptions, Setup, Symbols, upload_file
from ._caller import Caller
from ._config import random_key
from ._errors import FramestepError, InvalidError
from ._exploration import AsyncExploration
from ._files import Rom, Source
from ._fleet import is_absence, is_full, nodes
from ._lease import LeaseKeeper
from ._options import refuse_unknown, takes
from ._requests import checkpoint_id, listed
from ._words import parse_buttons, to_wire

Strategy = Literal["guided", "random"]

# The Rust client's, so that both give the same result on the same fleet.
SEED_STRIDE = 0x9E37_79B9_7F4A_7C15


class ExploreOptions(PowerOnOptions, total=False):
    """What to look for and for how long. It needs `frames` or `time`."""

    frames: int | None
    """For all nodes together. With no `time`, the same options give the same result."""
    time: float | None
    """Seconds."""
    seed: int
    strategy: Strategy | None
    goals: str | Iterable[str]
    """Conditions to reach."""
    invariants: str | Iterable[str]
    """Conditions that must go on holding."""
    maximize: str
    routes: str | Iterable[str | v1.Leg]
    """Played first: an earlier exploration's `routes`, or inputs from the start."""
    buttons: str
    """The only ones that it may press, as in "left+right+a"."""
    checkpoint: v1.Checkpoint | str
    """Start here, and not at power-on."""
    symbols: Symbols
    threads: int
    """The most to use on each node."""
    ttl: float
    """Seconds that it may run when nothing renews it."""
    request_id: str


class Explore:
    """One start, with its files read."""

    @takes(ExploreOptions)
    def __init__(
        self,
        rom: Rom | Source | None,
        *,
        frames: int | None = None,
        time: float | None = None,
        seed: int = 0,
        strategy: Strategy | None = None,
        goals: str | Iterable[str] = (),
        invariants: str | Iterable[str] = (),
        maximize: str = "",
        routes: str | Iterable[str | v1.Leg] = (),
        buttons: str = "",
        checkpoint: v1.Checkpoint | str = "",
        symbols: Symbols = (),
        threads: int = 0,
        ttl: float = 0,
        request_id: str = "",
        **power_on: Unpack[PowerOnOptions],
    ) -> None:
        legs = [routes] if isinstance(routes, str) else routes
        plan = v1.ExplorationPlan(
            checkpoint_id=checkpoint_id(checkpoint),
            frames=frames,
            time_ms=None if time is None else math.ceil(time * 1000),
            seed=seed,
            strategy=to_wire(v1.Strategy, strategy, "strategy"),
            goals=listed(goals),
            invariants=listed(invariants),
            maximize=maximize,
            routes=[v1.Leg(inputs=leg) if isinstance(leg, str) else leg for leg in legs],
            buttons=parse_buttons(buttons) if buttons else (),
        )
        self._request = v1.StartExplorationRequest(
            request_id=request_id or random_key(),
            plan=plan,
            threads=threads,
            ttl_ms=math.ceil(ttl * 1000),
        )
        refuse_unknown(power_on, ExploreOptions.__annotations__)
        if checkpoint and (named := [k for k, value in power_on.items() if value is not None]):
            raise InvalidError(f"{named[0]} is for a start at power-on; a checkpoint has its own")
        self._setup = Setup(symbols=symbols)
        self._boot = None
        if rom is not None:
            self._boot = Boot(rom, symbols=self._setup.symbols, **power_on)

    async def start(self, caller: Caller, leases: LeaseKeeper) -> AsyncExploration:
        """All of its shares, or none."""
        plan = self._request.plan
        if not (self._boot or plan.checkpoint_id):
            raise InvalidError("name a ROM to explore, or a checkpoint")
        warnings: list[str] = []
        names = await self._open_nodes(caller, warnings)
        count = min(len(names), plan.frames or len(names))
        shares: list[v1.Exploration] = []
        try:
            for index in range(count):
                order = names[index:] + names[:index]
                started = await self._start_on_first_of(caller, order, self._share(index, count))
                shares.append(started.exploration)
                warnings += started.warnings
        except FramestepError:
            # A share that cannot be deleted ends with its lease.
            with suppress(FramestepError):
                await AsyncExploration(caller, leases, shares).delete()
            raise
        warnings += self._boot.warnings if self._boot else []
        leases.keep_exploring(caller.config, shares)
        return AsyncExploration(caller, leases, shares, dict.fromkeys(warnings))

    async def _open_nodes(self, caller: Caller, warnings: list[str]) -> list[str]:
        """In name order, so that a fleet of the same size gives the same result."""
        if not self._boot:
            # No other node need have the checkpoint's ROM.
            return [caller.node_for(self._request.plan.checkpoint_id) or ""]
        found = await nodes(caller)
        warnings += [f"node {name} takes no share: {why}" for name, why in found.unreached.items()]
        # With no node open, a draining one gives the refusal.
        return sorted(node.name for node in [n for n in found if not n.draining] or found)

    def _share(self, index: int, count: int) -> v1.StartExplorationRequest:
        """The first keeps the seed, so a lone share is the plan itself."""
        share = v1.StartExplorationRequest()
        share.CopyFrom(self._request)
        share.request_id += f"-{index}" if index else ""
        share.plan.seed = (share.plan.seed + SEED_STRIDE * index) % 2**64
        if share.plan.HasField("frames"):
            each, left_over = divmod(share.plan.frames, count)
            share.plan.frames = each + (index < left_over)
        return share

    async def _start_on_first_of(
        self, caller: Caller, names: list[str], share: v1.StartExplorationRequest
    ) -> v1.StartExplorationResponse:
        for name in names[:-1]:
            try:
                return await self._start_on(caller.on_node(name), share)
            except FramestepError as error:
                if not (is_absence(error) or is_full(error)):
                    raise
        return await self._start_on(caller.on_node(names[-1]), share)

    async def _start_on(
        self, node: Caller, share: v1.StartExplorationRequest
    ) -> v1.StartExplorationResponse:
        reply = v1.StartExplorationResponse
        if not (boot := self._boot):
            for file in self._setup.symbols:
                await upload_file(node, v1.FILE_KIND_SYMBOLS, file.data)
            request = v1.StartExplorationRequest()
            request.plan.symbol_files.extend(self._setup.options().symbol_files)
            request.MergeFrom(share)
            return await node.call(request, reply)

        start = share.plan.checkpoint_id
        if node.node_for(start) == node.node:
            return await boot.call(node, lambda: with_game(share, boot, start), reply)
        await boot.upload(node)
        copy = await copy_checkpoint(node, start)
        try:
            return await boot.call(node, lambda: with_game(share, boot, copy), reply)
        finally:
            # The job has stored its own start. A copy that cannot be deleted is left to retention.
            with suppress(FramestepError):
                deletion = v1.DeleteCheckpointRequest(checkpoint_id=copy)
                await node.call(deletion, v1.DeleteCheckpointResponse)


def with_game(
    share: v1.StartExplorationRequest, boot: Boot, checkpoint: str
) -> v1.StartExplorationRequest:
    create = boot.request()
    request = v1.StartExplorationRequest()
    request.CopyFrom(share)
    request.plan.symbol_files.extend(create.options.symbol_files)
    request.plan.checkpoint_id = checkpoint
    if not checkpoint:
        for field, value in create.ListFields():
            if field.name in ("rom_sha256", "model", "save", "clock_seconds", "ram_seed"):
                setattr(request.plan, field.name, value)
    return request


async def copy_checkpoint(to: Caller, checkpoint: str) -> str:
    export = v1.ExportCheckpointRequest(checkpoint_id=checkpoint)
    file = await to.download(export, v1.ExportCheckpointResponse, None)
    head = v1.ImportCheckpointRequest(request_id=random_key())
    copied = await to.upload(head, v1.ImportCheckpointResponse, lambda: io.BytesIO(file.data))
    return copied.checkpoint.checkpoint_id
