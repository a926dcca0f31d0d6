"""Reads a mail as far as it can be read, and never refuses one."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from email import message_from_bytes
from email.message import Message as Part
from email.parser import BytesHeaderParser
from email.utils import parseaddr
from hashlib import sha256

from django.utils.translation import gettext as _

from firmspace.core.text import one_line
from firmspace.crm.validators import address_parts
from firmspace.mail.incoming.imap import LARGEST_MAIL, MB, Fetched
from firmspace.mail.incoming.text import decoded, header_text, text_of_html

LONGEST_TEXT, LONGEST_HTML, LONGEST_HEADER = 100_000, 300_000, 4000

_MACHINE_HEADERS = {"x-autoreply", "x-autorespond", "x-failed-recipients", "list-id"}
_MACHINE_SENDER = re.compile(r"(mailer-daemon|postmaster|(do-?not|no)[-_.]?reply)\b")
_MACHINE_SUBJECT = re.compile(
    r"auto(matic)?[- ]?reply|out of (the )?office|automatische antwort|abwesenheitsnotiz", re.I
)


@dataclass(frozen=True, slots=True)
class Mail:
    uid: int
    arrived_at: datetime | None
    key: str  # the same for every copy of it
    sender: str  # empty if it names no valid one
    sender_name: str
    subject: str
    text: str
    message_id: str
    answers: list[str]  # the ids of earlier mail in its thread, the nearest first
    is_automatic: bool
    note: str  # what is missing from the text, and why


def parse(fetched: Fetched) -> Mail:
    head, *rest = re.split(rb"\r?\n\r?\n", fetched.content, maxsplit=1)
    body, headers = b"".join(rest), _headers(head)
    sender_name, sender = _sender(headers.get("from", ""))
    subject = one_line(header_text(headers.get("subject", "")), 300)
    try:
        text, notes = _content(message_from_bytes(fetched.content))
    except Exception:  # the library trips in many ways, over endless nesting for one
        text = decoded(body[:LONGEST_TEXT], None)[0]
        notes = [_("This e-mail is malformed, and is shown as it came.")]
    if fetched.is_cut:
        note = _("This e-mail is larger than %(limit)d MB, so only its beginning was read.")
        notes = [note % {"limit": LARGEST_MAIL // MB}]
    thread = f"{headers.get('references', '')} {headers.get('in-reply-to', '')}"
    return Mail(
        uid=fetched.uid,
        arrived_at=fetched.arrived_at,
        key=_key(fetched, headers, body),
        sender=sender,
        sender_name=sender_name,
        subject=subject,
        text=text,
        message_id=one_line(headers.get("message-id", ""), 300),
        answers=re.findall(r"<[^<>\s]{1,298}>", thread)[:-6:-1],
        is_automatic=_is_automatic(headers, sender, subject),
        note=one_line(" ".join(notes), 500),
    )


def spellings(address: str) -> list[str]:
    """In lower case, with the domain as people write it and then in ASCII. None if invalid."""
    if (parts := address_parts(address)) is None:
        return []
    return [parts.normalized.lower(), f"{parts.local_part}@{parts.ascii_domain}".lower()]


def _headers(head: bytes) -> dict[str, str]:
    """The first of each name. Of a long list of references, the end matters."""
    headers: dict[str, str] = {}
    for name, value in BytesHeaderParser().parsebytes(head[:MB]).raw_items():
        raw = value.encode("ascii", "surrogateescape")
        raw = raw[-LONGEST_HEADER:] if name.lower() == "references" else raw[:LONGEST_HEADER]
        headers.setdefault(name.lower(), " ".join(decoded(raw, None)[0].split()))
    return headers


def _sender(header: str) -> tuple[str, str]:
    name = address = ""
    if named := re.fullmatch(r"(.*)<([^<>]*)>", header):  # also with a comma that lacks its quotes
        name, address = named[1].strip(' "'), named[2].strip()
    else:
        with suppress(RecursionError):
            name, address = parseaddr(header)
    return one_line(header_text(name), 200), next(iter(spellings(address)), "")


def _key(fetched: Fetched, headers: dict[str, str], body: bytes) -> str:
    """A Message-ID may be missing or used again, and servers add headers of their own."""
    marks = [headers.get(name, "") for name in ("message-id", "date", "from", "subject")]
    if not any(marks[:2]):
        marks.append(str(fetched.arrived_at))
    return "received:" + sha256("\n".join([*marks, ""]).encode() + body).hexdigest()


def _is_automatic(headers: dict[str, str], sender: str, subject: str) -> bool:
    return bool(
        not sender
        or not headers.get("auto-submitted", "no").lower().startswith("no")
        or headers.get("precedence", "").lower() in ("bulk", "junk", "list", "auto_reply")
        or headers.get("return-path") == "<>"
        or headers.get("content-type", "").lower().startswith("multipart/report")
        or _MACHINE_HEADERS & headers.keys()
        or _MACHINE_SENDER.match(sender)
        or _MACHINE_SUBJECT.match(subject)
    )


def _content(mail: Part) -> tuple[str, list[str]]:
    texts: dict[str, list[tuple[str, bool]]] = {"text/plain": [], "text/html": []}
    files = []
    for part in _leaves(mail):
        # A part that announces others and has none can only be shown as it is.
        is_broken = part.get_content_maintype() == "multipart"
        kind = "text/plain" if is_broken else part.get_content_type()
        if kind not in texts or part.get_content_disposition() == "attachment":
            files.append(header_text(part.get_filename() or kind))
        elif isinstance(content := part.get_payload(decode=True), bytes) and content.strip():
            texts[kind].append(decoded(content, part.get_content_charset()))
    chosen = texts["text/plain"] or texts["text/html"]
    text, is_cut = "\n\n".join(piece for piece, _guessed in chosen), False
    if not texts["text/plain"]:
        text, is_cut = text_of_html(text[:LONGEST_HTML]), len(text) > LONGEST_HTML
    notes = []
    if any(part.defects for part in mail.walk()):
        notes.append(_("This e-mail is malformed, so parts of it may be missing."))
    if any(guessed for _piece, guessed in chosen):
        notes.append(_("Its character set is unknown or wrong, so some letters may be too."))
    if is_cut or len(text) > LONGEST_TEXT:
        notes.append(_("Only the beginning of the text is kept here."))
    if files:
        notes.append(_("Attached, in your mailbox: %(names)s") % {"names": ", ".join(files)})
    return text[:LONGEST_TEXT].replace("\r\n", "\n").strip(), notes


def _leaves(part: Part) -> Iterator[Part]:
    """An attached mail is one leaf: its text is not the sender's."""
    if part.get_content_maintype() == "multipart" and part.is_multipart():
        for child in part.get_payload():
            assert isinstance(child, Part)
            yield from _leaves(child)
    else:
        yield part
