"""The part of an endpoint's form that takes secret headers, and never shows them again."""

from typing import Any

from django import forms
from django.utils.html import escape
from django.utils.translation import gettext, gettext_lazy as _

from firmspace.outbound.errors import CallFailed
from firmspace.site.admin.kept_secret import SecretKeepingForm


class _AlwaysEmpty(forms.Textarea):
    def format_value(self, value: Any) -> None:
        return None


class SecretHeadersForm(SecretKeepingForm):
    secret_field, ticket_field, removal_field = "new_headers", "headers_ticket", "no_headers"
    is_kept = _("The headers that you typed are kept. Leave this empty to use them.")
    is_lost = _("Enter the headers again. They are no longer kept.")

    new_headers = forms.CharField(
        label=_("Secret headers"),
        required=False,
        widget=_AlwaysEmpty({"rows": 2, "autocomplete": "off", "spellcheck": "false"}),
        help_text=_(
            "If the service wants a key: one header a line, such as “Authorization: Bearer 1234”. "
            "They go with every call, are stored encrypted and are never shown again."
        ),
    )
    headers_ticket = forms.CharField(required=False, widget=forms.HiddenInput)
    no_headers = forms.BooleanField(label=_("Remove the stored headers"), required=False)

    def adapt_fields(self) -> None:
        if self.instance.headers:
            self.fields["new_headers"].help_text = escape(self._what_is_stored())
        else:
            self.fields["no_headers"].widget = forms.HiddenInput()

    def _what_is_stored(self) -> str:
        try:
            names = ", ".join(self.instance.secret_headers())
        except CallFailed as failure:
            return failure.message
        sentence = gettext(
            "Stored: %(names)s. Leave this empty to keep them. What you enter replaces them all."
        )
        return sentence % {"names": names}

    def clean_new_headers(self) -> str:
        return self.typed_or_kept()

    def values(self) -> dict[str, Any]:
        is_touched = self.cleaned_data["new_headers"] or self.cleaned_data["no_headers"]
        return super().values() | ({"headers": self.typed("new_headers")} if is_touched else {})

    def field_for(self, name: str) -> str:
        return "new_headers" if name == "headers" else name
