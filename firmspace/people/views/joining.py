from typing import cast

from django import forms
from django.contrib.auth import login
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache

from firmspace.companies.models import User
from firmspace.people import invitations
from firmspace.people.forms import JoinForm
from firmspace.web.access import work_in
from firmspace.web.forms import refusals_shown_in, submitted


@never_cache
def join(request: HttpRequest, secret: str) -> HttpResponse:
    invitation = invitations.find(secret)
    if invitation is None:
        return render(request, "people/join.html", status=404)
    account = User.objects.filter(email=invitation.email).first()
    form: forms.Form | None = None
    if account is None:
        form = JoinForm(User(email=invitation.email), submitted(request))
    elif account == request.user:
        form = forms.Form(submitted(request))
    if form is not None and form.is_valid():
        user = form.new_user() if isinstance(form, JoinForm) else cast(User, account)
        with refusals_shown_in(form):
            invitations.accept(invitation, user)
            login(request, user, "django.contrib.auth.backends.ModelBackend")
            work_in(request, invitation.company_id)
            return redirect("/")
    return render(request, "people/join.html", {"invitation": invitation, "form": form})
