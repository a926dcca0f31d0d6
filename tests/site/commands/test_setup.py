import json
import os
import pty
import stat
import subprocess

import pytest

from firmspace.companies import tokens
from firmspace.companies.models import Company, Member, User
from firmspace.crm.models import Stage
from tests.firm import PASSWORD
from tests.servers.product import MANAGE, PATIENCE, cause, installation, manage

SETUP = ["setup", "--company", "New Ltd", "--slug", "new", "--owner", "Boss@new.example"]


def test_setup_needs_only_an_empty_folder_and_keeps_it_private(tmp_path):
    done = manage(installation(tmp_path / "data"), *SETUP)

    assert done.returncode == 0, done.stderr
    assert "http://localhost:8000/password/" in done.stdout
    modes = {stat.S_IMODE(path.stat().st_mode) for path in (tmp_path / "data").iterdir()}
    assert modes == {0o600}


def test_json_has_a_working_token_and_the_link_goes_elsewhere(env):
    done = manage(env, *SETUP, "--timezone", "Europe/Vienna", "--json")

    result = json.loads(done.stdout)
    token = tokens.authenticate(result.pop("token"))
    company = token.company
    assert result == {"company": "new"}
    assert (token.scopes, token.role, token.user.email) == (["*"], "owner", "boss@new.example")
    assert (company.name, company.timezone, company.plan) == ("New Ltd", "Europe/Vienna", "ai")
    stages = [stage.name for stage in Stage.objects.of(company)]
    assert stages == ["Lead", "Offer", "Negotiation", "Won", "Lost"]
    assert "/password/" in done.stderr


def test_an_existing_user_keeps_their_password(firm, env):
    stored = firm.owner.password

    done = manage(env, *SETUP, "--owner", firm.owner.email)

    assert "/password/" not in done.stdout + done.stderr
    assert Member.across_companies.get(company__slug="new").user.password == stored


@pytest.mark.any_database
def test_on_a_terminal_it_asks_until_the_passwords_agree(env, settings):
    settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.PBKDF2PasswordHasher"]
    ours, theirs = pty.openpty()
    streams = dict.fromkeys(["stdin", "stdout", "stderr"], theirs)
    process = subprocess.Popen([*MANAGE, *SETUP], env=env, start_new_session=True, **streams)
    os.close(theirs)
    with os.fdopen(ours, "r+b", buffering=0) as terminal:
        shown = b""
        for typed in (PASSWORD, "a slip", PASSWORD, PASSWORD):
            while not shown.endswith((b"example: ", b"more: ")):
                shown += terminal.read(1)
            terminal.write(typed.encode() + b"\n")
            shown += b"|"
        assert process.wait(PATIENCE) == 0

    assert b"differ" in shown
    assert PASSWORD.encode() not in shown
    assert User.objects.get().check_password(PASSWORD)


@pytest.mark.parametrize(
    ("option", "value", "named"),
    [
        ("--slug", "acme", "'acme' is already taken"),
        ("--slug", "two words", "--slug"),
        ("--timezone", "Mars/Olympus", "Mars/Olympus"),
        ("--owner", "nobody", "--owner"),
        ("--company", " ", "--company"),
    ],
)
def test_bad_input_is_named_and_adds_nothing(firm, env, option, value, named):
    assert named in cause(manage(env, *SETUP, option, value, "--json"))
    assert (Company.objects.count(), User.objects.count()) == (1, 1)
