"""Writes the files of the version in pyproject.toml: `make keep-release`, before tagging it."""

import json

from firmspace.site.api import api
from rules.engine import by_hand
from rules.engine.sweep import drain
from rules.models import Attempt, Job, Status
from tests.releases import KEPT
from tests.site.backups import run
from tests.site.sealed.filling import FilledFirm
from tests.test_installation import PROJECT


def test_keep(transactional_db, clock, network, model):
    firm, receiver = FilledFirm("sample", network, model), network.receiver()
    receiver.script(500)
    unanswered = {"endpoint_id": network.endpoint(firm, receiver).pk}
    firm.rule(stage=firm.lead, action="webhook", params=unanswered, delay="now")
    overtaken, unwanted = (firm.rule(stage=firm.lead) for _ in range(2))
    deal = firm.deal()
    drain()
    firm.move(deal, firm.lost)
    by_hand.cancel(firm.actor, firm.all(Job).get(rule=unwanted))
    firm.all(Job).filter(rule=overtaken).update(run_at=deal.created_at)
    drain()
    firm.rule(stage=firm.lead, message="Waited for the upgrade")
    firm.deal()
    firm.all(Attempt).update(worker="sample")  # instead of this machine's name
    assert set(firm.jobs()) == set(Status.values)

    KEPT.mkdir(exist_ok=True)
    run("backup", KEPT / f"{PROJECT['version']}.zip")
    (KEPT / f"{PROJECT['version']}.json").write_text(json.dumps(api.get_openapi_schema()) + "\n")
