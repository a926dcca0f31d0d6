from firmspace.crm.services import contacts, deals

SAYS = "{{ change.before }} > {{ change.after }}"


def watcher(firm, field, wanted=None, **values):
    """By default: when the field changes, at once, create the task “BEFORE > AFTER”."""
    trigger = "contact.changed" if field.startswith("customer.") else "deal.changed"
    params = {"field": field, **(wanted or {})}
    defaults = {"name": field, "delay": "now", "message": SAYS}
    return firm.rule(trigger=trigger, trigger_params=params, **defaults | values)


def mover(firm, start, end, **values):
    defaults = {"name": f"To {end}", "delay": "now", "message": "", "announce": True}
    move = {"action": "move_stage", "params": {"stage_id": end.pk}}
    return firm.rule(stage=start, **move, **defaults | values)


def button(firm, on="deal", **values):
    defaults = {"name": "Call back", "delay": "now"}
    return firm.rule(trigger="manual", trigger_params={"on": on}, **defaults | values)


def edit(firm, record, actor=None, **values):
    service = deals if record._meta.model_name == "deal" else contacts
    return service.update(actor or firm.actor, record, **values)
