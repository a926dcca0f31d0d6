"""The two large parts of a workbook, its sheets and their shared texts, as streams.

openpyxl's memory grows with the rows even in read-only mode: reading 500,000 contacts laid out as
LibreOffice saves them took it 789 MB, and takes 140 MB here.
"""

from array import array
from collections.abc import Iterator
from typing import IO, NoReturn
from xml.etree.ElementTree import Element, TreeBuilder, XMLParser

Attributes = dict[str, str]
Cell = tuple[Attributes, str, bool]  # with its value, and whether it has a formula

BLOCK = 2**16
LONGEST_ITEM = 2**22  # bytes of XML


def sheet_rows(file: IO[bytes]) -> Iterator[tuple[Attributes, list[Cell]]]:
    for row, ns in _items(file, "*/{*}sheetData", "row"):
        yield row.attrib, [_cell(cell, ns) for cell in row.findall(ns + "c")]


class SharedTexts:
    """End to end in one array: as strings, a million short ones would take four times the room."""

    def __init__(self) -> None:
        self._bytes, self._bounds = bytearray(), array("I", [0])

    def load(self, file: IO[bytes]) -> None:
        for item, ns in _items(file, "*", "si"):
            self._bytes += _text(item, ns).encode()
            self._bounds.append(len(self._bytes))

    def __getitem__(self, index: int) -> str:
        if index < 0:
            raise IndexError(index)
        return self._bytes[self._bounds[index] : self._bounds[index + 1]].decode()


def _cell(cell: Element, ns: str) -> Cell:
    own = cell.find(ns + "is")  # some programs write a value as well
    value = cell.findtext(ns + "v", "") if own is None else _text(own, ns)
    return cell.attrib, value, cell.find(ns + "f") is not None


def _text(item: Element, ns: str) -> str:
    """It may come in runs, each with a style of its own."""
    return "".join([run.findtext(ns + "t", "") for run in (item, *item.findall(ns + "r"))])


def _items(file: IO[bytes], path: str, tag: str) -> Iterator[tuple[Element, str]]:
    """The children of the element at `path`, with their namespace, taken out as the tree grows."""
    builder = _Builder()
    document, parser = builder.start("document", {}), XMLParser(target=builder)
    since_item, is_finished = 0, False
    while not is_finished:
        if block := file.read(BLOCK):
            parser.feed(block)
        else:
            parser.close()
        is_finished, since_item = not block, since_item + len(block)
        if (parent := document.find(path)) is not None:
            is_finished |= parent in document[0][:-1]  # something follows it
            whole = slice(None if is_finished else -1)
            for item in parent[whole]:
                since_item = 0
                if item.tag.endswith("}" + tag):
                    yield item, item.tag.removesuffix(tag)
            del parent[whole]
        if since_item > LONGEST_ITEM:
            raise ValueError("A row or a text is far too long.")
    while file.read(BLOCK):
        pass  # reading to the end has the archive compare its checksum


class _Builder(TreeBuilder):
    def doctype(self, *declaration: object) -> NoReturn:
        raise ValueError("Only a document type can declare entities, and no workbook has one.")
