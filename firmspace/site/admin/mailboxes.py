from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import QuerySet
from django.utils.translation import gettext, gettext_lazy as _

from firmspace.mail.models import Mailbox
from firmspace.mail.providers import PROVIDERS
from firmspace.mail.services import mailboxes
from firmspace.site.admin.connections import ConnectionAdmin
from firmspace.web.admin import RecordAdminForm, site

SERVER_FIELDS = ("smtp_host", "smtp_port", "smtp_security")


class MailboxForm(RecordAdminForm):
    provider = forms.ChoiceField(
        label=_("Provider"),
        required=False,
        choices=[("", _("as entered below")), *((key, p.name) for key, p in PROVIDERS.items())],
        help_text=_(
            "Choosing one sets server, port and encryption when you save. "
            "Microsoft 365 and Outlook.com need OAuth, and do not work yet."
        ),
    )
    password = forms.CharField(
        label=_("Password"),
        required=False,
        strip=False,
        widget=forms.PasswordInput({"autocomplete": "new-password", "class": "vTextField"}),
        help_text=_("Many providers want an app password here. It is stored encrypted."),
    )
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

    def clean_read_inbox(self) -> bool:
        if self.cleaned_data["read_inbox"] and not self.cleaned_data.get("provider"):
            raise forms.ValidationError(_("Choose a provider, or enter the incoming server."))
        return bool(self.cleaned_data["read_inbox"])

    def values(self) -> dict[str, Any]:
        values = super().values()
        if provider := PROVIDERS.get(self.cleaned_data["provider"]):
            values |= {name: getattr(provider, name) for name in SERVER_FIELDS}
            if self.cleaned_data["read_inbox"]:  # never unasked: the whole team sees that mail
                values |= {"imap_host": provider.imap_host, "imap_port": None}
        if not self.cleaned_data["password"]:
            values.pop("password", None)
            if self.cleaned_data["no_login"]:
                values["password"] = ""
        return values


@admin.register(Mailbox, site=site)
class MailboxAdmin(ConnectionAdmin):
    service = mailboxes
    form = MailboxForm
    change_form_template = "admin/connections/mailbox.html"
    fieldsets = [
        (None, {"fields": ["address", "username", "password", "no_login"]}),
        (_("Server"), {"fields": ["provider", *SERVER_FIELDS]}),
        (_("Incoming e-mail"), {"fields": ["read_inbox", "imap_host", "imap_port"]}),
        (_("What customers see"), {"fields": ["sender_name", "reply_to", "signature"]}),
    ]
    list_display = ["address", "smtp_host", "health", "reading"]
    parameter = "mailbox_id"
    test_label = _("Test the connection")
    test_passed = _("The mail server answers and lets us in. No e-mail was sent.")

    def get_queryset(self, request: Any) -> QuerySet:
        return super().get_queryset(request).select_related("cursor")

    def entered(self, request: Any) -> dict[str, Any]:
        values = super().entered(request)
        if provider := PROVIDERS.get(values.get("provider", "")):
            values["smtp_host"] = provider.smtp_host
            if values.get("read_inbox"):
                values["imap_host"] = provider.imap_host
        return values

    @admin.display(description=_("incoming e-mail"))
    def reading(self, mailbox: Mailbox) -> str:
        if not mailbox.imap_host:
            return gettext("Not set up")
        cursor = mailbox.cursor
        return cursor.failure or (gettext("Working") if cursor.read_at else gettext("Not read yet"))
