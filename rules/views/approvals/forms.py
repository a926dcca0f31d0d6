"""The answers that a person can give to reviews. The service checks what they type."""

from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.utils.translation import gettext_lazy as _

from firmspace.companies.team import Team
from firmspace.web.access import MemberRequest
from rules.actions.outside.extraction.action import EXTRACT
from rules.actions.outside.extraction.findings import Findings
from rules.actions.verdicts import Proposal
from rules.approvals import answering
from rules.models import Review
from rules.views.approvals.corrections import CorrectionForm

ACTS = ("approve", "edit", "reject", "hand_over")


class AnswerForm(forms.Form):
    page = "inbox/review.html"

    subject = forms.CharField(label=_("Subject"), required=False)
    text = forms.CharField(
        label=_("Text"),
        required=False,
        widget=forms.Textarea({"rows": 10}),
        help_text=_("It is used exactly as you write it. Placeholders are not filled in."),
    )
    note = forms.CharField(label=_("Reason"), required=False, max_length=2000)
    owner = forms.TypedChoiceField(label=_("Colleague"), required=False, coerce=int)

    def __init__(self, request: MemberRequest, review: Review, data: Any = None) -> None:
        super().__init__(data, initial=review.edited)
        self.actor, self.editable = request.actor, answering.editable_in(review)
        members = Team.of(request.company).members.values()
        self.deciders = [member for member in members if answering.may_decide(member, review)]
        offered: Any = self.fields["owner"]
        offered.choices = [("", "—"), *((m.user_id, str(m)) for m in self.deciders)]
        if self.is_bound and data.get("act") != "edit":
            # Each answer is posted by a form of its own, and the texts must not come back empty.
            self.data = {**review.edited, **data.dict()}

    def texts(self) -> list[forms.BoundField]:
        return [self[name] for name in self.editable]

    def unused_texts(self) -> list[str]:
        """What was written for an answer, in case that has come too late."""
        names = {"edit": self.editable, "reject": ["note"]}.get(self.data.get("act", ""), [])
        return [text for name in names if (text := self.data.get(name))]

    def show_refusal(self, error: ValidationError) -> None:
        self.add_error(None, error)

    def give(self, act: str, seen: answering.Seen) -> int:
        typed = self.cleaned_data
        if act == "reject":
            return answering.reject(self.actor, seen, typed["note"])
        if act == "hand_over":
            return answering.hand_over(self.actor, seen, typed["owner"] or 0)
        edit = {name: typed[name] for name in self.editable} if act == "edit" else None
        return answering.approve(self.actor, seen, edit)


class ReadingAnswerForm(AnswerForm):
    """To what the AI has read. Its edit is the corrected fields."""

    page = "inbox/reading.html"

    def __init__(self, request: MemberRequest, review: Review, data: Any = None) -> None:
        super().__init__(request, review, data)
        typed = data if data and data.get("act") == "edit" else None
        self.reading = CorrectionForm(Findings(Proposal(**review.edited)), request.company, typed)

    def clean(self) -> None:
        if self.reading.errors:
            raise ValidationError(_("Some fields cannot be used as they are."))

    def unused_texts(self) -> list[str]:
        return super().unused_texts() + self.reading.changes()

    def show_refusal(self, error: ValidationError) -> None:
        for path, errors in error.update_error_dict({}).items():
            group, _dot, name = path.partition(".")
            if group != "fields":
                self.add_error(path, errors)
                continue
            if self.reading.is_bound:
                self.reading.add_error(name, errors)
            if not self.non_field_errors():
                self.add_error(None, _("Some fields cannot be used as they are."))

    def give(self, act: str, seen: answering.Seen) -> int:
        if act != "edit":
            return super().give(act, seen)
        return answering.approve(self.actor, seen, fields=self.reading.corrections())


def form_for(request: MemberRequest, review: Review, data: Any = None) -> AnswerForm:
    form = ReadingAnswerForm if review.action == EXTRACT.name else AnswerForm
    return form(request, review, data)
