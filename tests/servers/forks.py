"""Processes that are forked from one that has imported the libraries, and nothing of the product.

Importing the libraries takes two thirds of a start. Settings and product load anew in each fork.
"""

import atexit
import gc
import multiprocessing
import os
import tempfile
from pathlib import Path

# One that reads Django's settings when it is imported, as ninja does, cannot be here.
LIBRARIES = """
    babel.dates babel.numbers cryptography.fernet django.contrib.admin django.core.management
    django.db.migrations.executor django.test email_validator environ holidays imapclient
    jinja2.sandbox openpyxl prometheus_client psycopg pydantic.main pydantic.networks
    pydantic.types pytest redis reportlab.platypus requests rq standardwebhooks time_machine tqdm
    trustme aiosmtpd.smtp unittest.mock waitress
""".split()  # noqa: SIM905

FORKS = multiprocessing.get_context("forkserver")


class Fork(FORKS.Process):
    """Calls a function in the project's folder, with `env` as the whole environment."""

    def __init__(self, env, function, *args):
        """The function's module must be importable without Django's settings."""
        super().__init__(target=_run, args=[env, function, args])
        FORKS.set_forkserver_preload(LIBRARIES)
        self.start()

    def kill(self):
        if self.is_alive():  # or its id may be another's by now
            super().kill()

    def wait(self, timeout=None):
        self.join(timeout)
        assert self.exitcode is not None, "the process has not ended"
        return self.exitcode


def _run(env, function, args):
    from django.conf import settings

    assert not settings.configured, "one of LIBRARIES has read the settings"
    gc.freeze()  # or each collection would copy the pages that are shared with the server
    os.chdir(Path(__file__).parents[2])
    os.environ.clear()
    os.environ.update(env)
    tempfile.tempdir = None  # so that TMPDIR is read again
    try:
        function(*args)
    finally:
        atexit._run_exitfuncs()  # multiprocessing would leave them out
