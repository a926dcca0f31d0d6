"""A mail as a proposal, and a proposal as the mail that goes out.

A value that is not used is left out of the proposal, so approvals from before it stay valid.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from firmspace.core.text import one_line
from firmspace.events.catalogue import FORM_SUBMITTED
from firmspace.mail import sending
from firmspace.mail.models import Mailbox, Message, StoredFile
from firmspace.mail.outgoing import markup, threads
from firmspace.mail.outgoing.files import check_together
from firmspace.mail.unsubscribing import unsubscribe_url
from firmspace.outbound.errors import CallFailed, ErrorClass
from rules.actions.outside.mail.recipients import Recipient
from rules.actions.outside.mail.sender import Sender, is_from_owner
from rules.actions.outside.mail.thread import last_mail
from rules.actions.situation import Situation
from rules.actions.verdicts import Proposal, Refusal
from rules.language.text import render

MARKDOWN = "markdown"


def written(situation: Situation, sender: Sender, to: Recipient) -> Proposal | Refusal:
    """The rule's own subject, text and files."""
    rule, text = situation.rule, situation.text()
    subject, references = situation.text(rule.params.get("subject", "")), ""
    if rule.params.get("format") == MARKDOWN:
        marked = render(rule.message, situation.text_values(), situation.company, markup.literal)
        text = marked if markup.has_text(marked) else markup.literal(text)
    if rule.params.get("in_thread") and (last := last_mail(situation, to.address)):
        subject, references = threads.subject_after(last) or subject, threads.references_after(last)
    if isinstance(files := _files(situation), Refusal):
        return files
    proposal = addressed(situation, sender, to, subject, text)
    message = proposal.values["message"] | _used(references=references)
    return replace(proposal, values=proposal.values | _used(message=message, files=files))


def addressed(
    situation: Situation, sender: Sender, to: Recipient, subject: str, text: str
) -> Proposal:
    """With the signature and the unsubscribe line."""
    chosen, mailbox, contact = situation.rule.params, sender.mailbox, to.contact
    # A visitor has typed that name, maybe beside a stranger's address.
    is_typed = situation.event.data.get("after", {}).get("first_type") == FORM_SUBMITTED.name
    is_markdown = chosen.get("format") == MARKDOWN
    link = unsubscribe_url(contact) if contact and chosen.get("unsubscribe_link") else ""
    return Proposal(
        text + footer(mailbox, link, is_markdown=is_markdown),
        to.address,
        one_line(subject, 300),
        values={
            "message": {
                "sender": mailbox.address,
                "mailbox_id": mailbox.pk,
                "contact_id": contact.pk if contact else None,
                "deal_id": situation.event.deal_id,
            },
            "headers": {
                "sender_name": sender.name,
                "recipient_name": "" if is_typed else to.name,
                "unsubscribe_url": link,
                **_used(reply_to=sender.reply_to),
            },
            **_used(markdown=is_markdown, from_owner=is_from_owner(situation.rule)),
        },
        reference=sending.message_id(mailbox, situation.key),
        capped=True,
    )


def footer(mailbox: Mailbox, link: str, *, is_markdown: bool) -> str:
    """A signature is plain text, since it also stands below plain mail."""
    paragraphs = []
    if signature := sending.signed(mailbox, "").lstrip("\n"):
        paragraphs.append(markup.literal(signature) if is_markdown else signature)
    if link:
        line = _("To get no more of these e-mails: %(link)s")
        paragraphs.append(line % {"link": markup.link(link) if is_markdown else link})
    return "".join(f"\n\n{paragraph}" for paragraph in paragraphs)


def _files(situation: Situation) -> list[dict[str, Any]] | Refusal:
    """With its digest, a yes to one file is none to the file that has replaced it."""
    ids = situation.rule.params.get("file_ids", ())
    files = [file for pk in ids if (file := situation.facts.get(StoredFile, pk))]
    if len(files) < len(ids):
        return Refusal.of_rule("file_deleted", _("A file that the rule attaches has been deleted."))
    try:
        check_together(files)
    except ValidationError as error:
        return Refusal.of_rule("files_too_large", error.messages[0])
    return [{"id": f.pk, "name": f.name, "size": f.size, "sha256": f.sha256} for f in files]


def _used(**values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value}


def body_of(proposal: Proposal) -> markup.MailBody:
    is_markdown = proposal.values.get("markdown")
    return markup.rendered(proposal.text) if is_markdown else markup.MailBody(proposal.text)


def message_of(proposal: Proposal, recipient: str, body: str) -> Message:
    return Message(
        recipient=recipient,
        subject=proposal.subject,
        body=body,
        message_id=proposal.reference,
        attached=[file["name"] for file in proposal.values.get("files", ())],
        **proposal.values["message"],
    )


def files_of(proposal: Proposal, company_id: int) -> Sequence[sending.Attachment]:
    attachments = []
    for file in proposal.values.get("files", ()):
        rows = StoredFile.objects.of(company_id).filter(pk=file["id"], sha256=file["sha256"])
        if (found := rows.values_list("media_type", "content").first()) is None:
            message = _("The file “%(name)s” was changed at the last moment.") % file
            raise CallFailed(ErrorClass.TRANSIENT, "file_changed", message, blames_dependency=False)
        attachments.append(sending.Attachment(file["name"], found[0], bytes(found[1])))
    return attachments
