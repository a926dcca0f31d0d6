import pytest
from django.core.management import CommandError, call_command

from firmspace.companies.models import Role, User
from firmspace.people import invitations
from tests.firm import PASSWORD
from tests.people.conftest import NEW, link_in, log_in, set_password


def test_the_operator_prints_a_password_link(firm, capsys):
    call_command("password_link", "Owner@acme.example")
    set_password(link_in(capsys.readouterr().out))
    assert log_in(firm.owner.email, NEW).status_code == 302
    with pytest.raises(CommandError, match="no account"):
        call_command("password_link", "nobody@acme.example")


def test_setup_gives_no_company_to_whoever_took_the_address(outsider, capsys):
    squatter = User(email="chief@acme.example")
    squatter.set_password(PASSWORD)
    invitation, _ = invitations.invite(outsider.actor, squatter.email, Role.MEMBER)
    invitations.accept(invitation, squatter)
    call_command("setup", company="Acme", slug="acme", owner=squatter.email)
    assert log_in(squatter.email, PASSWORD).status_code == 200
    set_password(link_in(capsys.readouterr().out))
    assert log_in(squatter.email, NEW).status_code == 302
