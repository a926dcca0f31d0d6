import pytest

from firmspace.companies.models import Company, Constant, Member
from firmspace.core.actor import Actor
from firmspace.core.validation import conflict
from firmspace.crm.models import Contact, Deal, Stage, Task
from firmspace.crm.services import constants, deals, tasks
from firmspace.events.models import Change, Event
from tests.admin.pages import Form, act, errors, url
from tests.api.client import Api


def test_a_new_deal_sets_rules_off(boss, firm):
    firm.rule(delay="now")
    Form(boss, url(Deal, "add")).submit(title="Roof", stage=firm.offer.pk, custom="region: North")
    assert firm.tasks() == ["Follow up on Roof"]
    assert firm.all(Deal).get().custom == {"region": "North"}


def test_a_form_leaves_alone_what_changed_while_it_was_open(boss, firm):
    deal = firm.deal(amount="10.50", custom={"floors": 2, "region": "North", "old": "x"})
    form = Form(boss, url(deal))
    deals.update(firm.actor, deal, stage=firm.won, amount=99, custom=deal.custom | {"floors": 3})
    events = firm.all(Event).count()
    form.submit(title="New roof", custom="floors: 2\r\nregion: South")
    deal = firm.all(Deal).get()
    assert (deal.title, deal.stage, deal.amount) == ("New roof", firm.won, 99)
    assert deal.custom == {"floors": 3, "region": "South"}
    assert firm.all(Event).count() == events


def test_saving_an_untouched_form_changes_nothing(boss, firm):
    leaver = firm.member("leaver")
    task = tasks.create(firm.actor, title="Call", details="a\nb", assignee=leaver, done=True)
    firm.all(Member).filter(user=leaver).update(active=False)
    changes = firm.all(Change).count()
    assert "was changed successfully" in Form(boss, url(task)).submit().text
    assert firm.all(Change).count() == changes
    Form(boss, url(task)).submit(done="")
    assert not firm.all(Task).get().done


@pytest.mark.parametrize(
    ("field", "value", "code"),
    [
        ("title", "x" * 301, "max_length"),
        ("title", "a\x00b", "null_characters_not_allowed"),
        ("stage", "9" * 30, "invalid_choice"),
        ("contact", "9" * 30, "invalid_choice"),
        ("contact", "a\x00", "null_characters_not_allowed"),
        ("custom", "no colon", "invalid"),
        ("external_id", "taken", "taken"),
    ],
)
def test_bad_input_is_refused_at_its_field(boss, firm, field, value, code):
    firm.deal(external_id="taken")
    typed = {"title": "Wall", "stage": firm.lead.pk, field: value}
    assert errors(Form(boss, url(Deal, "add")).submit(**typed)) == {field: [code]}
    assert firm.all(Deal).count() == 1


def test_a_refusal_while_saving_shows_the_form_again(boss, firm, monkeypatch):
    def lose_the_race(writes):
        raise conflict("name", "Someone else has just taken this value.", "taken")

    monkeypatch.setattr(constants, "stored", lose_the_race)
    response = Form(boss, url(Constant, "add")).submit(name="iban", value="typed with care")
    assert errors(response) == {"name": ["taken"]}
    assert "typed with care" in response.text
    assert not firm.all(Constant)


def test_a_contact_is_named_after_its_parts(boss, firm):
    Form(boss, url(Contact, "add")).submit(first_name="Sample", last_name="Customer")
    assert firm.all(Contact).get().name == "Sample Customer"


def test_deleting_in_bulk_is_all_or_nothing(boss, firm):
    firm.deal(stage=firm.offer)
    chosen = [firm.lead, firm.offer, firm.won]
    assert "still has deals" in act(boss, "delete_selected", chosen).text
    assert "Nothing was changed" in act(boss, "delete_selected", chosen, post="yes").text
    assert "still has deals" in boss.post(url(firm.offer, "delete"), {"post": 1}, follow=True).text
    assert firm.all(Stage).count() == 5
    act(boss, "delete_selected", [firm.lead, firm.won], post="yes")
    assert firm.all(Change).filter(kind="deleted").count() == 2


def test_history_shows_changes_made_anywhere(boss, firm):
    deal = firm.deal("<b>Roof</b>")
    deals.update(Actor(firm.company, job_id=1), deal, stage=firm.won)
    page = boss.get(url(deal, "history")).text
    assert "<del>Lead</del> → <ins>Won</ins>" in page
    assert "A rule" in page
    assert "<b>Roof" not in page


def test_the_company_sets_its_own_settings_but_not_its_plan(boss, firm):
    form = Form(boss, url(firm.company))
    assert errors(form.submit(currency="XYZ")) == {"currency": ["unknown_currency"]}
    Company.objects.update(operation="stopped")
    form.submit(timezone="Europe/Vienna", ai_daily_quota=9999, data_contact=firm.owner.pk)
    company = Company.objects.get()
    assert (company.timezone, company.data_contact) == ("Europe/Vienna", firm.owner)
    assert (company.operation, company.ai_daily_quota) == ("stopped", 100)


def test_the_settings_have_a_history_whichever_way_they_change(boss, firm, outsider):
    Form(boss, url(firm.company)).submit(operation="stopped")
    Api(firm, firm.member("script", "admin")).patch("company", {"name": "Acme", "currency": "CHF"})
    Api(firm).patch("company", {"currency": "CHF"})
    Api(outsider).patch("company", {"currency": "USD"})

    entries = boss.get(url(firm.company, "history")).context["entries"]
    assert [(entry.author, entry.fields) for entry in entries] == [
        ("script", [("currency", "EUR", "CHF")]),
        ("acme owner", [("operation", "Normal", "Stopped: no rule acts")]),
    ]
