import json
from collections import Counter
from zipfile import ZipFile

import pytest

from firmspace.companies.models import User
from firmspace.crm.models import Task
from firmspace.mail.models import Mailbox
from firmspace.outbound.secrets import reveal
from firmspace.site.backups import restoring
from firmspace.site.backups.schema import Schema
from rules.engine.sweep import drain
from rules.models import Job, Status
from tests.releases import KEPT
from tests.site.backups import run

PAGES = ["/deals/", "/documents/", "/journal/", "/upcoming/", "/inbox/", "/admin/rules/rule/"]


def rows_in(backup):
    with ZipFile(backup) as archive:
        tables = json.loads(archive.read("manifest.json"))["tables"]
        return Counter({t: archive.read(f"tables/{t}.jsonl").count(b"\n") for t in tables})


@pytest.mark.parametrize("backup", sorted(KEPT.glob("*.zip")), ids=lambda path: path.stem)
def test_a_releases_data_opens_whole_and_its_waiting_job_runs(
    backup, transactional_db, clock, client, settings, tmp_path, monkeypatch
):
    settings.SECRET_KEY_FILE, settings.ENCRYPTION_KEY_FILE = None, tmp_path / "encryption.key"
    settings.OUTBOUND = False  # its servers are long gone
    monkeypatch.setattr(restoring, "_hold_everything", lambda: 0)  # as in an upgrade

    run("restore", backup)

    tables = Schema.of_database().models.items()
    assert rows_in(backup) <= Counter({name: model._base_manager.count() for name, model in tables})
    jobs = list(Job.across_companies.all())
    assert {job.status for job in jobs} == set(Status.values)
    assert reveal(Mailbox.across_companies.get().password)
    client.force_login(User.objects.get(email="owner@sample.example"))
    for page in [*PAGES, *{job.status: f"/jobs/{job.pk}/" for job in jobs}.values()]:
        assert client.get(page).status_code == 200, page
    clock.advance(hours=1)
    drain()
    assert Task.across_companies.filter(title="Waited for the upgrade").count() == 1
