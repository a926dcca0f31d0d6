"""The pool of idle sockets that 0.1.0 had. The product's own calls use urllib3's."""

import os
import selectors
import socket
import threading
import time

from firmspace.outbound.guard import Target
from firmspace.outbound.https import IDLE_SECONDS


class Pool:
    """A socket is either in here or with one thread."""

    def __init__(self) -> None:
        self._reset()
        os.register_at_fork(after_in_child=self._reset)

    def _reset(self) -> None:
        self._lock = threading.Lock()
        self._idle: list[tuple[float, Target, socket.socket]] = []  # oldest first

    def take(self, target: Target) -> socket.socket | None:
        with self._lock:
            while self._idle and self._idle[0][0] < time.monotonic() - IDLE_SECONDS:
                self._idle.pop(0)[2].close()
            for entry in [entry for entry in reversed(self._idle) if entry[1] == target]:
                self._idle.remove(entry)
                if _is_silent(sock := entry[2]):
                    return sock
                sock.close()
        return None

    def keep(self, target: Target, sock: socket.socket) -> None:
        with self._lock:
            self._idle.append((time.monotonic(), target, sock))


def _is_silent(sock: socket.socket) -> bool:
    """All that a server can have said between two requests is goodbye."""
    with selectors.DefaultSelector() as selector:
        selector.register(sock, selectors.EVENT_READ)
        return not selector.select(0)
