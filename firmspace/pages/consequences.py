"""What deleting contacts, deals or tasks does to other things. The admin says the same."""

from collections.abc import Iterator, Sequence
from typing import Any

from django.db.models import Q
from django.utils.translation import gettext as _, ngettext

from firmspace.billing.models import Document, RecurringInvoice
from firmspace.companies.models import Company
from firmspace.crm.models import Contact, Deal, Note, Task
from firmspace.mail.models import Message
from firmspace.pages.unfinished import billing_warnings, listed, waiting_rules
from rules.models import Job


def consequences_of_deleting(records: Sequence[Any]) -> list[str]:
    """Of records of one model, what is unfinished first. It follows the services' `release`."""
    company, ids = records[0].company, [record.pk for record in records]
    match records[0]:
        case Contact():
            deals = Deal.objects.of(company).filter(contact__in=ids)
            waiting = _waiting(company, Q(event__contact_id__in=ids) | Q(deal_id__in=deals))
            return [*billing_warnings(company, ids), *waiting, *_of_contacts(company, ids)]
        case Deal():
            return [*_waiting(company, Q(deal_id__in=ids)), *_of_deals(company, ids)]
        case Task():
            return [*_waiting(company, Q(event__subject_type="task", event__subject_id__in=ids))]
    return []


def _waiting(company: Company, about: Q) -> Iterator[str]:
    if rules := waiting_rules(Job.objects.of(company).filter(about)):
        text = _(
            "Jobs of these rules are still waiting: %(rules)s. "
            "Those that need what you delete will not act."
        )
        yield text % {"rules": rules}


def _of_contacts(company: Company, ids: Sequence[int]) -> Iterator[str]:
    def their(model: Any) -> Any:
        return model.objects.of(company).filter(contact__in=ids)

    yield from _deleted_too(
        notes=their(Note).filter(deal=None).count(), mails=their(Message).count()
    )
    if kept := _counted(
        deals=their(Deal).count(),
        notes=their(Note).exclude(deal=None).count(),
        documents=their(Document).count(),
    ):
        yield _("Kept, but without this customer: %(records)s.") % {"records": kept}
    yield _("Name and address stay in the history. Only erasing the contact removes them there.")


def _of_deals(company: Company, ids: Sequence[int]) -> Iterator[str]:
    def their(model: Any) -> Any:
        return model.objects.of(company).filter(deal__in=ids)

    yield from _deleted_too(
        tasks=their(Task).count(), notes=their(Note).filter(contact=None).count()
    )
    if kept := _counted(
        notes=their(Note).exclude(contact=None).count(),
        mails=their(Message).count(),
        documents=their(Document).count(),
    ):
        yield _("Kept, but without this deal: %(records)s.") % {"records": kept}
    if their(RecurringInvoice).exclude(next_date=None).exists():
        yield _("The recurring invoice goes on, without this deal.")


def _deleted_too(**counts: int) -> Iterator[str]:
    if gone := _counted(**counts):
        yield _("Deleted too: %(records)s.") % {"records": gone}


def _counted(
    *, deals: int = 0, tasks: int = 0, notes: int = 0, mails: int = 0, documents: int = 0
) -> str:
    phrases = [
        (deals, ngettext("%(count)d deal", "%(count)d deals", deals)),
        (tasks, ngettext("%(count)d task", "%(count)d tasks", tasks)),
        (notes, ngettext("%(count)d note", "%(count)d notes", notes)),
        (mails, ngettext("%(count)d e-mail", "%(count)d e-mails", mails)),
        (documents, ngettext("%(count)d document", "%(count)d documents", documents)),
    ]
    return listed(phrase % {"count": count} for count, phrase in phrases if count)
