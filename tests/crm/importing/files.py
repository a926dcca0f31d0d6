"""Files to import, and the command that imports them."""

import io
import json
from tempfile import NamedTemporaryFile
from zipfile import ZipFile

from django.core.management import call_command
from openpyxl import Workbook


def printed(firm, content, *options):
    with NamedTemporaryFile() as file:
        file.write(content.encode() if isinstance(content, str) else content)
        file.flush()
        output = io.StringIO()
        arguments = file.name, "--company", firm.company.slug, *options
        call_command("import_crm", *arguments, stdout=output)
    return output.getvalue()


def imported(firm, content, *options):
    return json.loads(printed(firm, content, "--json", *options))


def rows(firm, model, *names):
    return list(firm.all(model).values_list(*names))


def set_up(firm, **settings):
    vars(firm.company).update(settings)
    firm.company.save()


def counts(result):
    return result["created"], result["updated"], result["unchanged"], len(result["rejected"])


def edited(content, *replacements):
    """With each replacement made in all of the workbook's parts, and in their names."""
    file = io.BytesIO()
    with ZipFile(io.BytesIO(content)) as old, ZipFile(file, "w") as new:
        parts = {name: old.read(name).decode() for name in old.namelist()}
        for was, now in replacements:
            assert any(was in name + xml for name, xml in parts.items()), was
            parts = {name.replace(was, now): xml.replace(was, now) for name, xml in parts.items()}
        for name, xml in parts.items():
            new.writestr(name, xml)
    return file.getvalue()


def workbook(*rows, formats=None):
    book, file = Workbook(), io.BytesIO()
    book.active.append(["Read me first"])
    sheet = book.create_sheet("Data")
    for row in rows:
        sheet.append(row)
    for cell, number_format in (formats or {}).items():
        sheet[cell].number_format = number_format
    book.save(file)
    return file.getvalue()
