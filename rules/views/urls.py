from django.urls import path

from rules.views import buttons, inbox, jobs, journal, simulation, undo
from rules.views.approvals import enclosures, pages as approvals
from rules.views.runs import pages as runs

urlpatterns = [
    path("journal/", journal.journal, name="journal"),
    path("journal/csv/", journal.download, name="journal_csv"),
    path("jobs/<int:pk>/", jobs.detail, name="job"),
    path("jobs/<int:pk>/cancel/", jobs.cancel, name="cancel_job"),
    path("jobs/<int:pk>/run/", jobs.run_now, name="run_job"),
    path("jobs/<int:pk>/undo/", undo.undo_job, name="undo_job"),
    path("jobs/<int:pk>/started/", buttons.started, name="started_jobs"),
    path("runs/", runs.listing, name="runs"),
    path("runs/<int:pk>/", runs.detail, name="run"),
    path("runs/<int:pk>/stop/", runs.stop, name="stop_run"),
    path("deals/start-rule/", buttons.start, {"kind": "deal"}, name="start_for_deals"),
    path("contacts/start-rule/", buttons.start, {"kind": "contact"}, name="start_for_contacts"),
    path("upcoming/", simulation.upcoming, name="upcoming"),
    path("upcoming/<int:pk>/", simulation.steer, name="steer_job"),
    path("deals/<int:pk>/why-not/", simulation.why_not, name="why_not"),
    path("inbox/", inbox.inbox, name="inbox"),
    path("inbox/closed/", inbox.inbox, {"closed": True}, name="closed_incidents"),
    path("inbox/incidents/<int:pk>/", inbox.incident_page, name="incident"),
    path("inbox/reviews/<int:pk>/", approvals.detail, name="review"),
    path("inbox/reviews/<int:pk>/answer/", approvals.answer, name="answer_review"),
    path("inbox/reviews/<int:pk>/pdf/", enclosures.pdf, name="review_pdf"),
    path("inbox/reviews/<int:pk>/pdf/<int:number>/", enclosures.picture, name="review_picture"),
    path("inbox/held/<int:rule_id>/<slug:reason>/", approvals.group, name="review_group"),
    path(
        "inbox/held/<int:rule_id>/<slug:reason>/up-to/<int:newest>/",
        approvals.answer_all,
        name="answer_reviews",
    ),
]
