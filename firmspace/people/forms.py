from typing import Any

from django import forms
from django.conf import settings
from django.contrib.auth import forms as auth_forms
from django.utils.translation import gettext_lazy as _

from firmspace.companies import tokens
from firmspace.companies.models import Member, Role, User
from firmspace.companies.team import colleagues
from firmspace.outbound import system_mail


def _colleague_field(member: Member, **options: Any) -> forms.ModelChoiceField:
    return forms.ModelChoiceField(colleagues(member.company).exclude(pk=member.user_id), **options)


class LoginForm(auth_forms.AuthenticationForm):
    error_messages = auth_forms.AuthenticationForm.error_messages | {
        "invalid_login": _("The e-mail address or the password is wrong.")
    }

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self.fields["username"].widget.attrs["inputmode"] = "email"


class ResetForm(forms.Form):
    email = forms.EmailField(label=_("E-mail address"), max_length=254)


class JoinForm(auth_forms.SetPasswordForm):
    name = forms.CharField(label=_("Your name"), max_length=200)
    field_order = ["name"]

    def new_user(self) -> User:
        user: User = self.save(commit=False)
        user.name = self.cleaned_data["name"]
        return user


class ProfileForm(forms.Form):
    name = forms.CharField(label=_("Name"), max_length=200, required=False)
    language = forms.ChoiceField(
        label=_("Language"), choices=[("", _("As my company")), *settings.LANGUAGES], required=False
    )

    def __init__(self, member: Member, data: Any) -> None:
        user = member.user
        initial = {"name": user.name, "language": user.language, "deputy": member.deputy_id}
        super().__init__(data, initial=initial)
        self.fields["deputy"] = _colleague_field(
            member,
            label=_("Deputy"),
            required=False,
            empty_label=_("The company's owner"),
            help_text=_("Stands in for you in this company."),
        )
        self.fields["mail_notifications"] = forms.BooleanField(
            label=_("Send me my notifications by e-mail"),
            required=False,
            initial=member.mail_notifications,
            help_text=_("New ones that you have not read here, several in one e-mail.")
            if system_mail.available()
            else _("This has no effect until whoever runs Firmspace sets up system mail."),
        )


class InviteForm(ResetForm):
    role = forms.ChoiceField(label=_("Role"), choices=Role.choices)


class SuccessorForm(forms.Form):
    def __init__(self, leaver: Member, data: Any) -> None:
        super().__init__(data, initial={"successor": leaver.deputy_id})
        self.fields["successor"] = _colleague_field(
            leaver, label=_("Who takes over?"), empty_label=_("Choose a colleague")
        )


class TokenForm(forms.Form):
    name = forms.CharField(label=_("What is it for?"), max_length=100)
    scopes = forms.MultipleChoiceField(
        label=_("What may it do?"),
        choices=lambda: [(name, scope.label) for name, scope in tokens.SCOPES.items()],
        widget=forms.CheckboxSelectMultiple,
    )
