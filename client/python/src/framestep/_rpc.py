"""What the client knows of each request: its RPC, its node and whether it changes anything."""

import re
from typing import NamedTuple

from google.protobuf.message import Message

from . import v1
from ._errors import InvalidError

MODULES = [module for name, module in vars(v1).items() if name.endswith("_pb2")]
# A lost reply to one of these leaves nothing to settle.
HARMLESS = re.compile(
    "Call|Clip|Disassemble|Draw|Evaluate|Explain|Export|Find|Get|Inspect|List|Measure|Merge|"
    "Observe|Plan|Read|Renew|Report|Review|Search|Upload"
)
ID_FIELDS = ("session_id", "checkpoint_id", "recording_id", "exploration_id")
ID = re.compile(r"([a-z0-9-]{1,63})\.")


class Rpc(NamedTuple):
    name: str
    path: str
    changes: bool
    routed_by: tuple[str, ...]
    """The first of these fields that has an id decides which node is asked."""


def all_rpcs() -> dict[str, Rpc]:
    rpcs = {}
    for module in MODULES:
        for service in module.DESCRIPTOR.services_by_name.values():
            for method in service.methods:
                fields = method.input_type.fields_by_name
                # In a listing, the session is only a filter.
                is_listing = method.name in ("ListCheckpoints", "ListRecordings")
                ids = () if is_listing else ID_FIELDS
                rpcs[method.input_type.name] = Rpc(
                    name=method.name,
                    path=f"/{service.full_name}/{method.name}",
                    changes=not HARMLESS.match(method.name),
                    routed_by=tuple(name for name in ids if name in fields),
                )
    return rpcs


RPCS = all_rpcs()


def rpc_of(request: Message) -> Rpc:
    try:
        return RPCS[request.DESCRIPTOR.name]
    except KeyError:
        raise InvalidError(f"{request.DESCRIPTOR.name} is not a request") from None


def node_of(any_id: str) -> str | None:
    found = ID.match(any_id)
    return found[1] if found else None
