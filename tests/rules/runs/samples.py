import html
import re

from rules.models import Run
from tests.rules.workflows.building import at_least, branch, mail, move, task, wait, workflow

TELL = {"on_failure": [task("tell")]}


def follow_up(firm, **values):
    """A task, three days for a reply, and without one a call about a large deal."""
    size = branch("size", at_least(5000), then=[task("call", "Call them", delay="1d")])
    reply = wait("reply", then=[move("talk", firm.negotiation)], otherwise=[size])
    return workflow(firm, task("prepare", "Prepare the offer"), reply, **values)


def failing(firm, **parts):
    """Its first step fails, since the firm has no mailbox."""
    return workflow(firm, mail(name="Ask", **parts), task("after", name="Call afterwards"))


def last_run(firm):
    return firm.all(Run).last()


def words(response):
    """What a reader sees of the page's own part."""
    assert response.status_code == 200
    content = response.text.partition("<main")[2]
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", content)).split())
