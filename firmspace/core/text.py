"""Text that both databases can store."""

import re
import unicodedata

ERASED = "[…]"  # stands where a person was erased, the same in every language
# PostgreSQL refuses NUL, and a lone surrogate has no UTF-8 form.
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
_UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue"})


def is_storable(text: str) -> bool:
    return not _UNSTORABLE.search(text)


def storable(text: str) -> str:
    """For text that nobody can be asked to correct, such as another server's error."""
    return _UNSTORABLE.sub("\ufffd", text)


def one_line(text: str, limit: int) -> str:
    line = " ".join(storable(text).split())
    return line if len(line) <= limit else line[: limit - 1] + "…"


def folded(text: str) -> str:
    """The same for names that differ only in case or spacing."""
    return " ".join(unicodedata.normalize("NFC", text).casefold().split())


def without_umlauts(text: str) -> str:
    """Folded, and as Germans write it in ASCII: “Größe” is “groesse”."""
    return folded(text).translate(_UMLAUTS)


def sentence(template: object, text: str, target: str, subject: str) -> str:
    """One line about a write, with its {text}, {target} and {subject} cut to fit."""
    return str(template).format(
        text=one_line(text, 200), target=one_line(target, 100), subject=one_line(subject, 150)
    )
