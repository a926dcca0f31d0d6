"""The README and docs/ lead somewhere, and leave out no name that users need."""

import re
from pathlib import Path

import pytest
from django.core.management import get_commands

from firmspace.companies.tokens import SCOPES
from rules.actions import ACTIONS

ROOT = Path(__file__).parents[1]
README = ROOT / "README.md"
PAGES = sorted((ROOT / "docs").glob("*.md"))
VARIABLES = re.findall(r'"(FIRMSPACE_\w+)"', (ROOT / "firmspace/settings.py").read_text())


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    for link in re.findall(r'(?:\]\(|<img src=")(?!https?:)([^)"]+)', prose(page)):
        path, _, anchor = link.partition("#")
        yield (page.parent / path).resolve() if path else page, anchor


@pytest.mark.parametrize("page", [README, *PAGES], ids=lambda page: str(page.relative_to(ROOT)))
def test_every_link_leads_to_a_file_and_a_heading(page):
    assert [
        f"{target.name}#{anchor}"
        for target, anchor in links(page)
        if not target.exists() or (anchor and anchor not in anchors(target))
    ] == []


def test_the_front_page_leads_to_every_page():
    unlisted = set(PAGES) - {target for target, _ in links(ROOT / "docs/README.md")}
    assert {page.name for page in unlisted} == {"README.md", "foresight.md"}  # a path of 0.1.0


@pytest.mark.parametrize(
    ("page", "names"),
    [
        ("rules.md", ACTIONS),
        ("api.md", SCOPES),
        ("running.md", [name for name, app in get_commands().items() if app == "firmspace.site"]),
        ("settings.md", VARIABLES),
    ],
)
def test_the_manual_names_every_action_scope_command_and_variable(page, names):
    text = (ROOT / "docs" / page).read_text()
    assert names
    assert [name for name in names if f"`{name}`" not in text] == []


def test_the_manual_names_no_variable_that_does_not_exist():
    text = "".join(page.read_text() for page in PAGES)
    assert set(re.findall(r"FIRMSPACE_\w+", text)) == set(VARIABLES)
