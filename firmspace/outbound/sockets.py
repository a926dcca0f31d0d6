"""Opens guarded connections. Whatever fails here has provably sent nothing."""

import socket
import ssl
from functools import cache

import certifi
from django.conf import settings
from django.utils.translation import gettext as _

from firmspace.outbound import guard
from firmspace.outbound.deadline import Deadline
from firmspace.outbound.errors import CallFailed, ErrorClass
from firmspace.outbound.guard import Target
from firmspace.web import waiting

NOT_CALLED = ("outbound_off", "too_many_waiting")  # these say nothing about the other side


def require_outbound() -> None:
    """Every call begins here."""
    if not settings.OUTBOUND:
        message = _("This installation sends nothing: FIRMSPACE_OUTBOUND is off.")
        raise CallFailed(ErrorClass.TRANSIENT, "outbound_off", message, blames_dependency=False)
    if not waiting.step_aside():
        message = _("Too many requests are waiting for other systems. Try again in a minute.")
        raise CallFailed(ErrorClass.TRANSIENT, "too_many_waiting", message, blames_dependency=False)


def connect(target: Target, deadline: Deadline, *, tls: bool) -> socket.socket:
    require_outbound()
    try:
        sock = _first_to_answer(target, deadline)
        return secure(sock, target) if tls else sock
    except OSError as error:
        raise not_reached(target, error, deadline) from error


def secure(sock: socket.socket, target: Target) -> ssl.SSLSocket:
    return tls_context(settings.CA_BUNDLE).wrap_socket(sock, server_hostname=target.host)


def not_reached(target: Target, error: Exception, deadline: Deadline) -> CallFailed:
    """For an error that came before anything was handed over."""
    if deadline.passed or isinstance(error, TimeoutError):
        code, message = "timeout", _("%(target)s did not answer in time.")
    elif isinstance(error, socket.gaierror):
        code, message = "host_not_found", _("The host %(target)s was not found.")
    elif isinstance(error, ssl.SSLCertVerificationError):
        code = "bad_certificate"
        message = _("The certificate of %(target)s cannot be trusted: %(reason)s")
    elif isinstance(error, ssl.SSLError):
        code, message = "tls_failed", _("No encrypted connection to %(target)s came about.")
    else:
        code, message = "unreachable", _("%(target)s cannot be reached.")
    details = {"target": target, "reason": getattr(error, "verify_message", "")}
    return CallFailed(ErrorClass.TRANSIENT, code, message % details)


def unanswered(target: Target, deadline: Deadline) -> CallFailed:
    """For an error that came once the other side may have had everything."""
    if deadline.passed:
        message = _("%(target)s did not confirm within %(seconds)g seconds. It may have arrived.")
    else:
        message = _("%(target)s broke off without confirming. It may have arrived.")
    details = {"target": target, "seconds": deadline.seconds}
    return CallFailed(ErrorClass.UNKNOWN, "outcome_unknown", message % details)


def _first_to_answer(target: Target, deadline: Deadline) -> socket.socket:
    *others, last = guard.addresses(target, deadline.left())
    for address in others:
        try:
            # An address that swallows packets must leave time for the next.
            return _open(address, target.port, deadline.left() / 3, deadline)
        except OSError:
            continue
    return _open(last, target.port, deadline.left(), deadline)


def _open(address: str, port: int, seconds: float, deadline: Deadline) -> socket.socket:
    sock = socket.create_connection((address, port), seconds)
    try:
        sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        deadline.watch(sock)
    except OSError:
        sock.close()
        raise
    return sock


@cache
def tls_context(extra_authorities: str) -> ssl.SSLContext:
    """Loading the authorities costs more than a whole call, so it is done once."""
    context = ssl.create_default_context(cafile=certifi.where())
    if extra_authorities:
        try:
            context.load_verify_locations(extra_authorities)
        except OSError as error:
            message = _("The certificates in FIRMSPACE_CA_BUNDLE cannot be read.")
            raise CallFailed(ErrorClass.TRANSIENT, "bad_ca_bundle", message) from error
    return context
