"""What a rule expects of the mailboxes or the other CRM, and they are not set up to do."""

from collections.abc import Iterator

from django.conf import settings
from django.utils.translation import gettext as _

from firmspace.companies.team import colleagues
from firmspace.connectors.mapping import MODELS
from firmspace.connectors.models import CrmConnection
from firmspace.crm.models import Deal, Stage
from firmspace.events.catalogue import MESSAGE_RECEIVED
from firmspace.mail.models import Mailbox
from rules.actions import ALL_ACTIONS
from rules.actions.local.add_note import AddNote
from rules.actions.outside.ai import AI
from rules.actions.outside.mail.sender import is_from_owner
from rules.authoring.cautioning.caution import Caution
from rules.language.conditions import fields_in
from rules.language.fields import NOT_REPLIED
from rules.models import Mode, Rule


def unread_mail(rule: Rule) -> Iterator[Caution]:
    if getattr(settings, "DEMO", False):  # its mail comes in without an inbox
        return
    if (consequence := if_no_mail_is_read(rule)) and not Mailbox.reading(rule.company).exists():
        yield Caution("no_incoming_mail", consequence)


def if_no_mail_is_read(rule: Rule) -> str:
    """What goes wrong for the rule then, if anything."""
    if rule.trigger == MESSAGE_RECEIVED.name:
        message = _("Without a mailbox whose inbox is read, “%(rule)s” hears of no e-mail.")
    elif NOT_REPLIED in fields_in([*rule.conditions, *rule.exit_when]):
        message = _(
            "Without a mailbox whose inbox is read, “%(rule)s” sees no replies, "
            "and takes every customer for one who has not replied."
        )
    else:
        return ""
    return message % {"rule": rule}


def unseen_replies(rule: Rule) -> Iterator[Caution]:
    """Mail from the deal's owner takes the replies to wherever that owner reads mail."""
    if not is_from_owner(rule):
        return
    read = Mailbox.reading(rule.company)
    open_deals = Deal.objects.of(rule.company).filter(stage__kind=Stage.Kind.OPEN)
    owners = colleagues(rule.company).filter(pk__in=open_deals.values("owner"))
    users, addresses = {box.user_id for box in read}, {box.address.lower() for box in read}
    if unread := [str(o) for o in owners if o.pk not in users and o.email.lower() not in addresses]:
        message = _(
            "Replies go to the deal's owner, and no rule sees those to %(names)s. "
            "Each can connect their own mailbox, and have its inbox read."
        )
        yield Caution("replies_unseen", message % {"names": ", ".join(unread)})


def read_only_crm(rule: Rule, parts: list[Rule]) -> Iterator[Caution]:
    """A live rule then changes only our copies. `parts` are the rule and its steps."""
    if not any(map(_writes_records, parts)) or rule.mode in (Mode.OFF, Mode.SHADOW):
        return
    if (connection := CrmConnection.of(rule.company)) and not connection.write:
        message = _(
            "The connection to %(crm)s is read-only, so what this writes is only in Firmspace."
            " Use shadow mode to try it, or let the connection write."
        )
        yield Caution("read_only_crm", message % {"crm": connection})


def _writes_records(rule: Rule) -> bool:
    subjects = {event.partition(".")[0] for event in ALL_ACTIONS[rule.action].causes}
    return rule.action in (AddNote.name, AI.name) or not subjects.isdisjoint(MODELS)
