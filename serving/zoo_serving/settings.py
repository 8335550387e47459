"""How a server is set up."""

import functools
import ipaddress
import os
import re
from dataclasses import dataclass, field
from pathlib import Path

from zoo import ZooError

_ORIGIN = re.compile(r"\*|[a-z][a-z0-9+.-]*://[^/?#\s*]+")


@dataclass(frozen=True)
class Settings:
    api_key: str | None = field(default_factory=lambda: os.environ.get("ZOO_API_KEY"), repr=False)
    open: bool = False
    """Answer anyone, with no key."""
    allow_hosts: tuple[str, ...] = ()
    """Names besides localhost by which a proxy on this machine may ask, with no key."""
    allow_origins: tuple[str, ...] = ()
    """The sites whose pages may call the server, or `*` for all."""
    queue: int = 64
    """How many requests a process takes on at once. The next gets a 503."""
    upload_timeout: float = 30.0
    """How many seconds a body may pause for."""
    batch: tuple[str, ...] = ()
    """Imported models whose rows are independent, so that their requests may be batched."""
    log: bool = True
    workers: int = 1
    """How many processes share the cores."""
    slot: int = 0
    """Which of them this is."""
    shared: Path | None = None
    """A scratch folder that those processes have in common."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "allow_origins", tuple(map(_origin, self.allow_origins)))


@functools.lru_cache(256)
def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.removeprefix("::ffff:")).is_loopback
    except ValueError:
        return host == "localhost"


def _origin(given: str) -> str:
    """As a browser writes it."""
    origin = given.lower().removesuffix("/")
    if not _ORIGIN.fullmatch(origin):
        raise ZooError(
            f"{given!r} is not an origin: give a scheme, a host and any port, with no path, as in "
            "https://shop.example:8443"
        )
    return origin.removesuffix(":443" if origin.startswith("https:") else ":80")
