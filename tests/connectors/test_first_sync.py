from datetime import date, timedelta
from decimal import Decimal

from django.utils import timezone

from firmspace.connectors.inward.polling import poll, take_turn
from firmspace.connectors.services import crm_connections
from firmspace.crm.models import Contact, CustomField, Deal, Notification, Pipeline, Stage, Task
from firmspace.crm.services import custom_fields
from firmspace.events.models import Change
from firmspace.monitoring import readings
from rules.models import Job
from rules.simulation.backtest import backtest
from rules.triggers.timetable.scopes import OpenDeals
from tests.connectors.carrying import status, there
from tests.rules.timers.samples import date_rule, idle_rule


def ago(**span):
    return timezone.now() - timedelta(**span)


def test_records_arrive_with_what_they_refer_to(pair, crm, firm):
    seller = firm.member("kim")
    owner, stranger = crm.add_owner("Kim", seller.email.upper()), crm.add_owner("X", "x@x.example")
    region = crm.add_field("deal", "Größe", "choice", ["Small", "Large"])
    born = crm.add_field("contact", "Born", "date")
    person = crm.add_contact(
        name="Ina Sample",
        email="ina@client.example",
        organisation="Sample Ltd",
        email_opt_out=True,
        custom={born: date(1980, 5, 4)},
    )
    about = {"contact_id": person, "amount": Decimal("1200.50"), "close_date": date(2027, 4, 1)}
    roof = crm.add_deal(title="Roof", owner_id=owner, custom={region: "Large"}, **about)
    wall = crm.add_deal(title="Wall", owner_id=stranger)
    call = crm.add_task(title="Call", kind="call", deal_id=roof, owner_id=owner, done=True)

    pair.start()

    contact, deal, task = (
        pair.ours("contact", person),
        pair.ours("deal", roof),
        pair.ours("task", call),
    )
    assert (contact.name, contact.organisation) == ("Ina Sample", "Sample Ltd")
    assert contact.email_opt_out and contact.custom == {"born": "1980-05-04"}
    assert (deal.contact, deal.owner, deal.stage) == (contact, seller, firm.lead)
    assert (deal.amount, deal.close_date) == (Decimal("1200.50"), date(2027, 4, 1))
    assert deal.custom == {"groesse": "Large"}
    assert firm.all(CustomField).get(on="deal").choices == ["Small", "Large"]
    assert pair.ours("deal", wall).owner is None
    assert (task.deal, task.assignee, task.kind, task.done) == (deal, seller, "call", True)
    assert (firm.all(Pipeline).count(), firm.all(Stage).count()) == (1, 5)


def test_a_contact_made_meanwhile_is_created_over_there_only_if_it_is_missing(pair, crm, firm):
    known = crm.add_contact(name="Ina Sample", email="ina@client.example")
    pair.connect()
    ina = firm.contact("Ina", email="ina@client.example", phone="030 1234")
    sam = firm.contact("Sam", email="sam@client.example")
    pair.work()
    assert (status(ina), status(sam)) == ("pending", "pending")
    assert not readings.startable_jobs(readings.just(firm.company), timezone.now())

    pair.sync()
    pair.work()
    pair.sync()

    assert pair.ours("contact", known) == ina and pair.ours("contact", known).phone == "030 1234"
    assert there(pair, sam)["email"] == "sam@client.example"
    assert (status(ina), status(sam), firm.all(Contact).count()) == ("synced", "synced", 2)
    assert not pair.incidents()


def test_a_status_wins_over_the_stage_in_each_pipeline(pair, crm):
    crm.add_pipeline("Service", "Asked", "Planned")
    won, lost = crm.add_deal(stage_id=crm.stages["Planned"]), crm.add_deal()
    crm.win(won)
    crm.lose(lost)
    pair.start()
    stages = [pair.ours("deal", each).stage for each in (won, lost)]
    assert [(s.pipeline.name, s.kind) for s in stages] == [("Service", "won"), ("Sales", "lost")]


def test_it_fires_no_rule_but_dates_ahead_still_do(pair, crm, firm, clock):
    pair.notify_rule(delay="now")
    pair.notify_rule(delay="now", trigger="deal.created")
    pair.notify_rule(delay="now", trigger="contact.created", message="New")
    notify = {"action": "notify", "owner": firm.owner, "message": "{{ deal.title }}"}
    date_rule(firm, name="Closing", **notify)
    idle_rule(firm, name="Idle", params={"days": 7}, **notify)
    crm.add_contact(name="Ina Sample")
    offer = {"stage_id": crm.stages["Offer"], "at": ago(days=300)}
    crm.add_deal(title="Long past", close_date=date(2026, 6, 1), **offer)
    crm.add_deal(title="Ahead", close_date=date(2027, 3, 4), **offer)
    crm.change("deal", crm.add_deal(**offer), ago(days=2), title="Worked on")

    pair.start()
    pair.sync()
    pair.work()
    assert firm.jobs() == []

    def fired():
        pair.work()
        return [(job.rule.name, job.event.data["deal"]["title"]) for job in firm.all(Job)]

    clock.advance(days=4)
    assert fired() == [("Closing", "Ahead")]
    clock.advance(days=1)
    assert fired() == [("Closing", "Ahead"), ("Idle", "Worked on")]


def test_it_goes_on_from_its_last_page_and_shows_its_progress(pair, crm, firm):
    crm.fill(deals=620, at=ago(days=200))
    pair.connect()
    connection = pair.connection
    assert take_turn(connection, timezone.now())
    poll(connection, seconds=0)

    state = pair.connection.state
    done, total = state.progress
    assert state.ready_at is None and state.due_at <= timezone.now()
    assert 0 < done == firm.all(Deal).count() < 620 and total in (620, None)

    assert pair.sync()["changed"] == 620 - done
    assert firm.all(Deal).count() == 620 and pair.connection.state.ready_at


