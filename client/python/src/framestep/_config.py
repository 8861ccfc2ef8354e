"""Where the daemon is, and who is calling."""

import hashlib
import os
import re
import secrets
import ssl
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple, Self, TypedDict, Unpack

import grpc

from ._errors import InvalidError
from ._options import refuse_misfits

FilePath = str | os.PathLike[str]

DEFAULT_ADDRESS = "127.0.0.1:7224"
MAX_OWNER_KEY = 256
NETWORK_ADDRESS = re.compile(
    r"(?:(?P<scheme>https?)://)?(?P<host>[\w.-]+|\[[\w:.%]+\])(?::(?P<port>\d{1,5}))?/?",
    re.IGNORECASE | re.ASCII,
)


class Overrides(TypedDict, total=False):
    """The fields of `Config`, as keyword arguments."""

    token: str | None
    owner: str | None
    grant: str | None
    ca: FilePath | None
    cert: FilePath | None
    key: FilePath | None
    patience: float
    timeout: float | None
    keep_alive: bool


@dataclass(frozen=True)
class Config:
    """A client's settings. It pickles, and its `repr` leaves the secrets out."""

    address: str = DEFAULT_ADDRESS
    """`host:port`, `http://host:port`, `https://host[:port]` or `unix:PATH`. A bare `host:port`
    uses TLS when `ca` or `cert` is set."""
    token: str | None = field(default=None, repr=False)
    owner: str | None = field(default=None, repr=False)
    """The owner key: any secret text. `None` makes a fresh one."""
    grant: str | None = field(default=None, repr=False)
    """Stands in for the token and the owner key, on one session."""
    ca: FilePath | None = None
    """A PEM file of the authorities to trust, in place of the system's."""
    cert: FilePath | None = None
    """With `key`, the PEM files of the client's identity for mutual TLS."""
    key: FilePath | None = None
    patience: float = 30.0
    """Seconds to go on resending a call after its first failure."""
    timeout: float | None = None
    """Seconds for each attempt. A step stops early to meet it."""
    keep_alive: bool = True
    """Renew the owner's leases in the background until the client is closed."""

    @classmethod
    def from_env(cls) -> Self:
        """As `FRAMESTEP_ADDR`, `_TOKEN`, `_OWNER`, `_GRANT`, `_CA`, `_CERT` and `_KEY` say."""
        names = ("token", "owner", "grant", "ca", "cert", "key")
        found: dict[str, Any] = {name: variable(name.upper()) for name in names}
        return cls(variable("ADDR") or DEFAULT_ADDRESS, **found)


def variable(suffix: str) -> str | None:
    """Empty counts as unset, as CI systems leave missing secrets."""
    return os.environ.get(f"FRAMESTEP_{suffix}", "").strip() or None


def resolve(daemon: Config | str | None, **overrides: Unpack[Overrides]) -> Config:
    """A `Config` stands alone; an address, or nothing, is completed from the environment."""
    refuse_misfits(overrides, Overrides.__annotations__)
    config = daemon if isinstance(daemon, Config) else Config.from_env()
    if isinstance(daemon, str):
        config = replace(config, address=daemon)
    if overrides.get("token") or overrides.get("owner"):
        config = replace(config, grant=None)
    return replace(config, **overrides)


def random_key() -> str:
    """A new owner key, token or request id."""
    return secrets.token_hex(16)


def is_sendable(text: str) -> bool:
    return text.isascii() and text.isprintable()


def sendable_key(key: str) -> str:
    """Any text may be an owner key; what metadata cannot carry is sent as its SHA-256."""
    if len(key) <= MAX_OWNER_KEY and key == key.strip() and is_sendable(key):
        return key
    return hashlib.sha256(key.encode(errors="surrogateescape")).hexdigest()


class Endpoint(NamedTuple):
    target: str
    credentials: grpc.ChannelCredentials | None


def endpoint(config: Config) -> Endpoint:
    address = config.address.strip()
    if address.startswith("unix:") and address != "unix:":
        return Endpoint(address, None)
    parts = NETWORK_ADDRESS.fullmatch(address)
    if not parts or not (parts["scheme"] or parts["port"]) or int(parts["port"] or 0) > 0xFFFF:
        forms = "host:port, http://host:port, https://host:port or unix:PATH"
        raise InvalidError(f"{config.address!r} is not a daemon's address; write {forms}")
    scheme = parts["scheme"] or ("https" if config.ca or config.cert else "http")
    secure = scheme.lower() == "https"
    port = parts["port"] or (443 if secure else 80)
    return Endpoint(f"dns:///{parts['host']}:{port}", credentials(config) if secure else None)


def credentials(config: Config) -> grpc.ChannelCredentials:
    if bool(config.cert) != bool(config.key):
        raise InvalidError("mutual TLS needs both FRAMESTEP_CERT and FRAMESTEP_KEY")
    # gRPC would trust only its own list, not the system's.
    paths = (config.ca or ssl.get_default_verify_paths().cafile, config.key, config.cert)
    pems = [
        Path(path).read_bytes().removeprefix(b"\xef\xbb\xbf") if path else None for path in paths
    ]
    # gRPC accepts anything here, and later fails without saying why.
    try:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        if config.ca:
            context.load_verify_locations(config.ca)
        if config.cert:
            context.load_cert_chain(config.cert, config.key, password="")
    except ssl.SSLError as error:
        raise InvalidError(
            f"TLS cannot be set up ({error.reason or 'unreadable PEM'}); FRAMESTEP_CA, "
            "FRAMESTEP_CERT and FRAMESTEP_KEY must name PEM files, the key without a password"
        ) from error
    return grpc.ssl_channel_credentials(*pems)
