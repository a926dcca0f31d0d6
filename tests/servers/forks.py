"""Processes that are forked from one that has done the imports, which take most of a start."""

import atexit
import gc
import multiprocessing
import os
import tempfile
from multiprocessing import forkserver
from pathlib import Path
from unittest.mock import patch

# One that reads Django's settings when it is imported, as ninja does, cannot be here.
LIBRARIES = """
    babel.dates babel.numbers cryptography.fernet django.contrib.admin django.core.management
    django.db.migrations.executor django.test email_validator environ holidays imapclient
    jinja2.sandbox openpyxl prometheus_client psycopg pydantic.main pydantic.networks
    pydantic.types pytest redis reportlab.platypus requests rq standardwebhooks time_machine tqdm
    trustme aiosmtpd.smtp unittest.mock waitress
""".split()  # noqa: SIM905


def _server(modules):
    server = forkserver.ForkServer()
    server.set_forkserver_preload(modules)
    return server


WITH_LIBRARIES = _server(LIBRARIES)  # settings and product load anew in each fork
WITH_PRODUCT = _server([*LIBRARIES, "tests.servers.preloaded"])


class Fork(multiprocessing.get_context("forkserver").Process):
    """Calls a function in the project's folder, with `env` as the whole environment."""

    def __init__(self, env, function, *args, server=WITH_LIBRARIES):
        """The function's module must be importable without Django's settings."""
        super().__init__(target=_run, args=[env, function, args, server is WITH_PRODUCT])
        # By itself, multiprocessing has one server.
        with patch.object(forkserver, "connect_to_new_process", server.connect_to_new_process):
            self.start()

    def kill(self):
        if self.is_alive():  # or its id may be another's by now
            super().kill()

    def wait(self, timeout=None):
        self.join(timeout)
        assert self.exitcode is not None, "the process has not ended"
        return self.exitcode


def _run(env, function, args, has_product):
    from django.conf import settings

    assert has_product or not settings.configured, "one of LIBRARIES has read the settings"
    gc.freeze()  # or each collection would copy the pages that are shared with the server
    os.chdir(Path(__file__).parents[2])
    os.environ.clear()
    os.environ.update(env)
    tempfile.tempdir = None  # so that TMPDIR is read again
    if has_product:
        from tests.servers.preloaded import read_settings_again

        read_settings_again()
    try:
        function(*args)
    finally:
        atexit._run_exitfuncs()  # multiprocessing would leave them out
