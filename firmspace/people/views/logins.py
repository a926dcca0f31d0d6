"""Logging in, and passwords. Django's views do the work."""

from typing import Any

from axes.utils import reset as unlock
from django.contrib import messages
from django.contrib.auth import views as auth_views
from django.contrib.messages.views import SuccessMessageMixin
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse_lazy
from django.utils.translation import gettext_lazy as _

from firmspace.outbound import system_mail
from firmspace.people import passwords
from firmspace.people.forms import LoginForm, ResetForm
from firmspace.web.forms import submitted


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
