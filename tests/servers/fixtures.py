"""A mail server and webhook receivers that the product is allowed to reach, and nothing else."""

import socket
from contextlib import ExitStack
from types import SimpleNamespace

import pytest
import trustme

from firmspace.mail.services import mailboxes
from firmspace.outbound import guard, sockets
from firmspace.outbound.secrets import reveal
from firmspace.webhooks.services import endpoints
from tests.servers.model import ModelServer
from tests.servers.receiver import Receiver
from tests.servers.smtp import MailServer


class Network:
    def __init__(self, authority, settings, stack):
        self.authority, self.settings, self.stack = authority, settings, stack

    @property
    def environment(self):
        """For a child process, once all servers are started."""
        return {
            "FIRMSPACE_ALLOWED_TARGETS": ",".join(self.settings.ALLOWED_TARGETS),
            "FIRMSPACE_CA_BUNDLE": self.settings.CA_BUNDLE,
        }

    def mail_server(self, **options):
        server = MailServer(self.authority)
        vars(server).update(options)
        return self.start(server)

    def receiver(self):
        return self.start(Receiver(self.authority))

    def mailbox(self, firm, server, **values):
        defaults = {
            "address": f"sales@{firm.company.slug}.example",
            "smtp_host": "127.0.0.1",
            "smtp_port": server.port,
            "smtp_security": server.security,
            "password": server.password,
        }
        return mailboxes.create(firm.actor, **defaults | values)

    def endpoint(self, firm, receiver, **values):
        endpoint = endpoints.create(firm.actor, **{"url": receiver.url} | values)
        receiver.secrets.append(reveal(endpoint.secret))
        return endpoint

    def start(self, server):
        self.settings.ALLOWED_TARGETS = [*self.settings.ALLOWED_TARGETS, server.target]
        return self.stack.enter_context(server)


@pytest.fixture(scope="session")
def authority(tmp_path_factory):
    authority = trustme.CA()
    authority.path = str(tmp_path_factory.mktemp("authority") / "ca.pem")
    authority.cert_pem.write_to_path(authority.path)
    return authority


@pytest.fixture
def network(authority, settings):
    settings.CA_BUNDLE = authority.path
    with ExitStack() as stack:
        yield Network(authority, settings, stack)


@pytest.fixture
def mail_server(network):
    return network.mail_server()


@pytest.fixture
def receiver(network):
    return network.receiver()


@pytest.fixture
def mailbox(network, firm, mail_server):
    return network.mailbox(firm, mail_server)


@pytest.fixture
def endpoint(network, firm, receiver):
    return network.endpoint(firm, receiver)


@pytest.fixture
def model(authority, settings):
    """The operator's AI provider. It is private, plain http, and not an allowed target."""
    with ModelServer(authority) as server:
        server.become_the_provider(settings)
        yield server
    assert server.faults == []


class NoNetwork:
    """`names` is all that resolves, and `dialled` has each address that would have been called."""

    def __init__(self):
        self.names, self.asked, self.dialled = {}, [], []

    def getaddrinfo(self, host, port, **options):
        self.asked.append(host)
        if host not in self.names:
            raise socket.gaierror(socket.EAI_NONAME, "unknown")
        return [(0, 0, 0, "", (address, port)) for address in self.names[host]]

    def create_connection(self, address, timeout):
        self.dialled.append(address)
        raise ConnectionRefusedError


@pytest.fixture
def no_network(monkeypatch):
    """Fakes the resolver and the sockets of the outbound layer."""
    fake = NoNetwork()
    calls = {"getaddrinfo": fake.getaddrinfo, "create_connection": fake.create_connection}
    for module in (guard, sockets):
        monkeypatch.setattr(module, "socket", SimpleNamespace(**vars(socket) | calls))
    return fake
