from decimal import Decimal

import pytest

from firmspace.companies.models import Member
from firmspace.crm.models import Contact, Deal
from firmspace.crm.services import pipelines, stages
from firmspace.pages.crm.board import CARDS_A_COLUMN
from firmspace.pages.forms.records import CONTACTS_OFFERED


def columns(response):
    return {column.stage.name: column for column in response.context["columns"]}


def as_opened(client, path):
    """What a browser sends if nothing is changed in the form."""
    form = client.get(path).context["form"]
    values = {field.name: field.value() or "" for field in form}
    return values | {f"initial-{name}": value for name, value in values.items()}


def test_a_long_column_is_cut_but_counted_in_full(firm, owner_client):
    old = firm.deal("Old")
    for _ in range(CARDS_A_COLUMN + 2):
        firm.deal("Roof", firm.offer, amount=Decimal("100.10"))
    response = owner_client.get("/deals/")
    assert len(columns(response)["Offer"].cards) == CARDS_A_COLUMN
    assert "€3,203.20" in response.text and "Show all 32" in response.text
    assert len(owner_client.get(f"/deals/stage/{firm.offer.pk}/").context["page"]) == 32
    move = {"stage": firm.offer.pk, "next": "/deals/"}
    response = owner_client.post(f"/deals/{old.pk}/move/", move, follow=True)
    assert columns(response)["Offer"].cards[0] == old


def test_search_narrows_cards_and_sums(firm, owner_client):
    wanted = firm.deal(contact=firm.contact(organisation="Müller Bau"), amount=1)
    firm.deal(amount=2)
    lead = columns(owner_client.get("/deals/", {"q": "MÜLLER roof"}))["Lead"]
    assert (lead.cards, lead.count, lead.total) == ([wanted], 1, 1)


def test_each_pipeline_has_its_board(firm, owner_client):
    service = pipelines.create(firm.actor, name="Service")
    assert "no stages yet" in owner_client.get("/deals/", {"pipeline": service.pk}).text
    stages.create(firm.actor, pipeline=service, name="Reported")
    assert list(columns(owner_client.get("/deals/", {"pipeline": service.pk}))) == ["Reported"]


def test_a_search_goes_along_to_another_pipeline(firm, owner_client):
    service = pipelines.create(firm.actor, name="Service")
    assert f'"?q=roof&amp;pipeline={service.pk}"' in owner_client.get("/deals/?q=roof").text


def test_a_move_sent_twice_makes_one_job(firm, owner_client):
    firm.rule()
    deal = firm.deal()
    for _ in range(2):
        owner_client.post(f"/deals/{deal.pk}/move/", {"stage": firm.offer.pk})
    assert firm.jobs() == ["queued"]


def test_a_deal_moves_only_to_the_companys_stages(firm, outsider, owner_client):
    deal = firm.deal()
    for stage in (outsider.won.pk, "", "\0", 10**30):
        response = owner_client.post(f"/deals/{deal.pk}/move/", {"stage": stage}, follow=True)
        assert "was not moved" in response.text
    assert firm.lead.deals.get() == deal


def test_a_new_deal_sets_off_its_rules(firm, owner_client):
    firm.rule(delay="now")
    values = {"title": "Gate", "stage": firm.offer.pk, "amount": "1200.5"}
    page = owner_client.post("/deals/new/", values, follow=True).text
    assert "€1,200.50" in page and "Follow up on Gate" in page


@pytest.mark.parametrize(
    ("name", "value"),
    [("title", "a\0"), ("title", "x" * 301), ("amount", "NaN"), ("amount", "1e30"), ("owner", "0")],
)
def test_bad_input_is_shown_at_its_field(firm, owner_client, name, value):
    values = {"title": "Gate", "stage": firm.lead.pk, name: value}
    assert list(owner_client.post("/deals/new/", values).context["form"].errors) == [name]
    assert not firm.all(Deal)


def test_an_old_tab_does_not_undo_a_colleagues_move(firm, owner_client):
    deal = firm.deal(stage=firm.offer, amount=5)
    path = f"/deals/{deal.pk}/edit/"
    values = as_opened(owner_client, path)
    firm.move(deal, firm.won)
    owner_client.post(path, values | {"title": "New roof", "amount": ""})
    deal.refresh_from_db()
    assert (deal.title, deal.amount, deal.stage) == ("New roof", None, firm.won)


def test_editing_keeps_an_old_customer_and_a_former_owner(firm, owner_client):
    former, customer = firm.member("former"), firm.contact("First")
    deal = firm.deal(owner=former, contact=customer)
    firm.all(Member).filter(user=former).update(active=False)
    for _ in range(CONTACTS_OFFERED):
        firm.contact()
    path = f"/deals/{deal.pk}/edit/"
    page = owner_client.get(path).text
    assert "selected>First<" in page and "selected>former<" in page
    assert (
        owner_client.post(path, as_opened(owner_client, path) | {"title": "X"}).status_code == 302
    )


def test_notes_and_tasks_are_added_on_the_deals_page(firm, owner_client):
    deal = firm.deal()
    path = deal.get_absolute_url()
    context = owner_client.post(path, {"add_note": "", "body": " "}).context
    assert context["note_form"].errors and not context["task_form"].errors
    owner_client.post(path, {"add_note": "", "body": "Called"})
    owner_client.post(path, {"add_task": "", "title": "Call again"})
    assert (deal.notes.get().author, deal.tasks.get().title) == (firm.owner, "Call again")


def test_the_service_refuses_at_the_field_and_the_input_stays(firm, owner_client):
    response = owner_client.post("/contacts/new/", {"last_name": "Sample", "email": "nowhere"})
    assert list(response.context["form"].errors) == ["email"]
    assert 'value="Sample"' in response.text and not firm.all(Contact)


def test_a_contacts_name_follows_its_parts(firm, owner_client):
    path = owner_client.post("/contacts/new/", {"first_name": "A", "last_name": "Sample"}).url
    values = as_opened(owner_client, f"{path}edit/")
    owner_client.post(f"{path}edit/", values | {"first_name": "B"})
    assert firm.all(Contact).get().name == "B Sample"


def test_line_ends_are_stored_as_the_admin_and_the_api_store_them(firm, owner_client):
    owner_client.post("/contacts/new/", {"name": "Sample", "address": "Street 1\r\nTown"})
    assert firm.all(Contact).get().address == "Street 1\nTown"
