import io
import os
import signal
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest
import requests
from waitress.adjustments import Adjustments

from firmspace.runtime import server
from firmspace.site.management.commands import demo
from tests.servers.product import PATIENCE


@pytest.mark.each_database
def test_a_reply_under_way_is_sent_whole_before_stopping(transactional_db, settings, monkeypatch):
    body = b"x" * 2**24  # more than a socket's buffers hold

    def application(environ, start_response):
        os.kill(os.getpid(), signal.SIGTERM)
        start_response("200 OK", [("Content-Length", str(len(body)))])
        return [body]

    monkeypatch.setattr(server, "get_wsgi_application", lambda: application)
    settings.PUBLIC_URL_IS_SET = False
    listener = server.listen(server.LOOPBACK, 0)
    with ThreadPoolExecutor() as pool:
        reply = pool.submit(requests.get, settings.PUBLIC_URL, timeout=PATIENCE)
        server.serve(listener, io.StringIO(), "")

        assert len(reply.result().content) == len(body)


def test_a_content_type_that_django_cannot_read_is_a_bad_request():
    parser = server._Parser(Adjustments())
    parser.received(b"POST /hooks/x HTTP/1.1\r\nContent-Type: a/b; c*=nonsense''%ff\r\n\r\n")
    assert (parser.error.code, parser.error.body) == (400, "The Content-Type cannot be read.")


def test_the_demo_takes_a_free_port_when_the_usual_one_is_busy(settings, monkeypatch):
    settings.PUBLIC_URL_IS_SET = False
    with socket.create_server((server.LOOPBACK, 0)) as other:
        monkeypatch.setattr(server, "PORT", other.getsockname()[1])
        with demo._listen(None) as listener:
            port = listener.getsockname()[1]

    assert port != server.PORT
    assert f"http://localhost:{port}" == settings.PUBLIC_URL
