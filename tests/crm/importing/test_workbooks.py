"""Sheets as Excel and other programs write them, which openpyxl does not."""

import io
from datetime import date, datetime, time, timedelta
from zipfile import ZIP_STORED, ZipFile

import pytest
from openpyxl import Workbook
from openpyxl.utils.datetime import CALENDAR_MAC_1904, CALENDAR_WINDOWS_1900
from openpyxl.xml.constants import SHEET_MAIN_NS

from firmspace.crm.importing import workbook, workbook_xml
from firmspace.crm.importing.choices import Refused

SHEET, TEXTS = "xl/worksheets/sheet1.xml", "xl/sharedStrings.xml"


@pytest.fixture
def read(tmp_path):
    def read(content):
        (path := tmp_path / "book.xlsx").write_bytes(content)
        return list(workbook.workbook_rows(path, "", lambda rows: (0,), []))

    return read


def saved(book):
    book.save(file := io.BytesIO())
    return file.getvalue()


def sheet(rows, prolog=""):
    return f'{prolog}<worksheet xmlns="{SHEET_MAIN_NS}"><sheetData>{rows}</sheetData></worksheet>'


def book_of(sheet_xml, texts="", prolog=""):
    parts = {SHEET: sheet_xml, TEXTS: f'{prolog}<sst xmlns="{SHEET_MAIN_NS}">{texts}</sst>'}
    declared = (
        f'<Override PartName="/{TEXTS}" ContentType="application/vnd.openxmlformats-'
        'officedocument.spreadsheetml.sharedStrings+xml"/></Types>'
    )
    file = io.BytesIO()
    with ZipFile(io.BytesIO(saved(Workbook()))) as empty, ZipFile(file, "w", ZIP_STORED) as archive:
        for name, content in (
            {name: empty.read(name) for name in empty.namelist()} | parts
        ).items():
            if name == "[Content_Types].xml":
                content = content.decode().replace("</Types>", declared)
            archive.writestr(name, content)
    return file.getvalue()


@pytest.mark.parametrize("block", [7, workbook_xml.BLOCK])
def test_shared_texts_formulas_and_gaps(read, monkeypatch, block):
    monkeypatch.setattr(workbook_xml, "BLOCK", block)
    texts = """<si><t>Tür &amp; Tor</t></si> <si><t/></si>
        <si><r><rPr><b/></rPr><t xml:space="preserve">Big </t></r> <r><t>roof</t></r>
            <rPh sb="0" eb="1"><t>ruuf</t></rPh></si>
        <si><t>A_x000D_\nB _x005F_x000D_</t></si>"""
    rows = """<row r="2"><c r="A2" t="s"><v>0</v></c><c r="B2" t="s"><v>1</v></c>
            <c r="D2" t="s"><v>2</v></c><c r="XFD2" s="0"/></row>
        <row><c><f>1+1</f><v>2</v></c><c/><c t="str"><f>A1</f><v>x</v></c>
            <c t="b"><v>0</v></c></row>
        <row r="5"><c t="e"><v>#N/A</v></c><c t="d"><v>2027-03-04T10:00:00</v></c>
            <c t="s"><v>3</v></c><c><v>1.5E-7</v></c><c><f>A1</f><v/></c></row>"""
    assert read(book_of(sheet(rows), texts)) == [
        [],
        ["Tür & Tor", "", "", "Big roof"],
        ["2", "", "x", "false"],
        [],
        ["#N/A", "2027-03-04", "A\r\nB _x000D_", "0.00000015"],
    ]


def test_tags_may_have_a_prefix(read):
    rows = "<x:sheetData><x:row><x:c><x:v>7</x:v></x:c></x:row></x:sheetData>"
    assert read(book_of(f'<x:worksheet xmlns:x="{SHEET_MAIN_NS}">{rows}</x:worksheet>')) == [["7"]]


@pytest.mark.parametrize("epoch", [CALENDAR_WINDOWS_1900, CALENDAR_MAC_1904])
def test_dates_and_times_in_either_calendar(read, epoch):
    book = Workbook()
    book.epoch = epoch
    late = datetime.fromisoformat("2027-03-04T23:59")
    book.active.append([date(2027, 3, 4), late, time(9, 30), timedelta(hours=2), 10**9])
    book.active["E1"].number_format = "dd.mm.yyyy"
    assert read(saved(book)) == [["2027-03-04", "2027-03-04", "09:30:00", "2:00:00", "#VALUE!"]]


def test_hidden_sheets_and_charts_are_not_read(read):
    book = Workbook()
    book.active.append(["hidden"])
    book.active.sheet_state = "hidden"
    book.create_chartsheet()
    book.create_sheet().append(["shown"])
    book.active = 2
    assert read(saved(book)) == [["shown"]]


ENTITY = '<!DOCTYPE x [<!ENTITY e "7">]>'
ONE = '<row><c t="s"><v>0</v></c></row>'
DAMAGED = {
    "entity in a sheet": lambda: book_of(sheet("<row><c><v>&e;</v></c></row>", ENTITY)),
    "entity in the texts": lambda: book_of(sheet(ONE), "<si><t>&e;</t></si>", ENTITY),
    "missing text": lambda: book_of(sheet(ONE)),
    "negative text": lambda: book_of(sheet(ONE.replace("0", "-1")), "<si><t>x</t></si>"),
    "cut off": lambda: book_of(sheet("<row/>").partition("</sheetData>")[0]),
    "wrong checksum": lambda: book_of(sheet("<row><c><v>71</v></c></row>") + " " * 10**5).replace(
        b"<v>71<", b"<v>72<"
    ),
    "endless row": lambda: book_of(sheet(f"<row><c><v>1{' ' * 5_000_000}</v></c></row>")),
    "one text in every cell": lambda: book_of(
        sheet("<row>" + '<c t="s"><v>0</v></c>' * 40 + "</row>"), f"<si><t>{'x' * 30000}</t></si>"
    ),
}


@pytest.mark.parametrize("fault", DAMAGED)
def test_a_damaged_workbook_is_refused(read, fault):
    with pytest.raises(Refused, match="damaged"):
        read(DAMAGED[fault]())


def test_repeating_a_shared_text_counts_as_unpacking(read, monkeypatch):
    monkeypatch.setattr(workbook, "MAX_SHEETS", 10**6)
    with pytest.raises(Refused, match="unpacks to"):
        read(book_of(sheet(ONE * 40), f"<si><t>{'x' * 30000}</t></si>"))
