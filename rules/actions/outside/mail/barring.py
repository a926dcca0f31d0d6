"""Why an address gets no mail."""

from django.utils.translation import gettext as _

from firmspace.crm.models import Contact
from firmspace.mail.models import Suppression
from firmspace.mail.suppression.lookup import SuppressionList
from firmspace.outbound.errors import ErrorClass
from rules.actions.verdicts import Refusal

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
