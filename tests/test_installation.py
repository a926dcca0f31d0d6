"""What a new installation gets: the dependencies, and the settings for production."""

import ast
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest
import requests
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.crash.children import environment
from tests.servers.product import Served, installation, manage

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
EXTRAS = PROJECT["optional-dependencies"]
OURS = {"firmspace", "journal", "rules"}


def imports(node):
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom) and not node.level:
        yield node.module
    elif not (isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"):
        for child in ast.iter_child_nodes(node):
            yield from imports(child)


@pytest.mark.parametrize("for_postgres", [False, True])
def test_every_import_is_a_declared_dependency(for_postgres):
    """Only the database backend may need the extra, since only PostgreSQL's users load it."""
    lines = PROJECT["dependencies"] + (EXTRAS["postgres"] if for_postgres else [])
    declared = {canonicalize_name(Requirement(line).name) for line in lines}
    files = [path for package in OURS for path in (ROOT / package).rglob("*.py")]
    files = [path for path in files if (path.parent.name == "postgresql") == for_postgres]
    used = {name.split(".")[0] for path in files for name in imports(ast.parse(path.read_bytes()))}
    providers = packages_distributions()

    foreign = used - OURS - sys.stdlib_module_names
    assert {
        n for n in foreign if declared.isdisjoint(map(canonicalize_name, providers[n]))
    } == set()


@pytest.mark.parametrize(
    ("file", "extras"), [("requirements.txt", []), ("requirements-dev.txt", EXTRAS)]
)
def test_the_requirements_pin_what_is_declared(file, extras):
    lines = (ROOT / file).read_text().splitlines()
    pins = dict(line.split()[0].split("==") for line in lines if line[:1].isalnum())

    for line in PROJECT["dependencies"] + [line for extra in extras for line in EXTRAS[extra]]:
        wanted = Requirement(line)
        pinned = pins.get(canonicalize_name(wanted.name))
        assert pinned and pinned in wanted.specifier, f"{line}: run `make requirements`"


def test_the_deployment_check_is_clean_with_an_https_address(tmp_path):
    check = ("check", "--deploy", "--fail-level", "WARNING")
    done = manage(installation(tmp_path, FIRMSPACE_URL="https://crm.example.com"), *check)

    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize(
    ("public", "hsts"), [("https://crm.example.com", "max-age=31536000"), ("", None)]
)
@pytest.mark.any_database
def test_plain_http_on_loopback_is_answered_and_subdomains_are_left_alone(
    transactional_db, public, hsts
):
    with Served(environment(FIRMSPACE_URL=public), "serve", "--port", "0") as server:
        port = server.printed(", port").rstrip(").")
        for path in ("login/", "healthz"):
            reply = requests.get(f"http://127.0.0.1:{port}/{path}", allow_redirects=False)

            assert reply.status_code == 200
            assert reply.headers.get("Strict-Transport-Security") == hsts
