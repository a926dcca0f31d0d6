"""Recognises a person in free text, by the values that their contact has ever had."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple
from urllib.parse import quote

from firmspace.core.text import ERASED

# What the product reads back from JSON, and a surname could happen to spell.
_CODES = {
    "kind",
    "status",
    "every",
    "action",
    "trigger",
    "language",
    "currency",
    "country",
    "tax_reason",
}
_CONTEXT = 50  # characters on each side of a passage


def identifying(values: Mapping[str, Any]) -> set[str]:
    """What means this person wherever it stands."""
    name, email, phone = (values.get(key, "") for key in ("name", "email", "phone"))
    first, last = values.get("first_name"), values.get("last_name")
    street = values.get("address", "").partition("\n")[0]
    found = {email, *(text for text in (name, street) if " " in text.strip())}
    if first and last:
        found |= {f"{first} {last}", f"{last}, {first}"}
    if len(re.findall(r"\d", phone)) >= 7:
        found |= {phone, re.sub(r"[^\d+]", "", phone)}
    return {text.strip() for text in found} - {""}


def name_parts(values: Mapping[str, Any]) -> set[str]:
    name = values.get("name", "")
    return _lettered([name, *name.split(), values.get("first_name"), values.get("last_name")])


def telling(values: Mapping[str, Any]) -> set[str]:
    """What means this person only in their own records, such as a first name."""
    found = [values.get("organisation"), values.get("vat_id"), values.get("external_id")]
    found += [*values.get("address", "").splitlines(), *values.get("custom", {}).values()]
    return name_parts(values) | _lettered(found)


def _lettered(values: Iterable[Any]) -> set[str]:
    texts = {value.strip() for value in values if isinstance(value, str)}
    return {text for text in texts if len(text) > 1 and any(map(str.isalpha, text))}


def words_of(*texts: str) -> set[str]:
    return set(" ".join(texts).replace(",", " ").casefold().split())


class Passage(NamedTuple):
    before: str
    found: str
    after: str


class IdentifyingWords:
    """`unmistakable` texts spell no key or code of ours, so those of other systems are searched."""

    def __init__(self, texts: Iterable[str], *, unmistakable: bool = False) -> None:
        self._unmistakable = unmistakable
        spellings = {s for text in texts for s in (text, json.dumps(text)[1:-1], quote(text))}
        longest_first = sorted(spellings, key=len, reverse=True)
        options = "|".join(r"\s+".join(map(re.escape, s.split())) for s in longest_first)
        # Not as part of a longer name or address. An escaped line break ends in a letter.
        start, end = r"(?:(?<=\\[nrt])|(?<!\w)(?<!\w[.+-]))", r"(?!\w|-\w)"
        self.pattern = re.compile(f"{start}(?:{options or '(?!)'}){end}", re.IGNORECASE)
        # A key may be a path, as in data.KEY.
        self._in_keys = re.compile(rf"(?<!\w)(?:{options or '(?!)'}){end}", re.IGNORECASE)

    def scrub(self, value: Any) -> Any:
        """A text, or the texts at any depth of a JSON value, without the person."""
        if isinstance(value, str):
            return self.pattern.sub(ERASED, value)
        if isinstance(value, list):
            return [self.scrub(item) for item in value]
        if isinstance(value, dict) and self._unmistakable:
            return {self._in_keys.sub(ERASED, k): self.scrub(v) for k, v in value.items()}
        if isinstance(value, dict):
            return {k: v if k in _CODES else self.scrub(v) for k, v in value.items()}
        return value

    def occurs_in(self, value: Any) -> bool:
        return bool(self.scrub(value) != value)

    def passages(self, value: Any) -> Iterator[Passage]:
        """What `scrub` would replace, each with the words around it."""
        if isinstance(value, dict):
            value = [*value, *value.values()]
        if isinstance(value, list):
            for item in value:
                yield from self.passages(item)
        elif isinstance(value, str):
            for match in self.pattern.finditer(value):
                before, after = value[: match.start()], value[match.end() :]
                yield Passage(
                    f"…{before[-_CONTEXT:]}" if len(before) > _CONTEXT else before,
                    match[0],
                    f"{after[:_CONTEXT]}…" if len(after) > _CONTEXT else after,
                )
