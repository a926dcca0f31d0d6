"""Plain text out of whatever a mail holds. No HTML is kept, so none can ever be rendered."""

import re
from contextlib import suppress
from email.errors import HeaderParseError
from email.header import decode_header
from html.parser import HTMLParser

from firmspace.core.text import storable

_UNSEEN = {"script", "style", "title", "template"}
_BLOCKS = {"p", "div", "br", "tr", "li", "blockquote", "table", "hr", "pre", "h1", "h2", "h3", "h4"}


def decoded(content: bytes, charset: str | None) -> tuple[str, bool]:
    """The text, and whether its characters had to be guessed."""
    with suppress(LookupError, ValueError):
        return storable(content.decode(charset or "utf-8")), False
    with suppress(ValueError):
        return storable(content.decode()), True
    return storable(content.decode("cp1252", "replace")), True


def header_text(value: str) -> str:
    """With its encoded words resolved, each by itself, so that a broken one spoils no other."""
    joined = re.sub(r"(?<=\?=)\s+(?==\?)", "", value)
    return re.sub(r"=\?[^?\s]+\?[bBqQ]\?[^?]*\?=", _word, joined)


def _word(match: re.Match[str]) -> str:
    with suppress(HeaderParseError, ValueError):
        content, charset = decode_header(match[0])[0]
        if isinstance(content, bytes):
            return decoded(content, charset)[0]
    return match[0]


def text_of_html(html: str) -> str:
    reader = _Reader()
    reader.feed(html)
    reader.close()
    lines = (" ".join(line.split()) for line in "".join(reader.pieces).split("\n"))
    return storable(re.sub(r"\n{3,}", "\n\n", "\n".join(lines)))


class _Reader(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.pieces: list[str] = []
        self._hidden_by = ""

    def handle_starttag(self, tag: str, attrs: object) -> None:
        if tag in _UNSEEN:
            self._hidden_by = self._hidden_by or tag
        elif tag in _BLOCKS or tag in ("td", "th"):
            self.pieces.append("\n" if tag in _BLOCKS else " ")

    def handle_endtag(self, tag: str) -> None:
        if tag == self._hidden_by:
            self._hidden_by = ""
        elif tag in _BLOCKS and tag != "br":
            self.pieces.append("\n")

    def handle_data(self, data: str) -> None:
        if not self._hidden_by:
            self.pieces.append(data.replace("\n", " "))
