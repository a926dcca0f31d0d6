from firmspace.crm.models import Notification

NO_TASK = {"field": "deal.open_tasks", "op": "eq", "value": "0"}
MONDAYS = {"every": "week", "on": [1], "at": "08:00"}


def scheduled(firm, timetable=None, **values):
    """By default: a task each Monday at 08:00. The clock starts on Monday, 1 March, at 09:00."""
    defaults = {"name": "Weekly", "delay": "now", "message": "Weekly {{ deal.title }}"}
    params = MONDAYS | (timetable or {})
    return firm.rule(trigger="schedule", trigger_params=params, **defaults | values)


def digest(firm, timetable=None, **values):
    """By default: each Monday at 08:00, each owner is notified of their open deals."""
    defaults = {"action": "notify", "message": "{{ digest.lines }}"}
    return scheduled(
        firm, {"over": "deals", "digest": True} | (timetable or {}), **defaults | values
    )


def notified(firm):
    return [(note.user.name, note.body) for note in firm.all(Notification)]
