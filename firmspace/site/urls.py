from django.conf import settings
from django.urls import include, path, re_path

from firmspace.connectors.hook import nudge
from firmspace.intake.hooks.receiving import receive
from firmspace.mail.unsubscribing import unsubscribe
from firmspace.site.api import api
from firmspace.site.failures import server_error
from firmspace.web.admin import site
from firmspace.web.numbers import understood

handler500 = server_error
urlpatterns = [
    path("", include("firmspace.pages.urls")),
    path("", include("rules.views.urls")),
    path("", include("firmspace.monitoring.urls")),
    path("", include("firmspace.intake.forms.urls")),
    # With or without a slash, since a sender that is redirected drops its body.
    re_path(r"^hooks/(?P<secret>[^/]+)/?$", receive, name="hook"),
    re_path(r"^crm-hooks/(?P<key>[^/]+)/?$", nudge, name="crm_hook"),
    path("admin/", site.urls),
    path("api/v1/", api.urls),
    path("number/", understood, name="understood_number"),
    path("unsubscribe/<str:token>/", unsubscribe, name="unsubscribe"),
    path("", include("firmspace.people.urls")),
]
if settings.REDIS_URL:
    # Open to staff, and only superusers are staff.
    urlpatterns.append(path("django-rq/", include("django_rq.urls")))
