"""The answers that a person can give to reviews. The service checks what they type."""

from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from firmspace.companies.team import Team
from firmspace.web.access import MemberRequest
from rules.approvals import answering
from rules.models import Review

ACTS = ("approve", "edit", "reject", "hand_over")


class AnswerForm(forms.Form):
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

    def give(self, act: str, seen: answering.Seen) -> int:
        typed = self.cleaned_data
        if act == "reject":
            return answering.reject(self.actor, seen, typed["note"])
        if act == "hand_over":
            return answering.hand_over(self.actor, seen, typed["owner"] or 0)
        edit = {name: typed[name] for name in self.editable} if act == "edit" else None
        return answering.approve(self.actor, seen, edit)
