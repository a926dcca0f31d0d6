"""The workflow of the manual, and how to read what is predicted for it."""

from tests.rules.workflows.building import at_least, branch, move, task, wait, workflow


def steps_of_follow_up(firm, first=None):
    call = branch("size", at_least(5000), then=[task("call", "Call about {{ deal.title }}")])
    talk = [move("talk", firm.negotiation), task("read", "Read {{ steps.reply.message.subject }}")]
    return [first or task("ask", delay="1d"), wait("reply", then=talk, otherwise=[call])]


def follow_up(firm, first=None, **values):
    return workflow(firm, *steps_of_follow_up(firm, first), **values)


def told(entries):
    """(key, day and time in Berlin, verdict) of each."""
    return [
        (
            e.job.rule.step_key,
            f"{e.at.astimezone(e.job.company.zone):%a %H:%M}",
            e.prediction.verdict,
        )
        for e in entries
    ]
