"""The link with which a customer opts out. It never expires, and can do nothing else."""

from django.conf import settings
from django.core.signing import BadSignature, Signer
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_http_methods

from firmspace.companies.models import Company
from firmspace.core.actor import Actor
from firmspace.crm.models import Contact
from firmspace.crm.services import contacts
from firmspace.events.models import Change
from firmspace.mail.suppression.lookup import SuppressionList
from firmspace.mail.suppression.service import draft, suppress_all


def _signer() -> Signer:
    return Signer(salt="firmspace.mail.unsubscribe", sep=".")


def unsubscribe_url(contact: Contact) -> str:
    token = _signer().sign(f"{contact.company_id}-{contact.pk}")
    return settings.PUBLIC_URL + reverse("unsubscribe", args=[token])


def ids_in(token: str) -> tuple[int, int] | None:
    """The company's and the contact's, if we made this token."""
    try:
        company_id, contact_id = _signer().unsign(token).split("-")
    except BadSignature:
        return None
    return int(company_id), int(contact_id)


@never_cache
@csrf_exempt  # the link is the proof, and a mail program's one-click POST has no other
@require_http_methods(["GET", "HEAD", "POST"])
def unsubscribe(request: HttpRequest, token: str) -> HttpResponse:
    """GET only asks, because virus scanners open every link in a mail."""
    if (ids := ids_in(token)) is None:
        return render(request, "mail/unsubscribe.html", status=404)
    company = get_object_or_404(Company, pk=ids[0])
    contact = Contact.objects.of(company).filter(pk=ids[1]).first()
    address = "" if contact else _last_address(company, ids[1])
    if contact:
        is_subscribed = not contact.email_opt_out
    else:
        known = SuppressionList.about(company, [address])
        is_subscribed = bool(address) and not known.has_opted_out(address)
    if is_subscribed and request.method == "POST":
        if contact:
            contacts.update(Actor(company), contact, email_opt_out=True)
        else:
            suppress_all([draft(Actor(company), email=address)])
        is_subscribed = False
    with company.locale():
        context = {"sender": company.name, "subscribed": is_subscribed}
        return render(request, "mail/unsubscribe.html", context)


def _last_address(company: Company, contact_id: int) -> str:
    """Of a deleted contact, who may be imported again. Empty once they are erased or pruned."""
    changes = Change.objects.of(company).filter(record_type="contact", record_id=contact_id)
    deletion = changes.filter(kind=Change.Kind.DELETED).first()
    return str(deletion.before.get("email", "")) if deletion else ""
