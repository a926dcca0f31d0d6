import pytest

from firmspace.core.search import matching
from firmspace.crm.models import Contact

MUNICH = ["089 1234567", "+49 89 1234567", "089/123-4567", "0049 (0)89 123 45 67", "(089) 12345-67"]
ELSEWHERE = ["+43 89 1234567", "0189 1234567", "089 7654321", ""]


def found(firm, text):
    return [contact.phone for contact in matching(firm.all(Contact), text, "name", "phone")]


def test_a_phone_number_is_found_however_either_is_written(firm):
    for phone in MUNICH + ELSEWHERE:
        firm.contact(phone=phone)
    for text in ("+49891234567", "+49 (0)89 1234567", "0049 89 1234567"):
        assert found(firm, text) == MUNICH, text
    for text in ("0891234567", "089/123-4567", "089 12345", "sample 089 123 45 67"):
        assert found(firm, text) == [*MUNICH, "+43 89 1234567"], text  # it names no country
    assert found(firm, "54-32") == ["089 7654321"]
    assert found(firm, "nobody 0891234567") == []


@pytest.mark.parametrize("text", ["+", "+++", "(+)", "000", "+49 0", "---", "1 " * 100])
def test_what_is_no_number_finds_nobody(firm, text):
    firm.contact(phone="089 2345")
    assert found(firm, text) == []


def test_every_search_for_customers_knows_their_number(firm, owner_client):
    firm.deal("Wanted roof", contact=firm.contact("Wanted one", phone="089 1234567"))
    firm.deal("Unwanted roof", contact=firm.contact("Unwanted one", phone="089 7654321"))
    paths = ["/contacts/", "/contacts/choices/", "/deals/", f"/deals/stage/{firm.lead.pk}/"]
    for path in [*paths, "/admin/crm/contact/", "/admin/crm/deal/"]:
        page = owner_client.get(path, {"q": "0891234567"}).text
        assert "Wanted" in page and "Unwanted" not in page, path


def test_a_short_number_in_a_title_is_not_looked_for_in_phones(firm, owner_client):
    contact = firm.contact(phone="089 1234567")
    wanted, _other = (firm.deal(title, contact=contact) for title in ("Hall 3", "Hall 9"))
    assert owner_client.get("/deals/", {"q": "hall 3"}).context["columns"][0].cards == [wanted]
