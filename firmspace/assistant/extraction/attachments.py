"""The text of a mail's attachments. What cannot be read is named, with the reason."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from io import BytesIO
from itertools import islice
from typing import Any

import chardet
from django.utils.translation import gettext_lazy as _

from firmspace.core.files import KeptFile, type_of
from firmspace.core.html import text_of_html
from firmspace.core.text import storable

MAX_PAGES = 50
_PDF = "application/pdf"
_TEXT_BYTES = 1_000_000
_STREAM_BYTES = 10_000_000
_REASONS = {
    "scanned": _("“%(name)s” has pages without text, such as scans. Those were not read."),
    "encrypted": _("“%(name)s” needs a password, and was not read."),
    "broken": _("“%(name)s” is damaged or too complex, and was not read in full."),
    "pages": _("Of “%(name)s”, only the first %(pages)d pages were read."),
    "too_long": _("“%(name)s” was not read in full, because there is too much text."),
    "other_type": _("“%(name)s” is neither text nor PDF, and was not read."),
    "picture": _("The picture “%(name)s” was not read."),
    "noted": "%(name)s",  # what was noted on the mail as it was filed
}


@dataclass(frozen=True, slots=True)
class Omission:
    """Something that came in, and that the model has not seen."""

    name: str
    code: str

    def __str__(self) -> str:
        return str(_REASONS[self.code]) % {"name": self.name, "pages": MAX_PAGES}

    @property
    def needs_a_person(self) -> bool:
        """Half of all business mail has a logo in its signature."""
        return self.code != "picture"


def contents_of(file: KeptFile, ends: float) -> Iterator[str | Omission]:
    """Lazily, so that a caller who has enough stops the work. `ends` is a `time.monotonic`."""
    kinds = file.media_type, type_of(file.name)  # many programs label every file as mere bytes
    if _PDF in kinds:
        yield from _pages(file, ends)
    elif any(kind.startswith("text/") for kind in kinds):
        content = bytes(file.content)[:_TEXT_BYTES]
        text = storable(content.decode(chardet.detect(content)["encoding"] or "utf-8", "replace"))
        yield text_of_html(text) if "text/html" in kinds else text.replace("\r\n", "\n")
        yield from [Omission(file.name, "too_long")] if file.size > _TEXT_BYTES else []
    elif any(kind.startswith("image/") for kind in kinds):
        yield Omission(file.name, "picture")
    elif not file.media_type.endswith("-signature"):  # of S/MIME or PGP, which says nothing
        yield Omission(file.name, "other_type")


def _pages(file: KeptFile, ends: float) -> Iterator[str | Omission]:
    import pypdf  # most processes never need it

    def mind_the_time(*_operation: Any) -> None:
        if time.monotonic() > ends:
            raise TimeoutError

    limits = pypdf.Configuration(
        array_based_stream_maximum_output_length=_STREAM_BYTES,
        brotli_maximum_output_length=_STREAM_BYTES,
        lzw_maximum_output_length=_STREAM_BYTES,
        run_length_maximum_output_length=_STREAM_BYTES,
        zlib_maximum_output_length=_STREAM_BYTES,
        stream_parsing_work_maximum_count=500_000,
        jbig2dec_binary=None,
    )
    content = BytesIO(file.content)
    try:
        mind_the_time()
        with pypdf.apply_configuration(limits):
            pages = pypdf.PdfReader(content).pages
            count = len(pages)
        for page in islice(pages, MAX_PAGES):
            with pypdf.apply_configuration(limits):
                text = storable(page.extract_text(visitor_operand_before=mind_the_time)).strip()
            mind_the_time()
            yield text or Omission(file.name, "scanned")
    except pypdf.errors.FileNotDecryptedError:
        yield Omission(file.name, "encrypted")
    except Exception:  # on a damaged file, pypdf raises nearly any of Python's
        yield Omission(file.name, "broken")
    else:
        if not 0 < count <= MAX_PAGES:
            yield Omission(file.name, "pages" if count else "broken")
