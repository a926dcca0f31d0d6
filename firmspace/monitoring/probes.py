"""What monitoring programs call."""

from django.conf import settings
from django.db import Error
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils.crypto import constant_time_compare
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from firmspace.companies import tokens
from firmspace.companies.models import Company
from firmspace.monitoring import heartbeats, readings
from firmspace.monitoring.metrics import Gauges


@never_cache
@require_safe
def healthz(request: HttpRequest) -> HttpResponse:
    try:
        problem = "no_sweep" if heartbeats.SWEEP in heartbeats.silences() else ""
    except Error:
        problem = "no_database"
    return JsonResponse({"status": problem or "ok"}, status=503 if problem else 200)


@never_cache
@require_safe
def metrics(request: HttpRequest) -> HttpResponse:
    secret = tokens.bearer_secret(request)
    if settings.METRICS_TOKEN and constant_time_compare(secret, settings.METRICS_TOKEN):
        companies = Company.objects.all()
    elif (token := tokens.authenticate(secret)) is None:
        text = "Send FIRMSPACE_METRICS_TOKEN or an API token as a bearer token.\n"
        return HttpResponse(text, "text/plain", 401, headers={"WWW-Authenticate": "Bearer"})
    elif not tokens.allows(token, "rules:read"):
        return HttpResponse("This token lacks the scope rules:read.\n", "text/plain", 403)
    else:
        companies = readings.just(token.company)
    return HttpResponse(generate_latest(Gauges(companies)), CONTENT_TYPE_LATEST)
