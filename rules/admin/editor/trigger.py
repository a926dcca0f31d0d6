"""What the rule form needs to know of triggers, whose parameters decide their placeholders."""

from typing import Any

from rules.admin.editor import params
from rules.triggers.chains import Chains, data_trigger
from rules.triggers.date_reached import DATE_REACHED, like_date
from rules.triggers.sequences import FOLLOWING


def typed_trigger(form: Any) -> dict[str, Any]:
    """The form's trigger as fields of a rule, as far as it has been filled in."""
    trigger = form.cleaned_data["trigger"]
    typed = {key: form.cleaned_data.get(name) for key, name in params.field_names(trigger).items()}
    chosen = {key: value for key, value in typed.items() if value not in (None, "")}
    return {"trigger": trigger, "trigger_params": chosen, "follows_id": chosen.get("rule_id")}


def likeness(form: Any, chains: Chains) -> dict[str, Any]:
    """By trigger: the field that decides its placeholders, and which trigger each value is like."""
    leaders = {pk: data_trigger(leader, chains) for pk, leader in chains.rules.items()}
    dates = params.field_name(DATE_REACHED.name, "field")
    return {
        DATE_REACHED.name: [dates, {p: like_date(p) for p, _label in form.fields[dates].choices}],
        **{name: [params.field_name(name, "rule_id"), leaders] for name in FOLLOWING},
    }
