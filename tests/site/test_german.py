import ast
import re
import shutil
import subprocess
from gettext import GNUTranslations
from io import BytesIO
from pathlib import Path

from babel.messages.pofile import read_po
from django.core.management import call_command

from firmspace.companies.models import Company
from firmspace.crm.models import Notification, Stage
from firmspace.crm.services import tasks
from journal.models import Line
from tests.firm import Firm
from tests.servers.programs import find_program

ROOT = Path(__file__).parents[2]
PO = Path("firmspace/locale/de/LC_MESSAGES/django.po")
PLACEHOLDER = re.compile(r"%\(\w+\)\w|\{\{.*?\}\}|\{\w+\}|</?\w+>")


def entries(root=ROOT):
    with (root / PO).open("rb") as file:
        return [entry for entry in read_po(file) if entry.id]


def forms(text):
    return [text] if isinstance(text, str) else text


def test_every_entry_is_translated_with_the_same_placeholders():
    for entry in entries():
        assert not entry.fuzzy, entry.id
        for english, german in zip(forms(entry.id), forms(entry.string), strict=True):
            assert german, english
            assert set(PLACEHOLDER.findall(german)) == set(PLACEHOLDER.findall(english))


def test_the_compiled_catalogue_is_current():
    fresh = subprocess.check_output([find_program("msgfmt"), "-o", "-", ROOT / PO])
    stored = (ROOT / PO).with_suffix(".mo").read_bytes()
    assert GNUTranslations(BytesIO(stored))._catalog == GNUTranslations(BytesIO(fresh))._catalog


def test_the_catalogue_has_every_text_of_the_source(tmp_path, monkeypatch, settings):
    for folder in ("firmspace", "journal", "rules", "templates"):
        shutil.copytree(ROOT / folder, tmp_path / folder, ignore=shutil.ignore_patterns("*.pyc"))
    (tmp_path / PO).unlink()
    settings.LOCALE_PATHS = [tmp_path / "firmspace/locale"]
    monkeypatch.chdir(tmp_path)
    call_command("makemessages", locale=["de"], verbosity=0)

    used, known = ({(e.context, e.id) for e in entries(root)} for root in (tmp_path, ROOT))
    assert used == known


def test_setup_in_german_gives_german_stages(transactional_db):
    call_command("setup", company="Muster", slug="muster", owner="a@muster.example", language="de")

    names = Stage.objects.of(Company.objects.get()).values_list("name", flat=True)
    assert list(names) == ["Lead", "Angebot", "Verhandlung", "Gewonnen", "Verloren"]


def test_a_german_company_gets_a_german_journal_and_pages(client, outsider):
    german = Firm("muster", language="de")
    for firm in (german, outsider):
        firm.rule(delay="now", message="Anruf")
        firm.move(firm.deal(), firm.offer)

    assert german.all(Line).get().message.startswith("Aufgabe „Anruf“ für")
    assert outsider.all(Line).get().message.startswith("Created the task “Anruf”")
    client.force_login(german.owner)
    assert "Was Ihre Regeln getan" in client.get("/journal/").text
    assert "Wenn ein Deal die Phase Angebot erreicht" in client.get("/admin/rules/rule/").text


def test_no_text_hides_in_an_f_string():
    """`makemessages` does not look there, so the test of the catalogue would not miss it."""
    known = {entry.id for entry in entries()}
    hidden = [
        f"{path.relative_to(ROOT)}:{call.lineno}"
        for folder in ("firmspace", "journal", "rules")
        for path in (ROOT / folder).rglob("*.py")
        for text in ast.walk(ast.parse(path.read_text()))
        if isinstance(text, ast.FormattedValue)
        for call in ast.walk(text)
        if isinstance(call, ast.Call) and re.fullmatch(r"_|\w*gettext\w*", ast.unparse(call.func))
        if ast.literal_eval(call.args[0]) not in known
    ]
    assert hidden == []


def test_a_tasks_kind_prints_by_its_name_and_compares_by_its_code(transactional_db):
    firm = Firm("muster", language="de")
    message = "{{ task.kind }} {{ task.kind|upper }}{% if task.kind == 'call' %}!{% endif %}"
    firm.rule(trigger="task.created", action="notify", message=message, delay="now")
    tasks.create(firm.actor, title="Dach", kind="call")

    assert firm.all(Notification).get().body == "Anruf ANRUF!"
