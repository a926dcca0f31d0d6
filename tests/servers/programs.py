"""Finds the programs that tests start, and the ports they listen on."""

import os
import shutil
import signal
import socket
import sys
import time
from pathlib import Path

import pytest


def find_program(name, *folders):
    """A missing program skips the test, except in CI, where nothing may go untested."""
    path = os.pathsep.join([os.environ["PATH"], "/usr/sbin", *map(str, folders)])
    if found := shutil.which(name, path=path):
        return Path(found)
    if os.environ.get("CI"):
        pytest.fail(f"{name} is not installed", pytrace=False)
    pytest.skip(f"{name} is not installed")


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_until(condition, timeout=60):
    """For a signal from another process. The timeout only keeps a broken test from hanging."""
    deadline = time.monotonic() + timeout
    while not (result := condition()):
        assert time.monotonic() < deadline, "the awaited state never came"
        time.sleep(0.02)
    return result


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def unwind_when_stopped():
    """For a script: the servers that it has started end with it, also if the terminal closes."""
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: sys.exit("Stopped."))
