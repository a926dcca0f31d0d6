"""The person behind a form's submission, who may never have become a contact."""

from django.db.models import Q

from firmspace.crm.models import Contact, Deal
from firmspace.events.models import Change
from firmspace.intake.forms.fields import InputType
from firmspace.intake.models import Submission
from firmspace.privacy.person.subject import Subject
from rules.models import Job, Run

NO_CONTACT = 0
_NAMED_ALIKE = ("name", "first_name", "last_name", "organisation", "address")


class Visitor(Subject):
    """All that is known of them is what they have typed."""

    def __init__(self, submission: Submission) -> None:
        self.company, self.pk, self.contact = submission.company, NO_CONTACT, None
        typed = {a["name"]: a["value"] for a in submission.answers if isinstance(a["value"], str)}
        phones = [a["value"] for a in submission.answers if a["type"] == InputType.PHONE]
        known = {name: typed[name] for name in _NAMED_ALIKE if name in typed}
        self.versions = [known | {"email": submission.email}, *({"phone": p} for p in phones)]
        self.records = {"contact": set(), "submission": {submission.pk}}
        self._gather()
        made = self.rows(Change).filter(record_type="deal", kind=Change.Kind.CREATED)
        ids = made.filter(job_id__in=self.jobs.values("pk")).values_list("record_id", flat=True)
        if deals := set(ids) - set(self._others(Deal).values_list("pk", flat=True)):
            self.records["deal"] |= deals
            self._gather()


def subject_behind(submission: Submission) -> Subject:
    """The contact that a rule has made or found for it, or that has its address, if any."""
    company, heard = submission.company, submission.event_id or 0
    jobs = Job.objects.of(company).filter(event=heard).values("pk")
    written = Change.objects.of(company).filter(record_type="contact", job_id__in=jobs)
    found = Run.objects.of(company).filter(event=heard).values("contact_id")
    theirs = Q(pk__in=written.values("record_id")) | Q(pk__in=found)
    if submission.email:
        theirs |= Q(email__iexact=submission.email)
    contact = Contact.objects.of(company).filter(theirs).order_by("pk").first()
    return Subject(company, contact.pk) if contact else Visitor(submission)
