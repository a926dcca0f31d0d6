"""Getting in: by a password, for which Django's views do the work, or by an invitation."""

from typing import Any, cast

from axes.utils import reset as unlock
from django import forms
from django.contrib import messages
from django.contrib.auth import login, views as auth_views
from django.contrib.messages.views import SuccessMessageMixin
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse_lazy
from django.utils.translation import gettext_lazy as _
from django.views.decorators.cache import never_cache

from firmspace.companies.models import User
from firmspace.outbound import system_mail
from firmspace.people import invitations, passwords
from firmspace.people.forms import JoinForm, LoginForm, ResetForm
from firmspace.web.access import work_in
from firmspace.web.forms import refusals_shown_in, submitted


class Login(auth_views.LoginView):
    template_name = "people/login.html"
    form_class = LoginForm


class ChangePassword(SuccessMessageMixin, auth_views.PasswordChangeView):
    template_name = "people/password_change.html"
    success_url = reverse_lazy("profile")
    success_message = _("Your password is changed, and your other devices are logged out.")


class SetPassword(auth_views.PasswordResetConfirmView):
    template_name = "people/password_set.html"
    success_url = reverse_lazy("login")

    def form_valid(self, form: Any) -> HttpResponse:
        form.user.email_confirmed = True  # these links come only by mail or from the operator
        unlock(username=form.user.email)
        messages.success(self.request, _("Your password is set. Log in with it now."))
        return super().form_valid(form)


def reset_password(request: HttpRequest) -> HttpResponse:
    form = ResetForm(submitted(request))
    context = {"form": form, "can_mail": system_mail.available()}
    if context["can_mail"] and form.is_valid():
        try:
            passwords.mail_link(form.cleaned_data["email"])
            context["asked"] = True
        except system_mail.NotConfirmed as failure:
            form.add_error(None, str(failure))
    return render(request, "people/password_reset.html", context)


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
