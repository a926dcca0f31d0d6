"""Fills a new installation through the services, and writes down what it holds and offers."""

import json
import re
import socket
import sys
from contextlib import ExitStack
from datetime import UTC, datetime
from pathlib import Path
from zipfile import ZipFile

import time_machine
import trustme
from django.apps import apps
from django.conf import settings
from django.core.management import call_command
from django.db import connection
from django.test import Client
from django.test.utils import setup_test_environment

from rules.models import Attempt, Job, Status
from tests.backups import run
from tests.compatibility import names, openapi, python_names, sample
from tests.compatibility.release import ROOT
from tests.servers.fixtures import Network
from tests.servers.model import ModelServer
from tests.site.sealed.routes import all_routes

NOW = datetime(2027, 3, 1, 8, tzinfo=UTC)


@time_machine.travel(NOW, tick=False)
def freeze(folder):
    """Writes nothing unless all is well."""
    setup_test_environment()
    call_command("makemigrations", check=True, dry_run=True, verbosity=0)
    call_command("migrate", verbosity=0)
    acme, known = _fill()
    _check_that_nothing_is_missing()
    run("backup", backup := settings.DATA_DIR / "backup.zip")
    files = {"database.sql": "".join(f"{line}\n" for line in connection.connection.iterdump())}
    # Only now, because a visit may write.
    known |= {"now": NOW.isoformat(), "paths": _paths_that_open(acme)}
    described = {"sample": known, "names": names.today(), "openapi": openapi.today()}
    described["python"] = python_names.today()
    for name, content in described.items():
        files[f"{name}.json"] = json.dumps(content, indent=1, ensure_ascii=False) + "\n"
    with ZipFile(backup) as archive:
        _check_for_traces(*files.values(), *(archive.read(n).decode() for n in archive.namelist()))

    folder.mkdir(parents=True, exist_ok=True)
    (folder / backup.name).write_bytes(backup.read_bytes())
    for name, text in files.items():
        (folder / name).write_bytes(text.encode())


def _fill():
    authority = trustme.CA()
    settings.CA_BUNDLE = str(settings.DATA_DIR / "ca.pem")
    authority.cert_pem.write_to_path(settings.CA_BUNDLE)
    with ExitStack() as stack, ModelServer(authority) as model:
        model.become_the_provider(settings)
        filled = sample.fill(Network(authority, settings, stack), model)
    Attempt.across_companies.update(worker="worker.example:1")
    return filled


def _check_that_nothing_is_missing():
    ours = [model for model in apps.get_models() if model._meta.app_label in names.our_apps()]
    empty = [model._meta.label for model in ours if not model._base_manager.exists()]
    assert not empty, f"The sample has no row of {empty}."
    unseen = set(Status.values) - set(Job.across_companies.values_list("status", flat=True))
    assert not unseen, f"The sample has no job that is {unseen}."


def _paths_that_open(firm):
    client = Client(headers={"Authorization": f"Bearer {firm.api.secret}"})
    client.force_login(firm.owner)
    routes = [route for route in all_routes() if "GET" in route.methods]
    # Rejected rows are a passing file beside the database. Of the admin, lists and forms will do.
    shown = re.compile(r"(?!rejected_rows|admin:)|admin:.*_change(list)?$")
    paths = [route.path(firm) for route in routes if shown.match(route.name)]
    return [path for path in paths if client.get(path).status_code == 200]


def _check_for_traces(*texts):
    folders = {str(path) for path in (ROOT, settings.DATA_DIR, Path.home(), sys.prefix)} - {"/"}
    for trace in folders | {socket.gethostname()} - {"localhost"}:
        as_a_word = re.compile(rf"(?<![\w+/-]){re.escape(trace)}(?![\w+=-])")
        assert not any(map(as_a_word.search, texts)), f"The sample names this machine: {trace}"
