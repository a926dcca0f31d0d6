from firmspace.crm.models import Deal
from rules.models import Job
from rules.undo import undoing


def mover(firm, to=None, **values):
    """By default: move a deal that enters Offer to Lost, at once."""
    move = {"action": "move_stage", "params": {"stage_id": (to or firm.lost).pk}}
    return firm.rule(**{"name": "Tidy up", "delay": "now", "message": ""} | move | values)


def undo(firm, jobs=None):
    """How many were undone, and the reasons for what stays. The preview must have foretold both."""
    jobs = firm.all(Job) if jobs is None else jobs
    foretold = undoing.undo(firm.actor, jobs, dry_run=True)
    assert undoing.undo(firm.actor, jobs) == foretold
    return foretold.undone, list(foretold.kept.values())


def stages(firm):
    return list(firm.all(Deal).values_list("stage__name", flat=True))
