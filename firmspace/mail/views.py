from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_http_methods

from firmspace.companies.models import Company
from firmspace.core.actor import Actor
from firmspace.crm.models import Contact
from firmspace.crm.services import contacts
from firmspace.mail.unsubscribing import ids_in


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
