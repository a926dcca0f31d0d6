from typing import Any

from django import forms
from django.db.models import QuerySet
from django.utils.translation import gettext_lazy as _

from firmspace.companies.models import Company
from firmspace.core.search import LONGEST_SEARCH, matching
from firmspace.core.validation import MAX_ID
from firmspace.web.retelling import retold
from journal.models import Line


class LineFilter(forms.Form):
    q = forms.CharField(
        label=_("Search"), required=False, max_length=LONGEST_SEARCH, widget=forms.SearchInput
    )
    status = forms.ChoiceField(
        label=_("Status"), required=False, choices=[("", _("Any status")), *Line.Status.choices]
    )
    # Any id will do: a rule's lines may be trimmed away while a page filters by it.
    rule = forms.IntegerField(
        label=_("Rule"), required=False, min_value=1, max_value=MAX_ID, widget=forms.Select
    )
    day = forms.DateField(
        label=_("Day"), required=False, widget=forms.DateInput({"type": "date"}, "%Y-%m-%d")
    )

    def __init__(self, company: Company, data: Any) -> None:
        super().__init__(data)
        self.company, self.all_lines = company, Line.objects.of(company)

    def offer_rules(self, names: dict[int, str]) -> None:
        """Offer these, and the deleted rules that still have lines."""
        lines = self.all_lines.filter(rule_id__isnull=False).order_by("id")
        offered = dict(lines.values_list("rule_id", "rule_name")) | names
        by_name = sorted(offered.items(), key=lambda rule: rule[1].casefold())
        self.fields["rule"].widget.choices = [("", _("Any rule")), *by_name]

    def rule_ids(self, chosen: int) -> list[int]:
        """The rules whose lines count as the chosen one's."""
        return [chosen]

    def lines(self) -> QuerySet[Line]:
        if not self.is_valid():
            return self.all_lines.none()
        wanted = self.cleaned_data
        rules = wanted["rule"] and self.rule_ids(wanted["rule"])
        exact = {"status": wanted["status"], "rule_id__in": rules, "at__date": wanted["day"]}
        rows = self.all_lines.filter(**{name: value for name, value in exact.items() if value})
        found = matching(rows, wanted["q"], "message", "rule_name", "deal_title")
        if not (words := wanted["q"].casefold().split()):
            return found
        # The reader may see a line in another language than it is stored in.
        shown = {pk: retold(text).casefold() for pk, text in rows.values_list("pk", "message")}
        ids = [pk for pk, text in shown.items() if all(word in text for word in words)]
        return found | rows.filter(pk__in=ids)
