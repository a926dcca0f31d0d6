from django.urls import path, re_path

from firmspace.core.tracing import TRACE_ID
from firmspace.monitoring import probes
from firmspace.monitoring.pages import views

urlpatterns = [
    path("overview/", views.overview, name="overview"),
    path("overview/audit/", views.audit_trail, name="audit"),
    path("runbooks/", views.runbooks, name="runbooks"),
    re_path(rf"^traces/(?P<trace_id>{TRACE_ID})/$", views.trace, name="trace"),
    path("healthz", probes.healthz),
    path("metrics", probes.metrics),
]
