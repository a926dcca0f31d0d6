from django import forms
from django.utils.translation import gettext_lazy as _

from firmspace.mail.models import Mailbox, StoredFile
from firmspace.mail.outgoing.files import check_together
from rules.actions import params
from rules.actions.outside.mail import recipients
from rules.actions.outside.mail.draft import MARKDOWN


class _Format(forms.ChoiceField):
    """Plain text is the default, and so is not stored."""

    def to_python(self, value: object) -> object:
        return super().to_python("" if value == "text" else value)


class EmailParams(params.Params):
    below_message = (
        *("format", "in_thread", "file_ids", "unsubscribe_link"),
        *("from", "mailbox_id", "cc", "bcc"),
    )

    subject = params.MessageField(
        label=_("Subject"),
        required=False,
        max_length=1000,
        help_text=_("If empty, the name of the rule or workflow is the subject."),
    )
    to = params.MessageField(
        label=_("To"),
        required=False,
        max_length=1000,
        validators=[recipients.validate_recipient],
        help_text=_(
            "Empty for the customer, “owner” for the deal's owner, an e-mail address, "
            "or a placeholder that holds one."
        ),
    )
    format = _Format(
        label=_("Format"),
        required=False,
        choices=[("", _("Plain text")), (MARKDOWN, _("Formatted (Markdown)"))],
        help_text=_(
            "Formatted text can have **bold**, *italics*, [links](https://example.org), "
            "and lists with “- ” before each line."
        ),
    )
    in_thread = forms.BooleanField(
        label=_("Send it as a reply to the last e-mail with this recipient"),
        required=False,
        help_text=_("It then takes that e-mail's subject. If there is none, it has its own."),
    )
    file_ids = params.References(
        StoredFile.objects.of,
        "unknown_file",
        label=_("Attachments"),
        required=False,
        help_text=_("You can add files in the administration, under “Files to attach”."),
    )
    unsubscribe_link = forms.BooleanField(
        label=_("Add a link with which the customer can unsubscribe"), required=False
    )
    vars()["from"] = forms.ChoiceField(  # a keyword
        label=_("From"),
        required=False,
        choices=[("", _("the company")), (recipients.OWNER, _("the deal's owner"))],
        help_text=_(
            "An owner who has connected a mailbox sends from it, with their signature. For any "
            "other, the company's mailbox sends, and replies go to the owner."
        ),
    )
    mailbox_id = params.Reference(
        Mailbox.common,
        "unknown_mailbox",
        _("your first mailbox"),
        label=_("Company's mailbox"),
        help_text=_("A member's own mailbox is not offered here. It sends only for their deals."),
    )
    cc = params.MessageField(
        label=_("Cc"),
        required=False,
        max_length=1000,
        validators=[recipients.validate_copies],
        help_text=_("“owner”, “customer”, addresses or placeholders, with commas in between."),
    )
    bcc = params.MessageField(
        label=_("Bcc"),
        required=False,
        max_length=1000,
        validators=[recipients.validate_copies],
        help_text=_(
            "The same, but the other recipients do not see them. Copies count towards the daily "
            "cap for one recipient, so raise that in the settings for an address that gets many."
        ),
    )

    def clean_file_ids(self) -> list[int]:
        ids: list[int] = self.cleaned_data["file_ids"]
        check_together(StoredFile.across_companies.filter(pk__in=ids))
        return ids
