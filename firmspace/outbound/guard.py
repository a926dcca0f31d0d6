"""Which places a company may make us call: public ones, and those that the operator allows."""

import re
import socket
import threading
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, replace
from ipaddress import IPv6Address, ip_address, ip_network
from urllib.parse import urlsplit

import idna
from django.conf import settings
from django.utils.translation import gettext as _

from firmspace.core.validation import refusal
from firmspace.outbound.errors import CallFailed, ErrorClass
from firmspace.web import waiting

LOOKUP_ON_SAVE_SECONDS = 0.5  # a person waits for it

_GLOBAL_UNICAST = ip_network("2000::/3")
# Some pass for global, and the tunnels among them can lead to any IPv4 address.
_SPECIAL = [ip_network(block) for block in ("192.0.0.0/24", "192.88.99.0/24", "2002::/16")]
_looked_up: ContextVar[Mapping[str, list[str]]] = ContextVar("looked_up")  # by host


@dataclass(frozen=True, slots=True)
class Target:
    host: str  # in ASCII
    port: int
    trusted: bool = False  # named by the operator, and so allowed to be private

    @classmethod
    def at(cls, host: str, port: int) -> "Target":
        with suppress(ValueError):
            return cls(str(ip_address(host)), port)
        with suppress(idna.IDNAError):
            # Python's own codec would turn straße.example into somebody else's strasse.example.
            name = host.lower() if host.isascii() else idna.encode(host, uts46=True).decode()
            if len(name) <= 253 and re.fullmatch(r"([\w-]{1,63}\.)*[\w-]{1,63}\.?", name):
                return cls(name, port)
        raise _refused("invalid_host", _("Enter a host name such as mail.example.org."))

    @classmethod
    def of_url(cls, url: str) -> "Target":
        try:
            parts = urlsplit(url)
            port = 443 if parts.port is None else parts.port
        except ValueError:
            raise _invalid_url() from None
        if parts.scheme != "https":
            raise _refused("webhook_not_https", _("The address must begin with https://."))
        if not (parts.hostname and port and url.isprintable()) or " " in url:
            raise _invalid_url()
        if "@" in parts.netloc:
            raise _refused("invalid_url", _("The address cannot hold a user name or password."))
        try:
            return cls.at(parts.hostname, port)
        except CallFailed:
            raise _invalid_url() from None

    @classmethod
    def of_operator(cls, url: str) -> "Target":
        parts = urlsplit(url)
        port = parts.port or (443 if parts.scheme == "https" else 80)
        return replace(cls.at(parts.hostname or "", port), trusted=True)

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


def is_public(address: str) -> bool:
    ip = ip_address(address)
    if isinstance(ip, IPv6Address) and ip not in _GLOBAL_UNICAST:
        return False
    return ip.is_global and not ip.is_multicast and not any(ip in block for block in _SPECIAL)


def addresses(target: Target, seconds: float) -> list[str]:
    """Where the target is now. Connect to these and never by name, or the answer could change."""
    found = [target.host] if _is_address(target.host) else _resolve(target, seconds)
    if not target.trusted:
        _refuse_private(target, found)
    return found


def _refuse_private(target: Target, found: list[str]) -> None:
    for address in found:
        names = {str(target), str(Target(address, target.port))}
        if not is_public(address) and names.isdisjoint(settings.ALLOWED_TARGETS):
            message = _(
                "%(target)s is in a private network. "
                "Whoever runs this installation can allow it in FIRMSPACE_ALLOWED_TARGETS."
            )
            raise _refused("private_target", message % {"target": target})


def check_on_save(target: Target) -> None:
    """A name that does not resolve now passes: every call checks again."""
    _refuse_private(target, _found_on_save(target.host))


@contextmanager
def looked_up(hosts: Iterable[str]) -> Iterator[None]:
    """Resolves now what will be saved in the block. On SQLite, all wait for a transaction."""
    known = dict(_looked_up.get({}))
    for host in filter(None, hosts):
        with suppress(CallFailed):  # saving will refuse it
            name = Target.at(host, 0).host
            known[name] = known[name] if name in known else _found_on_save(name)
    token = _looked_up.set(known)
    try:
        yield
    finally:
        _looked_up.reset(token)


def _found_on_save(host: str) -> list[str]:
    if _is_address(host):
        return [host]
    if host in (known := _looked_up.get({})):
        return known[host]
    if settings.OUTBOUND and waiting.step_aside():
        with suppress(OSError):
            return _resolve(Target(host, 0), LOOKUP_ON_SAVE_SECONDS)
    return []


@contextmanager
def checking(field: str) -> Iterator[None]:
    """Report what the guard refuses as an error in this field."""
    try:
        yield
    except CallFailed as failure:
        raise refusal(field, failure.message, failure.code) from None


def _is_address(host: str) -> bool:
    try:
        ip_address(host)
    except ValueError:
        return False
    return True


def _resolve(target: Target, seconds: float) -> list[str]:
    """In a thread, because the system's resolver takes no timeout."""
    answer: Future[list[str]] = Future()

    def ask() -> None:
        try:
            rows = socket.getaddrinfo(target.host, target.port, type=socket.SOCK_STREAM)
            answer.set_result(list(dict.fromkeys(str(row[4][0]) for row in rows)))
        except Exception as error:
            answer.set_exception(error)

    threading.Thread(target=ask, daemon=True).start()
    return answer.result(seconds)


def _invalid_url() -> CallFailed:
    return _refused("invalid_url", _("Enter an address such as https://example.org/hook."))


def _refused(code: str, message: str) -> CallFailed:
    return CallFailed(ErrorClass.PERMANENT, code, message, blames_dependency=False)
