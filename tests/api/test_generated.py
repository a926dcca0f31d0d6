"""Requests made up from the OpenAPI description, for every operation in it. None may give a 500."""

import re
from collections import Counter

import pytest
import schemathesis
from django.core.wsgi import get_wsgi_application
from hypothesis import HealthCheck, Phase, given, seed, settings
from schemathesis import GenerationMode

from rules.models import Job
from tests.api.samples import SAMPLES
from tests.rules.inbox.trouble import dead_letters, held_mails
from tests.servers.crms import STAND_INS

EXAMPLES = 4  # for each operation


@pytest.mark.long
@pytest.mark.each_database
def test_no_request_gives_a_500(api, firm, network, mail_server, endpoint):
    ids = {"incidents": dead_letters(firm, "Ada").pk, "jobs": firm.all(Job).get().pk}
    ids["mailboxes"] = network.mailbox(firm, mail_server).pk
    ids["reviews"] = held_mails(firm, "Bo")[0].pk
    ids |= {sample.path: sample.add(firm, api) for sample in SAMPLES if sample.path not in ids}
    ids["webhook-endpoints"] = endpoint.pk
    ids["event-sources"] = api.create("event-sources", name="shop")["id"]
    ids["suppressions"] = api.create("suppressions", email="gone@client.example")["id"]
    firm.rule(trigger="deal.created", delay="now", action="external", params={"topic": "t"})
    firm.deal()
    [work] = api.post("work/claim", {"topic": "t"}).json()["items"]
    ids["work"] = work["job_id"]
    crm = network.start(STAND_INS["pipedrive"](network.authority))
    connection = api.create("connections", kind="pipedrive", token=crm.token, base_url=crm.url)
    ids["connections"] = connection["id"]
    references = {f"{path[:-1]}_id": pk for path, pk in ids.items()} | {"token": work["token"]}
    # Or else made-up addresses would be called, or looked up.
    references |= {"url": endpoint.url, "smtp_host": "127.0.0.1", "imap_host": "127.0.0.1"}
    references |= {
        "smtp_port": mail_server.port,
        "imap_port": mail_server.port,
        "base_url": crm.url,
    }
    schema = schemathesis.openapi.from_wsgi("/api/v1/openapi.json", get_wsgi_application())
    operations = [result.ok() for result in schema.get_all_operations()]
    statuses, crashes = Counter(), []

    def send(case):
        if "id" in (case.path_parameters or {}):
            case.path_parameters["id"] = ids[re.sub("^/api/v1", "", case.path).split("/")[1]]
        if isinstance(case.body, dict):
            case.body |= {name: pk for name, pk in references.items() if name in case.body}
        status = case.call(headers={"Authorization": f"Bearer {api.secret}"}).status_code
        statuses[status] += 1
        if status >= 500:
            crashes.append((case.method, case.path, case.path_parameters, case.query, case.body))

    bounded = settings(
        max_examples=EXAMPLES,
        deadline=None,
        database=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    for operation in sorted(operations, key=lambda each: each.method.upper() == "DELETE"):
        cases = operation.as_strategy() | operation.as_strategy(GenerationMode.NEGATIVE)
        seed(1)(bounded(given(cases)(send)))()

    assert crashes == []
    assert sum(n for status, n in statuses.items() if status < 300) > len(operations), statuses
