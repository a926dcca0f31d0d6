"""A stored sentence in its reader's language.

The engine words a reason once, in the company's language, and stores plain text. A colleague who
reads the other language gets it by the catalogue: the sentence's pattern is found among the
messages, and its values go into the counterpart. What fits no pattern stays as it was stored.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

from babel.messages.mofile import read_mo
from django.conf import settings
from django.utils.translation import get_language

_PLACEHOLDER = re.compile(r"%\((\w+)\)[sd]|\{(\w+)\}")
_SENTENCE_END = re.compile(r"(?<=[.?!]) ")
_OURS_TOO = ("reason", "cause")  # placeholders that hold a sentence of ours, not a user's text
_SHORTEST = 8  # letters of its own that a pattern needs, or it would fit any text
_LONGEST = 600


@dataclass(frozen=True, slots=True)
class _Pattern:
    literals: tuple[str, ...]
    names: tuple[str, ...]  # of the values between the literals
    counterpart: str

    def retell(self, text: str, language: str) -> str | None:
        if not all(literal in text for literal in self.literals):
            return None
        if not (found := re.fullmatch("(.*?)".join(map(re.escape, self.literals)), text)):
            return None
        values = {
            name: _value_retold(name, value, language)
            for name, value in zip(self.names, found.groups(), strict=True)
        }
        return _PLACEHOLDER.sub(lambda match: values[match[1] or match[2]], self.counterpart)


def _value_retold(name: str, value: str, language: str) -> str:
    if name == "trigger":
        return _phrases(language).get(value, value)
    return _retold(value, language) if name in _OURS_TOO else value


def retold(text: str) -> str:
    return _retold(text, get_language()) if text and len(text) <= _LONGEST else text


@lru_cache(maxsize=2000)
def _retold(text: str, language: str) -> str:
    """A text may be several sentences, and a full stop may also be part of a value: "Dr. Weiß"."""
    ends = [*(match.start() for match in _SENTENCE_END.finditer(text)), len(text)]
    for pattern in _patterns(language):
        for end in ends if text.startswith(pattern.literals[0]) else ():
            if (first := pattern.retell(text[:end], language)) is None:
                continue
            if not (rest := text[end + 1 :]):
                return first
            if (others := _retold(rest, language)) != rest or not pattern.names:
                return f"{first} {others}"
    return text


@cache
def _patterns(language: str) -> list[_Pattern]:
    """Of the other language, the most specific first."""
    patterns = []
    for english, german in _catalogue():
        source, target = (english, german) if language == "de" else (german, english)
        parts = _PLACEHOLDER.split(source)
        literals, names = tuple(parts[::3]), tuple(_names(source))
        is_sentence = not source[0].islower() and (source[-1] in ".”“" or not literals[-1])
        is_complete = set(_names(target)) <= set(names)
        if is_sentence and is_complete and len("".join(literals)) >= _SHORTEST:
            patterns.append(_Pattern(literals, names, target))
    # One that begins with a value goes last, or it would take an earlier sentence for that value.
    return sorted(patterns, key=lambda p: (not p.literals[0], -len("".join(p.literals))))


@cache
def _phrases(language: str) -> dict[str, str]:
    return dict(pair if language == "de" else pair[::-1] for pair in _catalogue())


def _names(message: str) -> list[str]:
    return [percent or braces for percent, braces in _PLACEHOLDER.findall(message)]


def _catalogue() -> Iterator[tuple[str, str]]:
    with Path(settings.LOCALE_PATHS[0], "de/LC_MESSAGES/django.mo").open("rb") as file:
        for message in read_mo(file):
            forms = zip(message.id, message.string or (), strict=False)
            pairs = forms if message.pluralizable else [(str(message.id), str(message.string))]
            yield from ((a.replace("%%", "%"), b.replace("%%", "%")) for a, b in pairs if a and b)
