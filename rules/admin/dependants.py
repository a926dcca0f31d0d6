"""Warns, wherever the admin deletes something, about the rules and steps that need it."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from django.utils.translation import gettext as _

from firmspace.billing.models import ReminderText
from firmspace.companies.models import Constant, Variable
from firmspace.crm.models import CustomField, Stage
from firmspace.mail.models import Mailbox
from firmspace.web.admin import warners
from rules.actions import ACTIONS
from rules.actions.outside.send_email import SendEmail
from rules.actions.params import Reference, References
from rules.authoring.cautioning.connections import if_no_mail_is_read
from rules.models import Mode, Rule
from rules.triggers import INTAKE


def affected_rules(records: Sequence[Any]) -> Iterator[str]:
    model, company = type(records[0]), records[0].company
    names = {record.pk: str(record) for record in records}
    declared = {name: each.params for name, each in (ACTIONS | INTAKE).items()}
    references = {
        (owner, parameter)
        for owner, params in declared.items()
        for parameter, field in params.base_fields.items()
        if isinstance(field, Reference | References)
        and getattr(field.rows(company), "model", None) is model
    }
    for rule in Rule.with_steps(company).order_by("name"):
        if model is Stage and rule.stage_id in names:
            message = _("The rule “%(rule)s” is bound to “%(name)s”, and will match nothing.")
            yield message % {"rule": rule, "name": names[rule.stage_id]}
        if model is Rule and rule.follows_id in names and rule.pk not in names:
            message = _("The rule “%(rule)s” follows “%(name)s”, and will get no more jobs.")
            yield message % {"rule": rule, "name": names[rule.follows_id]}
        for parameter, value in rule.trigger_params.items():
            if (rule.trigger, parameter) in references and value in names:
                message = _("The rule “%(rule)s” listens to “%(name)s”, and will get no more jobs.")
                yield message % {"rule": rule, "name": names[value]}
        for parameter, value in rule.params.items():
            ids = value if isinstance(value, list) else [value]
            for pk in ids if (rule.action, parameter) in references else ():
                if pk in names:
                    message = _("The rule “%(rule)s” needs “%(name)s”, and will fail without it.")
                    yield message % {"rule": rule, "name": names[pk]}


def affected_texts(records: Sequence[Any]) -> Iterator[str]:
    """A missing value stops nothing: the text goes out with a gap."""
    if isinstance(records[0], CustomField):
        paths = [record.path for record in records]
        message = _("“%(name)s” uses “%(path)s”, which the pages will no longer ask for.")
    elif isinstance(records[0], Constant | Variable):
        paths = [f"{record._meta.model_name}s.{record.name}" for record in records]
        message = _("“%(name)s” uses “%(path)s”, which will be empty there.")
    else:
        return
    company = records[0].company
    rules, reminders = Rule.with_steps(company), ReminderText.objects.of(company)
    texts = [
        *((r, _texts_of(r)) for r in rules.order_by("name")),
        *((r, f"{r.subject} {r.body}") for r in reminders.order_by("level")),
    ]
    for path in paths:
        for user, text in texts:
            if re.search(rf"\b{re.escape(path)}\b", text):
                yield message % {"name": user, "path": path}


def _texts_of(rule: Rule) -> str:
    """A workflow's steps answer for themselves."""
    own = rule.exit_when if rule.is_workflow else rule.params
    return f"{rule.message} {own} {rule.conditions} {rule.trigger_params}"


def affected_mail(records: Sequence[Any]) -> Iterator[str]:
    """Much depends on a mailbox without naming it."""
    if isinstance(records[0], Mailbox):
        yield from _without_sending(records)
        if any(mailbox.imap_host for mailbox in records):
            yield from without_reading(records)


def _without_sending(lost: Sequence[Mailbox]) -> Iterator[str]:
    company = lost[0].company
    mailboxes = list(Mailbox.common(company))
    if not any(mailbox in lost for mailbox in mailboxes):
        return
    successor = next((mailbox for mailbox in mailboxes if mailbox not in lost), None)
    if successor is None:
        yield _("No mailbox will be left. No quote, invoice or payment reminder can be e-mailed.")
        message = _("The rule “%(rule)s” will have no mailbox to send from, and will fail.")
    elif successor != mailboxes[0]:
        message = _("Quotes, invoices and payment reminders will be sent from %(mailbox)s.")
        yield message % {"mailbox": successor}
        message = _("The rule “%(rule)s” will send from %(mailbox)s.")
    else:
        return
    for rule in Rule.with_steps(company).filter(action=SendEmail.name).order_by("name"):
        if not rule.params.get("mailbox_id"):
            yield message % {"rule": rule, "mailbox": successor}


def without_reading(lost: Sequence[Mailbox]) -> Iterator[str]:
    """What goes wrong for the rules if these mailboxes are no longer read."""
    company = lost[0].company
    if not Mailbox.reading(company).exclude(pk__in=[mailbox.pk for mailbox in lost]).exists():
        rules = Rule.with_steps(company).exclude(mode=Mode.OFF).order_by("name")
        yield from filter(None, map(if_no_mail_is_read, rules))


warners.extend([affected_rules, affected_texts, affected_mail])
