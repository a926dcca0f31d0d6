"""The product's processes, kept running as cron and a service manager would keep them."""

import multiprocessing
import os
import re
import signal
import threading
import time
from contextlib import suppress
from itertools import cycle, repeat
from multiprocessing import forkserver

from tests.chaos.inside import limit_files, manage

FORKS = multiprocessing.get_context("forkserver")
FORKS.set_forkserver_preload(["tests.chaos.preload", "tests.chaos.inside"])

COMMANDS = {
    # In turns. A plain sweep calls nobody while a company's 25 oldest jobs are all local.
    "cron": cycle(["sweep", "sweep --drain --seconds 2"]),
    "serve": repeat("serve --port 0"),
    "rq 1": repeat("rqworker"),
    "rq 2": repeat("rqworker"),
    "rqcron": repeat("rqcron"),
}
STAYING = ("serve", "rq 1", "rq 2")
WORKERS = ("cron", *STAYING)  # those that run jobs
RESTART_PAUSE = 0.5  # seconds
NO_DATABASE = "The database cannot be used"
STACK = re.compile(r'Traceback|File \\?"|"stack"')
TOKEN = re.compile(r"(access|refresh)\.[\w-]{40}")


class Process:
    def __init__(self, name, *options):
        self.name, self.lines, self.is_up, self.ended_at = name, [], False, None
        ours, theirs = FORKS.Pipe(duplex=False)  # a file would be lost to the full disk
        command = next(COMMANDS[name]).split()
        with theirs:
            self.child = FORKS.Process(target=manage, args=[command, theirs, *options])
            self.child.start()
        self.pid = self.child.pid
        threading.Thread(target=self._listen, args=[ours], daemon=True).start()

    def _listen(self, pipe):
        with pipe, open(pipe.fileno(), closefd=False) as output:
            for line in output:
                self.lines.append(line.rstrip())
        self.ended_at = time.monotonic()

    def said(self, words):
        return sum(words in line for line in self.lines)

    def wait(self):
        self.child.join()
        return self.child.exitcode

    @property
    def was_refused(self):
        """It has ended with the one line that says that the database is away or full."""
        return bool(self.lines) and self.lines[-1].startswith(f"CommandError: {NO_DATABASE}")

    def kill(self):
        """Whether it was still running."""
        if self.child.is_alive():
            self.child.kill()
        return self.wait() == -signal.SIGKILL


class Crew:
    def __init__(self, env, redis, options):
        os.environ.update(env)
        forkserver.ensure_running()  # it imports the product while the companies are set up
        self.redis, self.options = redis, options
        self.running, self.all, self.deaths = {}, [], []
        self.kept_down = set()
        self.disk_is_full = False

    def __enter__(self):
        self.tend()
        return self

    def __exit__(self, *exception):
        for process in self.all:
            process.kill()

    def tend(self):
        """Start whatever is missing, and note who has ended without a reason."""
        for name, process in list(self.running.items()):
            pause = self.options.cron if name == "cron" and not self.kept_down else RESTART_PAUSE
            if process.ended_at and time.monotonic() > process.ended_at + pause:
                del self.running[name]
                status = process.wait()
                if name != "cron" or not (status == 0 or process.was_refused):
                    self.deaths.append(f"{name} ended with {status}: {process.lines[-1:]}")
        for name in COMMANDS.keys() - self.running.keys() - self.kept_down:
            self.running[name] = self.start(name)

    def start(self, name):
        self.all.append(process := Process(name, self.options, self.disk_is_full))
        return process

    def kill(self, name):
        """SIGKILL, unless it has ended already. `tend` starts it again."""
        was_running = name in self.running and self.running[name].kill()
        if was_running:
            del self.running[name]
        return was_running

    def name_of(self, pid):
        return next((name for name, process in self.running.items() if process.pid == pid), None)

    @property
    def url(self):
        lines = self.running["serve"].lines
        found = (re.search(r"Firmspace is at (\S+)/ ", line) for line in lines)
        return next((match[1] for match in found if match), None)

    def is_up(self):
        """Past the start, at which a command rightly refuses a database that is away."""
        keys = self.redis.client.smembers("rq:workers")
        pids = {int(self.redis.client.hget(key, "pid") or 0) for key in keys}
        workers = [self.running["rq 1"], self.running["rq 2"]]
        for worker in workers:
            worker.is_up |= worker.pid in pids
        return all(worker.is_up for worker in workers) and self.url

    def fill_disk(self, is_full):
        self.disk_is_full = is_full
        for process in self.all:
            if process.child.is_alive():
                with suppress(ProcessLookupError):  # a sweep that has just ended
                    limit_files(process.pid, is_full)

    def logged(self, pattern):
        lines = ((process.name, line) for process in self.all for line in process.lines)
        return [f"{name}: {line}" for name, line in lines if pattern.search(line)]
