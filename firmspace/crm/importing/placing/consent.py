"""Columns that say who may get e-mail. What looks like one is understood, or asked about."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from django.utils.translation import gettext as _

from firmspace.core.text import one_line
from firmspace.crm.importing.choices import FileRefused
from firmspace.crm.importing.headings import CONSENT
from firmspace.crm.importing.values.answers import WISHES, YES_OR_NO, is_answer
from firmspace.crm.importing.values.cells import letters, says_nothing

MOST_DISTINCT, LONGEST_STATUS = 200, 80
_REFUSAL = re.compile(
    r"\bunsub|(not?|non|never)[- ]?(subscribed|consent)|opt(ed)?[-_ ]?out|abgemeldet|abbestellt"
    r"|ausgetragen|(do[-_ ]?not|don['’]t)[-_ ]?(e-?mail|mail|contact)|\bno (e-?mails?|marketing)\b"
    r"|keine?n? (werbung|e-?mails?|mails?|newsletter|einwilligung)|werbe(sperre|verbot)"
    r"|nicht (mehr )?(kontaktieren|anschreiben)|widerrufen|widerspr[ou]ch|blacklist"
    r"|non-?marketing|do not allow|^(suppressed|complained|spam|cleaned|gesperrt|désabonnée?)$",
    re.IGNORECASE,
)
# Headings, as `letters` spells them. The vague ones count only above words for yes or no.
_ABOUT_CONSENT = re.compile(
    "consent|opt(ed)?(in|out)|unsub|subscribed|subscriptionstatus|newsletter|gdpr|dsgvo|einwillig"
    "|zustimm|einverst|abmeld|abgemeldet|abbestell|widerspr|widerruf|werbung|werbe(sperr|verbot)"
    "|(donot|dont)(contact|e?mail)|(black|block|sperr)list|suppress"
)
_VAGUE = re.compile(
    "mail|marketing|subscri|werbe|permi|allow|erlaub|sperr|block|privacy|datenschutz|^dn[ce]$|^doi$"
    "|rundschreiben|abonn|kontaktier|anschreib|contactable|(no|okto|can|may)contact|keinkontakt"
    "|infobrief|robinson|preference|legalbasis|rechtsgrundlage"
)
_STATUS = re.compile("(e?mail|contact|kontakt|member|subscriber|list)?(status|state)")
_OTHER_CHANNEL = re.compile("sms|phone|call|telefon|anruf|whatsapp|fax|post")
_DAY = re.compile(r"\d{1,4}[-./]\d\d?[-./]\d")  # on which they said yes
_ACTIVE = {"active", "aktiv", "confirmed", "bestaetigt"}
_GIVEN = {"allow", "allowed", "granted", "on", "erlaubt", "erteilt"}
_WITHHELD = {"donotallow", "denied", "revoked", "withdrawn", "off", "verboten", "widerrufen"}


def refuses(meaning: str, cell: str) -> bool | None:
    """Whether the person wants no e-mail, by a cell of such a column. None if it is unclear."""
    if says_nothing(cell):
        return meaning == "email_consent_required"
    word = letters(cell)
    if word in WISHES:
        return WISHES[word]
    if meaning == "email_status":
        return bool(_REFUSAL.search(cell))
    is_yes = YES_OR_NO.get(word, True if _DAY.match(cell) else None)
    if meaning == "email_opt_out":
        return is_yes
    if is_yes or word in _ACTIVE or word in _GIVEN:
        return False
    return (
        True
        if is_yes is False or word in _WITHHELD or meaning == "email_consent_required"
        else None
    )


@dataclass(slots=True)
class ColumnContents:
    """What one column holds."""

    values: dict[str, None] = field(default_factory=dict)  # the first distinct ones
    refusal: str = ""  # a cell that sounds like one
    has_gaps: bool = False

    def see(self, cell: str) -> None:
        if not cell or says_nothing(cell):
            self.has_gaps = True
        elif cell not in self.values:
            if len(self.values) < MOST_DISTINCT:
                self.values[cell[:LONGEST_STATUS]] = None
            if not self.refusal and len(cell) < LONGEST_STATUS and _REFUSAL.search(cell):
                self.refusal = cell


def meaning_of(heading: str, guess: str, contents: ColumnContents) -> str | None:
    """The column's field, which is mostly the guess. None if a person has to say."""
    values, word = contents.values, letters(heading)
    if not values:
        return guess
    if guess in CONSENT:
        answers = {refuses(guess, cell) for cell in values}
        # With nothing but yes and gaps, a gap may be a no, or a question that was never asked.
        has_silent_noes = guess == "email_consent" and contents.has_gaps and answers == {False}
        return None if None in answers or has_silent_noes else guess
    is_named = not guess and bool(_ABOUT_CONSENT.search(word))
    if not (contents.refusal or is_named):
        says_no = any(letters(cell) in _WITHHELD for cell in values)
        is_suspect = not guess and _VAGUE.search(word) and (says_no or all(map(is_answer, values)))
        return None if is_suspect else guess
    plain = WISHES.keys() | _ACTIVE if contents.refusal else WISHES.keys()
    is_about_email = (is_named or _STATUS.fullmatch(word)) and not _OTHER_CHANNEL.search(word)
    is_clear = is_about_email and all(letters(cell) in plain for cell in values)
    return "email_status" if is_clear and guess in ("", "region") else None


def question(columns: Iterable[tuple[str, ColumnContents]]) -> FileRefused:
    message = _("Does this say who may get e-mail, and how? %(columns)s.")
    named = (
        _("Column “%(heading)s” (%(values)s)") % {"heading": title, "values": _examples(contents)}
        for title, contents in columns
    )
    return FileRefused(message % {"columns": "; ".join(named)}, "consent")


def opt_out_cell(columns: Sequence[tuple[int, str]], cells: Sequence[str]) -> str:
    """What these columns come to in one row: "true", a cell that is unclear, or ""."""
    unclear = ""
    for at, meaning in columns:
        answer = refuses(meaning, cell := cells[at] if cells[at:] else "")
        if answer:
            return "true"
        if answer is None:
            unclear = cell
    return unclear


def _examples(contents: ColumnContents) -> str:
    values = [one_line(cell, 40) for cell in {contents.refusal: None} | contents.values if cell]
    return ", ".join([*values[:5], *(["…"] if values[5:] else [])])
