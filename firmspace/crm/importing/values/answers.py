"""Cells that say yes or no, and those that say whether a deal is won, lost or open."""

import re

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from firmspace.crm.importing.values.cells import letters
from firmspace.crm.models import Stage

OPEN, WON, LOST = Stage.Kind.values

YES_OR_NO = {
    **dict.fromkeys(("true", "yes", "y", "1", "x", "wahr", "ja", "j"), True),
    **dict.fromkeys(("false", "no", "n", "0", "falsch", "nein"), False),
}
# By word, whether the person wants no e-mail. These say so under any heading.
WISHES = {
    **dict.fromkeys(("unsubscribed", "optedout", "optout", "noconsent", "notsubscribed"), True),
    **dict.fromkeys(("abgemeldet", "abbestellt", "ausgetragen", "keineeinwilligung"), True),
    **dict.fromkeys(("subscribed", "optedin", "optin", "bounced", "archived"), False),
    **dict.fromkeys(("abonniert", "angemeldet"), False),
}
OPTED_OUT = YES_OR_NO | WISHES
_CLOSED = "(closed|abgeschlossen|geschlossen)?(and|und)?"
_KINDS = {
    WON: re.compile(f"{_CLOSED}(won|gewonnen)"),
    LOST: re.compile(f"{_CLOSED}(lost|verloren)(tocompetition|anmitbewerber|ankonkurrenz)?"),
    OPEN: re.compile("open|offen|active|aktiv|inprogress|inbearbeitung|laufend"),
}


def answer(cell: str, meanings: dict[str, bool] = YES_OR_NO) -> bool:
    if letters(cell) not in meanings:
        raise ValidationError(_("That is neither yes nor no."))
    return meanings[letters(cell)]


def is_answer(cell: str) -> bool:
    return letters(cell) in YES_OR_NO


def opts_out(cell: str) -> bool:
    return OPTED_OUT.get(letters(cell), False)


def kind_named(text: str) -> str:
    """Such as "won" for “Closed Won”, or ""."""
    return next((kind for kind, words in _KINDS.items() if words.fullmatch(letters(text))), "")


def kind_flagged(is_won: bool | None, is_closed: bool | None) -> str:
    """Salesforce says in two columns what others say in a status. "" if they do not tell."""
    if is_won:
        return WON
    if is_closed is False:
        return OPEN
    return LOST if is_closed and is_won is False else ""
