"""What a company has to do after a restore."""

from django import forms
from django.core.exceptions import PermissionDenied
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from firmspace.billing.models import NumberRange
from firmspace.billing.services import number_ranges
from firmspace.companies.models import Role
from firmspace.core.numbers import NumberField
from firmspace.web.access import MemberRequest, holds, requires
from firmspace.web.forms import submitted


class NumbersForm(forms.Form):
    def __init__(self, request: MemberRequest) -> None:
        super().__init__(submitted(request))
        ranges = NumberRange.objects.of(request.company).filter(confirmed=False)
        self.actor, self.ranges = request.actor, list(ranges.order_by("pk"))
        for numbers in self.ranges:
            hint = _("By the backup, the next one would be %(number)s.")
            field = forms.IntegerField(
                label=str(numbers),
                initial=numbers.next_number,
                min_value=numbers.next_number,
                validators=NumberRange._meta.get_field("next_number").validators,
                help_text=hint % {"number": numbers.spelled(numbers.next_number)},
            )
            self.fields[numbers.kind] = NumberField.replacing(field)

    def confirm(self) -> None:
        number_ranges.update_all(
            [
                (self.actor, r.pk, {"next_number": self.cleaned_data[r.kind], "confirmed": True})
                for r in self.ranges
            ]
        )


@requires(Role.ADMIN)
def confirm(request: MemberRequest) -> HttpResponse:
    is_owner, form = holds(request, Role.OWNER), NumbersForm(request)
    if form.is_bound and not is_owner:
        raise PermissionDenied
    if form.ranges and form.is_valid():
        form.confirm()
        return redirect("restored")
    return render(request, "restored/page.html", {"form": form, "is_owner": is_owner})
