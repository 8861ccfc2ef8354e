"""More than one node: placing new work, and asking every node."""

from collections.abc import Awaitable, Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple, TypeVar

from google.protobuf.message import Message

from . import v1
from ._caller import Caller
from ._errors import FramestepError, UnreachableError
from ._retry import JITTER

T = TypeVar("T")

# How many nodes are compared for one placement.
CANDIDATES = 3
# One node that is down must not hold up an answer about the others.
NODE_PATIENCE = 2.0
PAGE_SIZE = 1_000


class Listing(list[T]):
    """What the nodes that answered hold. `unreached` names the others, each with its error."""

    def __init__(
        self, items: Iterable[T] = (), unreached: dict[str, FramestepError] | None = None
    ) -> None:
        super().__init__(items)
        self.unreached = unreached or {}

    def __repr__(self) -> str:
        missing = f" without the nodes {', '.join(self.unreached)}" if self.unreached else ""
        return super().__repr__() + missing


class Placement(NamedTuple):
    node: str
    has_alternatives: bool
    """The fleet has nodes that were not yet tried."""


async def or_error(work: Awaitable[T]) -> T | FramestepError:
    try:
        return await work
    except FramestepError as error:
        return error


async def place(caller: Caller, tried: Collection[str] = ()) -> Placement:
    """One of the emptier nodes that take new sessions."""
    if pinned := caller.node_for():
        return Placement(pinned, False)
    first = await caller.get_node()
    untried = [name for name in first.fleet if name not in tried]
    others = [name for name in untried if name != first.name]
    JITTER.shuffle(others)

    open_nodes = [] if first.draining or first.name in tried else [first]
    probe = caller.changed(patience=0, timeout=NODE_PATIENCE)
    for start in range(0, len(others), CANDIDATES - 1):
        names = others[start : start + CANDIDATES - 1]
        asked = [or_error(probe.on_node(name).get_node()) for name in names]
        for answer in await caller.transport.gather(asked):
            if isinstance(answer, v1.GetNodeResponse) and not answer.draining:
                open_nodes.append(answer)
        if open_nodes:
            break
    if not open_nodes:
        # The one that answered gives the refusal.
        return Placement(first.name, False)
    placing = caller.connection.placing
    emptiest = min(open_nodes, key=lambda node: node.sessions + node.waiting + placing[node.name])
    return Placement(emptiest.name, len(untried) > 1)


@contextmanager
def reserved(caller: Caller, node: str) -> Iterator[Caller]:
    """Counts work under way against a node."""
    caller.connection.placing[node] += 1
    try:
        yield caller.on_node(node)
    finally:
        caller.connection.placing[node] -= 1


async def on_every_node(caller: Caller, ask: Callable[[Caller], Awaitable[list[T]]]) -> Listing[T]:
    """Fails when any node refuses, or when none answers."""
    if pinned := caller.node_for():
        names = [pinned]
    else:
        first = await caller.get_node()
        names = list(first.fleet) or [first.name]
    if len(names) > 1:
        caller = caller.changed(patience=min(caller.config.patience, NODE_PATIENCE))
    answers = await caller.transport.gather([or_error(ask(caller.on_node(n))) for n in names])
    listing: Listing[T] = Listing()
    for name, answer in zip(names, answers, strict=True):
        if not isinstance(answer, FramestepError):
            listing += answer
        elif is_absence(answer) and len(listing.unreached) + 1 < len(names):
            listing.unreached[name] = answer
        else:
            raise answer
    return listing


async def nodes(caller: Caller) -> Listing[v1.GetNodeResponse]:
    async def ask(node: Caller) -> list[v1.GetNodeResponse]:
        return [await node.get_node()]

    return await on_every_node(caller, ask)


def is_full(error: FramestepError) -> bool:
    """The node takes no new work now, though another may."""
    return error.reason in ("NO_ROOM", "DRAINING", "DISK_FULL")


def is_absence(error: FramestepError) -> bool:
    """A daemon that is addressed directly answers WRONG_NODE for the rest of its fleet."""
    return isinstance(error, UnreachableError) or error.reason in ("SHUTTING_DOWN", "WRONG_NODE")


async def pages(
    caller: Caller, first: Message, reply: type[Message], field: str, most: int | None = None
) -> list[Any]:
    """Up to `most` items from the repeated `field` of a paged list."""
    request: Any = type(first)()
    request.CopyFrom(first)
    items: list[Any] = []
    while most is None or len(items) < most:
        request.page_size = PAGE_SIZE if most is None else min(most - len(items), PAGE_SIZE)
        page: Any = await caller.call(request, reply)
        items += getattr(page, field)
        if not page.next_page_token:
            break
        request.page_token = page.next_page_token
    return items


async def list_everywhere(
    caller: Caller,
    request: Message,
    reply: type[Message],
    field: str,
    *,
    newest_first: bool = False,
    most: int | None = None,
) -> Listing[Any]:
    listing = await on_every_node(caller, lambda node: pages(node, request, reply, field, most))
    listing.sort(key=lambda item: item.created_unix_ms, reverse=newest_first)
    return Listing(listing[:most], listing.unreached)
