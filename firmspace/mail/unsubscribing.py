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
    subscriber = Contact.objects.of(company).filter(pk=ids[1], email_opt_out=False).first()
    if subscriber and request.method == "POST":
        contacts.update(Actor(company), subscriber, email_opt_out=True)
        subscriber = None
    with company.locale():
        context = {"sender": company.name, "subscribed": subscriber is not None}
        return render(request, "mail/unsubscribe.html", context)
