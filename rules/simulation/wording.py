"""The values that a check compared, as a sentence."""

from datetime import datetime
from typing import Any

from django.utils.translation import gettext as _

from firmspace.companies.models import Company
from firmspace.core import formats
from rules.engine.decision.findings import Compared
from rules.triggers import TRIGGERS


def in_words(compared: Compared, company: Company) -> str:
    words = {
        "label": compared.label,
        "found": _value(compared.found, company),
        "wanted": _value(compared.wanted, company),
    }
    if compared.holds is not None:
        held = _("%(label)s: true, with the value %(found)s.")
        failed = _("%(label)s: not true, with the value %(found)s.")
        return f"{(held if compared.holds else failed) % words} {compared.problem}".strip()
    if compared.wanted is None or compared.wanted == compared.found:
        return _("%(label)s: %(found)s.") % words
    return _("%(label)s: %(found)s, and the rule asks for %(wanted)s.") % words


def _value(value: Any, company: Company) -> str:
    if value is None or value == "":
        return _("none")
    if isinstance(value, bool):
        return _("yes") if value else _("no")
    if isinstance(value, datetime):
        local = value.astimezone(company.zone)
        return f"{formats.day(local.date(), company)}, {local:%H:%M}"
    if isinstance(value, str) and value in TRIGGERS:
        value = TRIGGERS[value].phrase
    return _("“%(name)s”") % {"name": value}
