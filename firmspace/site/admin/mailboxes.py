from collections.abc import Iterator
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import HttpResponse
from django.urls import URLPattern, path
from django.utils.html import escape
from django.utils.translation import gettext, gettext_lazy as _
from django.views.decorators.http import require_POST

from firmspace.mail.models import Mailbox
from firmspace.mail.oauth.issuers import registered
from firmspace.mail.providers import PROVIDERS
from firmspace.mail.services import mailboxes
from firmspace.pages.mail.signing_in import depart
from firmspace.site.admin import kept_secret
from firmspace.site.admin.connections import ConnectionAdmin
from firmspace.site.admin.kept_secret import SecretKeepingForm
from firmspace.web.admin import RecordAdminForm, site
from firmspace.web.retelling import retold
from rules.admin.dependants import without_reading

SERVER_FIELDS = ("smtp_host", "smtp_port", "smtp_security")
_PASSWORD = ["password", "password_ticket", "no_login"]
_SERVER = ["provider", *SERVER_FIELDS]
_INCOMING = ["read_inbox", "imap_host", "imap_port"]
_FOR_ALL = [
    (_("What customers see"), {"fields": ["sender_name", "reply_to", "signature"]}),
    (_("Sending limit"), {"fields": ["daily_limit"]}),
]


class MailboxForm(SecretKeepingForm):
    secret_field, ticket_field, removal_field = _PASSWORD
    is_kept = _("The password that you typed is kept. Leave this empty to use it.")
    is_lost = _("Enter the password again. It is no longer kept.")

    provider = forms.ChoiceField(
        label=_("Provider"),
        required=False,
        choices=[("", _("as entered below")), *((key, p.name) for key, p in PROVIDERS.items())],
        help_text=_("Choosing one sets server, port and encryption when you save."),
    )
    password = forms.CharField(
        label=_("Password"),
        required=False,
        strip=False,
        widget=forms.PasswordInput({"autocomplete": "new-password", "class": "vTextField"}),
        help_text=_("Many providers want an app password here. It is stored encrypted."),
    )
    password_ticket = forms.CharField(required=False, widget=forms.HiddenInput)
    no_login = forms.BooleanField(label=_("This server needs no login"), required=False)
    read_inbox = forms.BooleanField(
        label=_("Read the inbox at the provider chosen above"),
        required=False,
        help_text=_("This sets the incoming server when you save."),
    )

    def adapt_fields(self) -> None:
        for name in SERVER_FIELDS:
            self.fields[name].required = False  # the service requires what no provider fills in
        self.fields["username"].widget.attrs["autocomplete"] = "off"  # not the admin's own login
        self.fields["signature"].widget.attrs["rows"] = 5
        if self.instance.password:
            self.fields["password"].help_text = _("Leave this empty to keep the stored password.")
        if self.instance.issuer:
            self.fields["username"].help_text = _(
                "The account that signs in, if it is not the address. "
                "After changing either, you must sign in again."
            )
        if self.instance.imap_host and (deaf := list(without_reading([self.instance]))):
            self.fields["imap_host"].help_text = escape(" ".join(deaf))

    def clean_password(self) -> str:
        return self.typed_or_kept()

    def clean_read_inbox(self) -> bool:
        if self.cleaned_data["read_inbox"] and not self.cleaned_data.get("provider"):
            raise forms.ValidationError(_("Choose a provider, or enter the incoming server."))
        return bool(self.cleaned_data["read_inbox"])

    def values(self) -> dict[str, Any]:
        values = super().values()
        if provider := PROVIDERS.get(self.cleaned_data["provider"]):
            # The inbox is never read unasked: the whole team sees that mail.
            values |= provider.servers(reads=self.cleaned_data["read_inbox"])
        values.pop("password", None)
        if self.cleaned_data["password"] or self.cleaned_data["no_login"]:
            values |= {"password": self.cleaned_data["password"], "auth": Mailbox.Auth.PASSWORD}
        return values


