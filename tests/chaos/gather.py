"""Reads what has arrived and what the product says, one company at a time."""

from collections import Counter, defaultdict
from itertools import count

import requests

from firmspace.companies import tokens
from firmspace.crm.models import Note, Task
from rules.engine.results.retry import GAPS
from rules.models import Job, Rule, Run
from tests.chaos import runs
from tests.chaos.count import Case
from tests.servers.programs import wait_until

NO_JOB = None, None, 0
PAGE = 200


def ways_of(sample):
    jobs = defaultdict(dict)
    rows = sample.firm.all(Job).exclude(run=None)
    for run_id, key, status in rows.values_list("run", "rule__step_key", "status"):
        jobs[run_id][key] = status
    rows = sample.firm.all(Run).values_list("event__data__deal__title", "status", "pk")
    stored = {deal: (status, jobs[pk]) for deal, status, pk in rows}
    return [
        runs.Way(deal, sample.stays[deal], reply, *stored.get(deal, (None, {})))
        for deal, reply in sample.replies.items()
    ]


def cases(scene, ways):
    """A case for each text that should have arrived somewhere, or has. `ways` are by company."""
    inbox = open_incidents(scene)
    arrived = {kind: receiver.effects.copy() for kind, receiver in scene.books.items()}

    def case(kind, text, is_wanted, effects, job):
        status, incident, retries = job
        # For a task or a note, being there is the confirmation.
        confirmed = text in scene.books[kind].confirmed if kind in scene.books else effects > 0
        said = status, incident in inbox, retries < len(GAPS)
        return text, Case(kind, is_wanted, effects, confirmed, *said)

    def unasked(books, jobs):
        for kind, rest in books.items():
            for text, effects in rest.items():
                yield case(kind, text, False, effects, jobs.get(text, NO_JOB))

    for sample, its_ways in zip(scene.workload.samples, ways, strict=True):
        jobs = _jobs(sample)
        tables = {"task": _texts(sample, Task, "title"), "note": _texts(sample, Note, "body")}
        books = tables | arrived
        for kind, text, is_wanted in _expected(sample, its_ways):
            yield case(kind, text, is_wanted, books[kind].pop(text, 0), jobs.get(text, NO_JOB))
        yield from unasked(tables, jobs)
    yield from unasked(arrived, {})
    yield from scene.workload.connected.cases(inbox)


def _expected(sample, ways):
    for name, kind in sample.rules.items():
        for deal, stays in sample.stays.items():
            yield sample.kind(kind), runs.text_of(name, deal), stays
    for way in ways:
        for key in runs.KINDS.keys() & way.expected()[0]:
            yield sample.kind(runs.KINDS[key]), runs.text_of(key, way.deal), True


def _jobs(sample):
    """By the text of its effect, what each job says."""
    rules = Rule.objects.of(sample.firm.company).values_list("pk", "step_key", "name")
    names = {pk: key or name for pk, key, name in rules}
    rows = sample.firm.all(Job).order_by()
    rows = rows.values_list("rule", "deal_id", "status", "incident", "retries")
    return {runs.text_of(names[row[0]], sample.titles.get(row[1])): row[2:] for row in rows}


def _texts(sample, model, column):
    return Counter(sample.firm.all(model).order_by().values_list(column, flat=True))


def open_incidents(scene):
    """As each company's owner gets them from the server."""
    url, ids = wait_until(lambda: scene.crew.tend() or scene.crew.url), set()
    with requests.Session() as session:
        session.trust_env = False
        for firm in scene.workload.firms:
            token = tokens.issue(firm.company, firm.owner, "Chaos", ["*"])
            session.headers["Authorization"] = f"Bearer {token}"
            for offset in count(step=PAGE):
                query = {"open": "true", "limit": PAGE, "offset": offset}
                reply = session.get(f"{url}/api/v1/incidents", params=query, timeout=60)
                reply.raise_for_status()
                ids |= (page := {incident["id"] for incident in reply.json()["items"]})
                if len(page) < PAGE:
                    break
    return ids
