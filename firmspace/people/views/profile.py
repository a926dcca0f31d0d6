from django.contrib import messages
from django.db import transaction
from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render
from django.utils import translation
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from firmspace.companies.models import Role
from firmspace.people.forms import ProfileForm
from firmspace.people.members import members
from firmspace.web.access import MemberRequest, requires, work_in
from firmspace.web.forms import refusals_shown_in, submitted


@requires(Role.MEMBER)
def profile(request: MemberRequest) -> HttpResponse:
    form = ProfileForm(request.member, submitted(request))
    if form.is_valid():
        user, values = request.user, form.cleaned_data
        with refusals_shown_in(form), transaction.atomic():
            wishes = {name: values[name] for name in ("deputy", "mail_notifications")}
            members.update(request.actor, request.member, **wishes)
            user.name, user.language = values["name"], values["language"]
            user.save(update_fields=["name", "language"])
            with translation.override(user.language or request.company.language):
                messages.success(request, _("Your profile is saved."))
            return redirect("profile")
    return render(request, "people/profile.html", {"form": form})


@require_POST
@requires(Role.MEMBER)
def switch_company(request: MemberRequest) -> HttpResponse:
    for member in request.memberships:
        if str(member.company_id) == request.POST.get("company"):
            work_in(request, member.company_id)
            return redirect("/")
    raise Http404
