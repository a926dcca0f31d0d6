"""The two large parts of a workbook, its sheets and their shared texts, as streams.

openpyxl makes several objects for each cell, and takes several times as long.
"""

from array import array
from collections.abc import Iterator
from functools import partial
from typing import IO, Any, NoReturn
from xml.parsers import expat

from openpyxl.xml.constants import SHEET_MAIN_NS

Attributes = dict[str, str]
Cell = tuple[Attributes, str, bool]  # with its value, and whether it has a formula

BLOCK = 2**16
LONGEST_ITEM = 2**22  # bytes of XML
_STRICT_NS = "http://purl.oclc.org/ooxml/spreadsheetml/main"
_TAGS = {
    f"{namespace} {tag}": tag
    for namespace in (SHEET_MAIN_NS, _STRICT_NS)
    for tag in ("sheetData", "row", "c", "f", "v", "is", "si", "t", "rPh")
}
_ALL_ROWS, _ROW, _CELL, _FORMULA, _VALUE = "sheetData", "row", "c", "f", "v"
_OWN_TEXT, _SHARED_TEXT, _TEXT, _PRONUNCIATION = "is", "si", "t", "rPh"


def sheet_rows(file: IO[bytes]) -> Iterator[tuple[Attributes, list[Cell]]]:
    return _Parser().items_in(file)


class SharedTexts:
    """End to end in one array: as strings, a million short ones would take four times the room."""

    def __init__(self) -> None:
        self._bytes, self._bounds = bytearray(), array("I", [0])

    def load(self, file: IO[bytes]) -> None:
        for text in _Parser().items_in(file):
            self._bytes += text.encode()
            self._bounds.append(len(self._bytes))

    def __getitem__(self, index: int) -> str:
        if index < 0:
            raise IndexError(index)
        return self._bytes[self._bounds[index] : self._bounds[index + 1]].decode()


class _Parser:
    """An item is a row or a shared text."""

    def __init__(self) -> None:
        self._items: list[Any] = []
        self._row: Attributes = {}
        self._cell: Attributes = {}
        self._cells: list[Cell] = []
        self._characters: list[str] = []
        self._text = ""  # it may come in runs, each with a style of its own
        self._has_formula = self._is_aside = self._is_finished = False

    def items_in(self, file: IO[bytes]) -> Iterator[Any]:
        parser = expat.ParserCreate(namespace_separator=" ")
        parser.buffer_text = True
        parser.StartDoctypeDeclHandler = _refuse_doctype
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.CharacterDataHandler = self._characters.append
        since_item = 0
        for block in iter(partial(file.read, BLOCK), b""):
            if self._is_finished:
                continue  # reading to the end has the archive compare its checksum
            parser.Parse(block)
            since_item = 0 if self._items else since_item + len(block)
            if since_item > LONGEST_ITEM:
                raise ValueError("A row or a text is far too long.")
            yield from self._items
            self._items.clear()
        if not self._is_finished:
            parser.Parse(b"", True)
            yield from self._items

    def _start(self, name: str, attributes: Attributes) -> None:
        self._characters.clear()
        tag = _TAGS.get(name)
        if tag == _CELL:
            self._cell, self._text, self._has_formula = attributes, "", False
        elif tag == _OWN_TEXT:
            self._text = ""  # some programs write a value as well
        elif tag == _ROW:
            self._row, self._cells = attributes, []
        elif tag == _PRONUNCIATION:
            self._is_aside = True

    def _end(self, name: str) -> None:
        tag = _TAGS.get(name)
        if tag == _CELL:
            self._cells.append((self._cell, self._text, self._has_formula))
        elif tag in (_VALUE, _TEXT):
            if not self._is_aside:
                self._text += "".join(self._characters)
        elif tag == _ROW:
            self._items.append((self._row, self._cells))
        elif tag == _SHARED_TEXT:
            self._items.append(self._text)
            self._text = ""
        elif tag == _PRONUNCIATION:
            self._is_aside = False
        elif tag == _FORMULA:
            self._has_formula = True
        elif tag == _ALL_ROWS:
            self._is_finished = True


def _refuse_doctype(*declaration: object) -> NoReturn:
    raise ValueError("Only a document type can declare entities, and no workbook has one.")