def test_it_leaves_half_of_the_budget_to_others(pair, crm, firm, clock):
    crm.add_deal()
    pair.connect()
    state = pair.connection.state
    state.day, state.cost = timezone.now().date(), crm.budget // 2
    state.save()
    pair.sync()
    assert not firm.all(Deal).exists() and pair.connection.state.due_at > timezone.now()
    clock.advance(days=1)
    assert pair.sync()["changed"] == 1


def test_the_backtest_works_on_the_first_day(pair, crm, firm):
    slow, quick = (crm.add_deal(ago(days=20), title=title) for title in ("Slow", "Quick"))
    for deal in (slow, quick):
        crm.move(deal, "Offer", ago(days=10))
    crm.win(quick, ago(days=9))
    crm.win(slow, ago(days=2))
    pair.start()
    pair.sync()

    result = backtest(pair.notify_rule(delay="3d", mode="off"))

    verdicts = {item.about: item.prediction.verdict for item in result.items}
    assert verdicts == {"Slow": "act", "Quick": "skip"}
    assert pair.events("deal.won").count() == 2 and firm.jobs() == []


def test_a_late_history_goes_before_what_has_happened_since(pair, crm, firm, monkeypatch):
    deal = crm.add_deal(ago(days=20))
    crm.move(deal, "Offer", ago(days=10))
    with monkeypatch.context() as spent:
        spent.setattr("firmspace.connectors.budget.FOR_HISTORY", 0)
        pair.start()
        crm.move(deal, "Negotiation")
        pair.sync()
    pair.sync()

    changes = firm.all(Change).filter(record_type="deal")
    way = [firm.lead.pk, firm.offer.pk, firm.negotiation.pk]
    assert [change.after["stage_id"] for change in changes] == way
    entries = pair.events("deal.stage_entered").order_by("at")
    assert [(e.at, e.stage_id) for e in entries] == [(c.at, c.after["stage_id"]) for c in changes]


def test_what_was_imported_is_linked_and_not_doubled(pair, crm, firm):
    numbered = crm.add_contact(name="Ina Renamed", email="ina@client.example")
    plain = crm.add_contact(name="Bo Sample", email="bo@client.example")
    unrelated = crm.add_contact(name="Cy Sample", email="cy@client.example")
    size = crm.add_field("deal", "Roof size", "number")
    roof = crm.add_deal(title="Roof", contact_id=numbered, custom={size: Decimal(80)})
    wall = crm.add_deal(title="Wall", contact_id=plain, stage_id=crm.stages["Offer"])
    custom_fields.create(firm.actor, name="roof_size", label="Roof size")
    ina = firm.contact("Ina Sample", email="ina@client.example", external_id=numbered, phone="1")
    bo = firm.contact("B. Sample", email="BO@client.example", email_opt_out=True)
    other = firm.contact("Someone Else", external_id=unrelated)  # another system's number
    deals = [firm.deal("Roof", external_id=roof), firm.deal("Wall", contact=bo)]
    pair.notify_rule()

    pair.start()

    assert [pair.ours("deal", each) for each in (roof, wall)] == deals == list(firm.all(Deal))
    assert [pair.ours("contact", each) for each in (numbered, plain)] == [ina, bo]
    assert pair.ours("contact", unrelated) != other and firm.all(Contact).count() == 4
    ina.refresh_from_db()
    assert (ina.name, ina.phone) == ("Ina Renamed", "1")
    assert pair.ours("contact", plain).email_opt_out
    assert pair.ours("deal", roof).custom == {"roof_size": 80}
    assert pair.ours("deal", wall).stage == firm.offer and firm.jobs() == []


def test_another_currency_is_shown_and_never_counted(pair, crm, firm, owner_client):
    large = [{"field": "deal.amount", "op": "gte", "value": "1000"}]
    pair.notify_rule(delay="now", conditions=large, message="Large: {{ deal.title }}")
    pair.notify_rule(delay="now", message="{{ deal.foreign_amount | money }}")
    abroad = crm.add_deal(title="Abroad", amount=Decimal(5000), currency="USD")
    crm.add_deal(title="At home", amount=Decimal(2000), stage_id=crm.stages["Offer"])
    pair.start()
    crm.move(abroad, "Offer")
    pair.sync()
    pair.work()

    assert [row.body for row in firm.all(Notification)] == ["US$5,000.00"]
    board = owner_client.get("/deals/").text
    assert "US$5,000.00" in board and "7,000" not in board
    deal = pair.ours("deal", abroad)
    assert OpenDeals().particulars(deal)[1:] == (5000, "USD")

    crm.change("deal", abroad, currency="EUR")
    pair.sync()
    deal = pair.ours("deal", abroad)
    assert (deal.amount, deal.foreign_amount, deal.foreign_currency) == (5000, None, "")


def test_connecting_again_doubles_nothing(pair, crm, firm):
    deal = crm.add_deal(ago(days=20), contact_id=crm.add_contact(name="Ina Sample"))
    crm.move(deal, "Offer", ago(days=10))
    crm.add_task(deal_id=deal, due_date=date(2027, 4, 1))
    pair.start()
    crm_connections.delete(firm.actor, pair.connection)
    pair.start()
    assert [firm.all(model).count() for model in (Contact, Deal, Task, Stage)] == [1, 1, 1, 5]
    assert pair.events("deal.stage_entered").count() == 2
