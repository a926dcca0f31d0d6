from typing import Any

from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from firmspace.companies.models import Company
from firmspace.core.scoping import CompanyOwned
from firmspace.crm.validators import validate_address
from firmspace.mail import smtp
from firmspace.outbound.guard import Target
from firmspace.outbound.models import Connection
from firmspace.outbound.secrets import SecretField, reveal

_PORT = [MinValueValidator(1), MaxValueValidator(65535)]


class Mailbox(Connection):
    secret_fields = ("password",)

    address = models.CharField(_("e-mail address"), max_length=254, validators=[validate_address])
    sender_name = models.CharField(
        _("sender's name"),
        max_length=100,
        blank=True,
        help_text=_("If empty, your company's name is used."),
    )
    reply_to = models.CharField(
        _("replies go to"),
        max_length=254,
        blank=True,
        validators=[validate_address],
        help_text=_("If empty, they come to this mailbox."),
    )
    signature = models.TextField(
        _("signature"), max_length=5000, blank=True, help_text=_("Stands below every e-mail.")
    )
    smtp_host = models.CharField(_("outgoing server (SMTP)"), max_length=253)
    smtp_port = models.PositiveIntegerField(_("SMTP port"), validators=_PORT)
    smtp_security = models.CharField(_("encryption"), max_length=10, choices=smtp.Security)
    imap_host = models.CharField(
        _("incoming server (IMAP)"),
        max_length=253,
        blank=True,
        help_text=_("If set, the inbox is read, and your team sees mail from your contacts."),
    )
    imap_port = models.PositiveIntegerField(
        _("IMAP port"),
        null=True,
        blank=True,
        validators=_PORT,
        help_text=_("If empty, 993. The connection is always encrypted."),
    )
    username = models.CharField(
        _("user name"),
        max_length=254,
        blank=True,
        help_text=_("If empty, the e-mail address is used."),
    )
    password = SecretField(_("password"), max_length=1000, blank=True)

    class Meta:
        verbose_name = _("mailbox")
        verbose_name_plural = _("mailboxes")

    def __str__(self) -> str:
        return self.address

    @classmethod
    def reading(cls, company: Company) -> models.QuerySet["Mailbox"]:
        """Those whose inbox is read."""
        return cls.objects.of(company).exclude(imap_host="")

    def smtp_account(self) -> smtp.SmtpAccount:
        return smtp.SmtpAccount(
            Target.at(self.smtp_host, self.smtp_port),
            smtp.Security(self.smtp_security),
            self.username or self.address,
            reveal(self.password),
        )

    def probe(self) -> None:
        smtp.log_in(self.smtp_account())


class Cursor(CompanyOwned):
    """How far a mailbox's inbox has been read. It moves in the transaction that stores the mail."""

    mailbox = models.OneToOneField(Mailbox, models.CASCADE, related_name="cursor")
    account = models.CharField(max_length=600, blank=True)  # another one starts afresh
    uid_validity = models.BigIntegerField(default=0)
    last_uid = models.BigIntegerField(default=0)
    # What was there at the first look is history. The time is the server's, and outlasts its UIDs.
    history_uid = models.BigIntegerField(default=0)
    history_until = models.DateTimeField(null=True)

    due_at = models.DateTimeField(default=timezone.now)
    read_at = models.DateTimeField(null=True)
    failure = models.CharField(max_length=300, blank=True)  # of the latest try


# Without a constraint, a record that is deleted this instant cannot fail a confirmed send.
_LINK: dict[str, Any] = {"blank": True, "related_name": "messages", "db_constraint": False}


class Message(CompanyOwned):
    """An e-mail in the history of a contact and a deal. It is erased with its contact."""

    class Kind(models.TextChoices):
        SENT = "sent", _("Sent")
        RECEIVED = "received", _("Received")

    secret_fields = ("body",)

    kind = models.CharField(max_length=10, choices=Kind, default=Kind.SENT)
    mailbox = models.ForeignKey(Mailbox, models.SET_NULL, null=True, **_LINK)
    contact = models.ForeignKey("crm.Contact", models.CASCADE, null=True, **_LINK)
    deal = models.ForeignKey("crm.Deal", models.SET_NULL, null=True, **_LINK)
    sender = models.CharField(_("from"), max_length=320)
    sender_name = models.CharField(max_length=200, blank=True)
    recipient = models.CharField(_("to"), max_length=320)
    subject = models.CharField(_("subject"), max_length=300, blank=True)
    body = models.TextField(_("text"), blank=True)
    message_id = models.CharField(_("message id"), max_length=300, blank=True)
    # Of received mail: whether a machine wrote it, and what is missing from its text.
    automatic = models.BooleanField(default=False)
    note = models.CharField(max_length=500, blank=True)
    job_id = models.BigIntegerField(null=True, editable=False)
    created_at = models.DateTimeField(_("date"), default=timezone.now)

    class Meta:
        verbose_name = _("e-mail")
        verbose_name_plural = _("e-mails")
        indexes = [models.Index(fields=["company", "message_id"], name="mail_by_message_id")]

    def __str__(self) -> str:
        return self.subject


class MailRequest(CompanyOwned):
    """Mail that the application has asked for. It becomes a `Message` once it has gone out."""

    key = models.CharField(max_length=150)
    # False once it is withdrawn, or another with its key has taken its place.
    current = models.BooleanField(default=True)
    purpose = models.CharField(max_length=30, blank=True)
    record_id = models.BigIntegerField(null=True)  # whatever the purpose makes of these two
    details = models.JSONField(default=dict)
    # Opt-outs and caps neither stop nor count it: an invoice is not advertising.
    essential = models.BooleanField(default=False)
    contact = models.ForeignKey("crm.Contact", models.CASCADE, related_name="+")
    deal = models.ForeignKey("crm.Deal", models.SET_NULL, null=True, related_name="+")
    subject = models.CharField(max_length=300, blank=True)
    body = models.TextField(blank=True)
    event_id = models.BigIntegerField(null=True)
    job_id = models.BigIntegerField(null=True)  # the one that asked for it, if a job did
    sent_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["company", "key"], condition=models.Q(current=True), name="mail_once"
            )
        ]
        indexes = [
            models.Index(fields=["purpose", "record_id"], name="mail_about_a_record"),
            models.Index(
                fields=["job_id"], condition=models.Q(job_id__isnull=False), name="mail_of_a_job"
            ),
        ]
