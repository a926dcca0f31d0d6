"""Why a mail cannot go out, or must not."""

from django.utils.translation import gettext as _

from firmspace.crm.models import Contact
from firmspace.events.models import Event
from firmspace.mail.models import Suppression
from firmspace.mail.suppression.lookup import SuppressionList
from firmspace.outbound.errors import ErrorClass
from rules.actions.verdicts import Refusal, Skip

KEY_MISSING = "key_missing"


def barred(
    suppressions: SuppressionList,
    address: str,
    contact: Contact | None = None,
    *,
    despite_opt_out: bool = False,
) -> Refusal | None:
    """`contact` is the one to whom it goes, whose opt-out a simulated step may just have set."""
    rows = suppressions.of(address)
    opt_out = next((row for row in rows if row.reason == Suppression.Reason.OPT_OUT), None)
    if not despite_opt_out:
        if (contact and contact.email_opt_out) or (opt_out and opt_out.contact_id):
            message = _("%(name)s wants no e-mail from rules.")
            return Refusal("opted_out", message % {"name": contact or address})
        if opt_out:
            message = _("%(address)s is suppressed, because it wants no e-mail from rules.")
            return Refusal("suppressed", message % {"address": address})
        if suppressions.has_lost_key:
            message = _(
                "The suppressed addresses of erased contacts cannot be checked, because an "
                "encryption key is missing. Put the key back, or lift those suppressions."
            )
            return Refusal(KEY_MISSING, message, ErrorClass.PERMANENT)
    if any(row.reason == Suppression.Reason.BOUNCE for row in rows):
        message = _("%(address)s is suppressed, because it does not exist.") % {"address": address}
        # Mail that an opt-out would not stop has to arrive, so a person must find another way.
        return Refusal("suppressed", message, ErrorClass.VALIDATION if despite_opt_out else None)
    return None


def no_mailbox() -> Refusal:
    message = _("There is no mailbox to send from. Connect one, or choose another.")
    return Refusal.of_rule("no_mailbox", message)


def unreachable(contact: Contact | None, *, despite_opt_out: bool = False) -> Refusal | None:
    if contact is None:
        message = _("There is no customer to write to.")
        return Refusal("no_email_address", message, ErrorClass.VALIDATION)
    if contact.email_opt_out and not despite_opt_out:
        message = _("%(name)s wants no e-mail from rules.") % {"name": contact}
        return Refusal("opted_out", message)
    if not contact.email:
        message = _("%(name)s has no e-mail address.") % {"name": contact}
        return Refusal("no_email_address", message, ErrorClass.VALIDATION)
    return None


def in_doubt(event: Event) -> Skip | None:
    """Whether it is about a mail that no rule may answer."""
    if not event.data.get("message", {}).get("doubtful"):
        return None
    message = _("This e-mail may be a machine's or a colleague's, and is not answered.")
    return Skip("doubtful_sender", message)
