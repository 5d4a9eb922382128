"""Where the server listens, and the names by which it may be reached."""

import errno
import os
import socket
from contextlib import suppress
from dataclasses import dataclass
from ipaddress import IPv4Address, IPv6Address, ip_address
from urllib.parse import urlsplit

import psutil
from pydantic import HttpUrl, ValidationError

from yahtzee_env.errors import InputError, quoted


def listening(host: str, port: int) -> socket.socket:
    """A bound socket, so that a mistake shows before any slow start."""
    if not host.strip() or "/" in host:
        raise InputError(f"--host takes an address such as 0.0.0.0, not {quoted(host)}.")
    try:
        found = socket.getaddrinfo(host.strip("[]"), port, type=socket.SOCK_STREAM)
        family, kind, protocol, _, address = min(found, key=lambda one: one[0] != socket.AF_INET)
        listener = socket.socket(family, kind, protocol)
    except (OSError, UnicodeError):
        raise InputError(
            f"--host {quoted(host)} is no address. Try 0.0.0.0; a port goes in --port."
        ) from None
    try:
        # On Windows this option would let two servers share the port.
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, os.name != "nt")
        listener.bind(address)
        listener.listen(2048)
    except OSError as error:
        listener.close()
        flag = "--host" if error.errno == errno.EADDRNOTAVAIL else "--port"
        raise InputError(
            f"Cannot listen on {host}, port {port}: {error.strerror}. Try another {flag}."
        ) from None
    return listener


def public_address(text: str) -> str:
    """The address that `--public-url` gives, as a browser would spell it, with a final slash."""
    with suppress(ValidationError):
        url = HttpUrl(text.strip())
        if not (url.query or url.fragment or url.username or url.password):
            return str(url).rstrip("/?#") + "/"
    raise InputError(f"--public-url takes an address like https://dice.example.org, not {quoted(text)}.")


@dataclass(frozen=True)
class Site:
    urls: list[str]  # the best one to share comes first
    public: str | None
    names: frozenset[str]

    @classmethod
    def of(cls, host: str, listener: socket.socket, public: str | None) -> "Site":
        bound, port = listener.getsockname()[:2]
        addresses = _own_addresses(listener.family) if ip_address(bound).is_unspecified else [bound]
        urls = [f"http://{f'[{one}]' if ':' in one else one}:{port}/" for one in addresses]
        machine = socket.gethostname().lower()
        names = {"localhost", host.lower(), machine, f"{machine}.local", urlsplit(public or "").hostname}
        return cls([public, *urls] if public else urls, public, frozenset(filter(None, names)))

    @property
    def private(self) -> bool:
        """Whether only this computer can reach it."""
        return is_loopback(self.urls[0])

    def answers_to(self, host: str) -> bool:
        """Whether a host name is ours. Another site may point its own name here, to read our pages."""
        name = _name(f"//{host}")
        return name in self.names or _numeric(name) is not None

    def made(self, origin: str, host: str) -> bool:
        """Whether a page from that origin is our own."""
        public = urlsplit(self.public or "")
        if self.public and _name(origin) == public.hostname:
            return origin == f"{public.scheme}://{public.netloc}"
        return origin == f"http://{host}"

    def link(self, table: str, host: str) -> str:
        """A table's link to share. It uses the address that the host came by, if others can reach that."""
        own = f"http://{host}/"
        return f"{self.urls[0] if self.public or (is_loopback(own) and not self.private) else own}#/{table}"


def is_loopback(url: str) -> bool:
    address = _numeric(_name(url))
    return address.is_loopback or address.is_unspecified if address else _name(url) == "localhost"


def _name(url: str) -> str:
    try:
        return urlsplit(url).hostname or ""
    except ValueError:
        return ""


def _numeric(name: str) -> IPv4Address | IPv6Address | None:
    try:
        return ip_address(name)
    except ValueError:
        return None


def _own_addresses(family: int) -> list[str]:
    """This computer's addresses: home networks first, then any others, and loopback last."""
    up = {name for name, state in psutil.net_if_stats().items() if state.isup}
    cards = (addresses for name, addresses in psutil.net_if_addrs().items() if name in up)
    found = [ip_address(one.address) for card in cards for one in card if one.family == family]
    usable = [str(one) for one in found if not one.is_loopback and not one.is_link_local]
    usable.sort(key=lambda one: (not one.startswith("192.168."), not one.startswith("10.")))
    return [*usable, "127.0.0.1" if family == socket.AF_INET else "::1"]
