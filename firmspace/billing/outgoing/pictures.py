"""A PDF's pages as pictures, since a phone's browser shows no PDF within a page."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from io import BytesIO
from threading import Lock
from typing import Any

SCALE = 2  # 144 dots an inch
_drawing = Lock()  # PDFium is not thread-safe


def page_count(pdf: bytes) -> int:
    with _opened(pdf) as document:
        return len(document)


def page_as_png(pdf: bytes, number: int) -> bytes | None:
    """Pages count from 1. Only for PDFs of our own making."""
    with _opened(pdf) as document:
        if not 0 < number <= len(document):
            return None
        with closing(document[number - 1].render(scale=SCALE)) as bitmap:
            bitmap.to_pil().save(file := BytesIO(), "PNG")
    return file.getvalue()


@contextmanager
def _opened(pdf: bytes) -> Iterator[Any]:
    from pypdfium2 import PdfDocument  # most processes never need it

    with _drawing, closing(PdfDocument(pdf)) as document:
        yield document
