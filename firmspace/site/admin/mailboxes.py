from typing import Any

from django import forms
from django.contrib import admin, messages
from django.db.models import QuerySet
from django.utils.html import escape
from django.utils.translation import gettext, gettext_lazy as _

from firmspace.mail.models import Mailbox
from firmspace.mail.providers import PROVIDERS
from firmspace.mail.services import mailboxes
from firmspace.site.admin import kept_secret
from firmspace.site.admin.connections import ConnectionAdmin
from firmspace.web.admin import RecordAdminForm, site
from firmspace.web.retelling import retold
from rules.admin.dependants import without_reading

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
        if self.instance.imap_host and (deaf := list(without_reading([self.instance]))):
            self.fields["imap_host"].help_text = escape(" ".join(deaf))

    def full_clean(self) -> None:
        """A password field comes back empty, so a refused form keeps what was typed in it."""
        super().full_clean()
        if self.errors and (password := self.cleaned_data.get("password")):
            ticket = kept_secret.keep(self.request, password)
            self.data = {**self.request.POST.dict(), "password_ticket": ticket}
            self["password"].help_text = _(
                "The password that you typed is kept. Leave this empty to use it."
            )

    def clean_password(self) -> str:
        typed, ticket = self.cleaned_data["password"], self.data.get("password_ticket")
        if typed or not ticket or self.data.get("no_login"):
            return str(typed)
        if not (kept := kept_secret.redeem(self.request, ticket)):
            raise forms.ValidationError(_("Enter the password again. It is no longer kept."))
        return kept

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
        values.pop("password", None)
        if self.cleaned_data["password"] or self.cleaned_data["no_login"]:
            values["password"] = self.cleaned_data["password"]
        return values


@admin.register(Mailbox, site=site)
class MailboxAdmin(ConnectionAdmin):
    service = mailboxes
    form = MailboxForm
    change_form_template = "admin/connections/mailbox.html"
    fieldsets = [
        (None, {"fields": ["address", "username", "password", "password_ticket", "no_login"]}),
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

    def save_model(self, request: Any, obj: Any, form: Any, change: bool) -> None:
        was_read = change and obj.imap_host
        super().save_model(request, obj, form, change)
        kept_secret.forget(request)
        if was_read and not obj.imap_host:
            for sentence in without_reading([obj]):
                messages.warning(request, sentence)

    @admin.display(description=_("incoming e-mail"))
    def reading(self, mailbox: Mailbox) -> str:
        if not mailbox.imap_host:
            return gettext("Not set up")
        cursor = mailbox.cursor
        if cursor.failure:
            return retold(cursor.failure)
        return gettext("Working") if cursor.read_at else gettext("Not read yet")