class MembersMailboxForm(RecordAdminForm):
    def adapt_fields(self) -> None:
        self.fields["sender_name"].help_text = _("If empty, the member's name is used.")
        self.fields["signature"].widget.attrs["rows"] = 5


@admin.register(Mailbox, site=site)
class MailboxAdmin(ConnectionAdmin):
    service = mailboxes
    change_form_template = "admin/connections/mailbox.html"
    list_display = ["address", "belongs_to", "smtp_host", "health", "reading"]
    parameter = "mailbox_id"
    test_label = _("Test the connection")
    test_passed = _("The mail server answers and lets us in. No e-mail was sent.")

    def get_queryset(self, request: Any) -> QuerySet:
        return super().get_queryset(request).select_related("cursor", "grant", "user")

    def get_fieldsets(self, request: Any, obj: Any = None) -> Any:
        """Only its member changes how a member's mailbox logs in."""
        if obj and obj.user_id:
            return [(None, {"fields": ["address", "belongs_to"]}), *_FOR_ALL]
        if obj and obj.issuer:
            by_hand = {"fields": [*_PASSWORD, *_SERVER, *_INCOMING], "classes": ["collapse"]}
            login = (None, {"fields": ["address", "username"]})
            return [login, *_FOR_ALL, (_("Servers, or a password instead"), by_hand)]
        return [
            (None, {"fields": ["address", "username", *_PASSWORD]}),
            (_("Server"), {"fields": _SERVER}),
            (_("Incoming e-mail"), {"fields": _INCOMING}),
            *_FOR_ALL,
        ]

    def get_readonly_fields(self, request: Any, obj: Any = None) -> list[str]:
        return ["address", "belongs_to"] if obj and obj.user_id else []

    def get_form(self, request: Any, obj: Any = None, change: bool = False, **options: Any) -> Any:
        form = MembersMailboxForm if obj and obj.user_id else MailboxForm
        return super().get_form(request, obj, change, form=form, **options)

    def get_urls(self) -> list[URLPattern]:
        view = self.admin_site.admin_view(require_POST(self.sign_in))
        return [
            path("sign-in/", view, name="mail_mailbox_sign_in_new"),
            path("<int:pk>/sign-in/", view, name="mail_mailbox_sign_in"),
            *super().get_urls(),
        ]

    def sign_in(self, request: Any, pk: int | None = None) -> HttpResponse:
        mailbox = None if pk is None else self.get_object_or_404(request, pk)
        if mailbox and mailbox.user_id:
            raise PermissionDenied
        return depart(request, mailbox, is_own=False)

    def render_change_form(self, request: Any, context: Any, *args: Any, **kwargs: Any) -> Any:
        context |= {"issuers": registered(), "mailbox": context["original"]}
        return super().render_change_form(request, context, *args, **kwargs)

    def cautions(self, record: Mailbox) -> Iterator[str]:
        if Mailbox.objects.of(record.company_id).get(pk=record.pk).needs_sign_in:
            yield gettext("It sends and reads nothing until someone signs in for it.")

    def entered(self, request: Any) -> dict[str, Any]:
        values = super().entered(request)
        if provider := PROVIDERS.get(values.get("provider", "")):
            values["smtp_host"] = provider.smtp_host
            if values.get("read_inbox"):
                values["imap_host"] = provider.imap_host
        return values

    def save_model(self, request: Any, obj: Any, form: Any, change: bool) -> None:
        was_read = change and obj.imap_host
        super().save_model(request, obj, form, change)
        kept_secret.forget(request)
        if was_read and not obj.imap_host:
            for sentence in without_reading([obj]):
                messages.warning(request, sentence)

    @admin.display(description=_("belongs to"))
    def belongs_to(self, mailbox: Mailbox) -> str:
        return str(mailbox.user or gettext("The company"))

    @admin.display(description=_("incoming e-mail"))
    def reading(self, mailbox: Mailbox) -> str:
        if not mailbox.imap_host:
            return gettext("Not set up")
        cursor = mailbox.cursor
        if cursor.failure:
            return retold(cursor.failure)
        return gettext("Working") if cursor.read_at else gettext("Not read yet")
