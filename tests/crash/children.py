"""Real processes on the test's database, with the product's own settings and the test's clock.

    child = children.start(sweep, pause_after="rules.engine.executors.local.conclude")
    child.wait_until_paused()
    child.kill()

Any module-level function can be run; its arguments and result are pickled. A command is
`children.start(call_command, "sweep")`.
"""

import os
import signal
from multiprocessing import Pipe

import time_machine
from django.conf import settings
from django.db import connection
from django.utils import timezone

from tests.crash.child import main, pause
from tests.servers.forks import WITH_LIBRARIES, WITH_PRODUCT, Fork

PATIENCE = 120  # seconds; only keeps a broken test from hanging


def environment(**extra):
    """What makes any process of the product use the test's database and keys."""
    database = connection.settings_dict
    if connection.vendor == "sqlite":
        url = "sqlite:///{NAME}".format(**database)
    else:
        url = "postgres://{USER}@{HOST}:{PORT}/{NAME}".format(**database)
    return {
        **os.environ,
        "DJANGO_SETTINGS_MODULE": "firmspace.settings",
        "FIRMSPACE_DATA_DIR": str(settings.DATA_DIR),
        "DATABASE_URL": url,
        **extra,
    }


class Child:
    def __init__(self, function, args, env, pause_before, pause_after):
        self.pipe, theirs = Pipe()
        server = WITH_LIBRARIES if "REDIS_URL" in env else WITH_PRODUCT  # Redis adds an app
        with theirs:
            self.process = Fork(environment(**env), main, theirs, server=server)
        now = timezone.now() if time_machine.escape_hatch.is_travelling() else None
        self.pipe.send((function, args, now, pause_before, pause_after))

    def wait_until_paused(self):
        self._expect("paused")
        return self

    def resume(self):
        self.pipe.send(None)
        return self

    def result(self):
        value = self._expect("returned")
        self.process.wait(PATIENCE)
        return value

    def kill(self):
        """SIGKILL: no handler runs, and nothing is cleaned up."""
        self.process.kill()
        assert self.process.wait() == -signal.SIGKILL, "the child had already ended"

    def _expect(self, wanted):
        assert self.pipe.poll(PATIENCE), f"the child has not {wanted}"
        what, value = self.pipe.recv()
        assert what == wanted, f"the child has {what}: {value}"
        return value


class Children:
    """Kills on exit whichever of its children still run."""

    def __init__(self):
        self.started = []

    def start(self, function, *args, env=None, pause_before=None, pause_after=None):
        """`pause_before` and `pause_after` name a function, as for `mock.patch`."""
        self.started.append(Child(function, args, env or {}, pause_before, pause_after))
        return self.started[-1]

    def race(self, *calls, env=None):
        """Start each (function, *args) at the same instant, and return their results."""
        runners = [self.start(_on_the_signal, *call, env=env) for call in calls]
        for runner in runners:
            runner.wait_until_paused()
        for runner in runners:
            runner.resume()
        return [runner.result() for runner in runners]

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        for child in self.started:
            child.process.kill()
            child.process.wait()
            child.pipe.close()


def _on_the_signal(function, *args):
    connection.ensure_connection()
    pause()
    return function(*args)
