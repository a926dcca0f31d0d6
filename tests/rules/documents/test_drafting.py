"""`create_document`: its prices, its refusals, and the one invoice of a quote."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from firmspace.billing.models import Document
from firmspace.billing.pricelist.service import products
from firmspace.billing.services import documents
from firmspace.crm.services import deals
from firmspace.events.models import Event
from journal.models import Line
from rules.actions import ACTIONS
from rules.actions.situation import Situation
from rules.engine.decision.facts.loading import load_facts
from rules.engine.sweep import drain, sweep
from rules.models import Job, Rule
from rules.simulation.backtest import backtest
from rules.simulation.dry_run import dry_run
from tests.billing import at_once, customer, draft, issued, line
from tests.refusals import refused
from tests.rules.documents import LINES, drafting, price_list, sending
from tests.rules.simulation.workflows.samples import told
from tests.rules.undo import undo
from tests.rules.workflows.building import offer, runs, task, workflow


@pytest.fixture
def prices(firm):
    return price_list(firm)


def quoting(firm, **values):
    return firm.rule(action="create_document", params={"kind": "quote", "lines": LINES}, **values)


def billing(firm, **values):
    params = {"kind": "invoice", "lines_from": "document"}
    return firm.rule(
        **{"trigger": "quote.accepted", "action": "create_document", "params": params} | values
    )


def invoices(firm):
    return list(firm.all(Document).filter(kind="invoice"))


def test_a_quote_gets_the_prices_of_its_own_list_as_they_are_when_due(
    firm, outsider, prices, clock
):
    products.create(outsider.actor, code="HOUR", text="Theirs", unit_price=1, tax_rate=0)
    quoting(firm)
    deal = offer(firm)
    products.update(firm.actor, prices[1], unit_price="80")
    events = firm.all(Event).count()
    clock.advance(hours=1)

    assert (sweep(), sweep()) == ({"claimed": 1, "succeeded": 1}, {})

    quote = firm.all(Document).get()
    assert quote.lines == [
        line("2.3456", "12.5", "7", "Roof tile"),
        line("80.00", "2", "19", "Roofer (per hour)"),
    ]
    assert (quote.status, quote.deal, quote.contact) == ("draft", deal, deal.contact)
    assert firm.all(Line).get().message == "Drafted for Customer of Roof: Quote, €221.77."
    assert firm.all(Event).count() == events


def test_later_steps_have_the_document_and_the_outputs(firm, prices):
    text = "{{ steps.quote.number }} {{ steps.quote.total|money }} {{ document.total|money }}"
    workflow(firm, drafting() | {"announce": True}, task("call", text))
    firm.rule(trigger="quote.created", delay="now", message="Heard of {{ document.number }}")
    offer(firm)
    assert sorted(firm.tasks()) == ["Heard of Q-0001", "Q-0001 €203.33 €203.33"]


@pytest.mark.parametrize(
    ("output", "result"),
    [
        ([{"code": "HOUR", "quantity": "1", "unit_price": "1", "text": "Free"}], "85.98"),
        ([{"code": "GOLD", "quantity": 1}], "unknown_product"),
        ([{"code": "TILE", "quantity": 1}], "unknown_product"),
        *(([{"code": "HOUR", "quantity": n}], "invalid_lines") for n in (-1, 0, True, "NaN", [1])),
        *((items, "invalid_lines") for items in ([], "HOUR", ["HOUR"], [{"quantity": 1}])),
    ],
)
@pytest.mark.any_database
def test_an_earlier_step_chooses_items_and_never_a_price(
    firm, prices, django_assert_num_queries, output, result
):
    products.update(firm.actor, prices[0], active=False)
    params = {"kind": "quote", "lines_from": "steps.read.items"}
    step = Rule(company=firm.company, action="create_document", params=params, trigger="deal.won")
    data = {"steps": {"read": {"items": output}}}
    event = Event(type="deal.won", contact_id=customer(firm).pk, data=data)
    situation = Situation(step, event, load_facts([(step, event)])[firm.company.pk], timezone.now())
    with django_assert_num_queries(0):
        verdict = ACTIONS["create_document"].prepare(situation)
    assert (getattr(verdict, "code", None) or verdict.values["total"]) == result


def test_without_a_customer_nothing_is_numbered(firm, prices):
    quoting(firm, delay="now")
    firm.deal(stage=firm.offer)
    assert (firm.journal(), firm.all(Document).count()) == ([("error", "no_customer")], 0)


def test_what_could_never_work_is_not_saved(firm, prices):
    def saving(**params):
        return refused(firm.rule, action="create_document", params={"kind": "quote"} | params)

    assert (
        saving() == saving(lines=LINES, lines_from="document") == {"params.lines": "invalid_lines"}
    )
    assert saving(lines=[{"code": "GOLD", "quantity": 1}]) == {"params.lines": "unknown_product"}
    assert saving(lines_from="data.items") == {"params.lines_from": "invalid"}
    assert saving(lines_from="document") == {"params.lines_from": "no_document"}
    assert saving(lines_from="steps.a.b") == {"params.lines_from": "no_steps"}
    assert refused(firm.rule, action="send_document") == {"action": "no_document"}
    assert refused(workflow, firm, sending(), drafting()) == {"steps.send.action": "no_document"}
    assert refused(workflow, firm, task("call"), drafting(lines_from="steps.read.items")) == {
        "steps.quote.params.lines_from": "unknown_output"
    }


def test_the_statements_do_not_grow_with_the_batch(firm, prices, clock):
    quoting(firm)
    contact, counts = customer(firm), []
    for size in (2, 12):
        for _ in range(size):
            deals.create(firm.actor, title="Roof", stage=firm.offer, contact=contact)
        clock.advance(hours=1)
        with CaptureQueriesContext(connection) as statements:
            assert sweep()["succeeded"] == size
        counts.append(len(statements))
    assert counts[0] == counts[1]


def test_two_rules_make_one_invoice_with_the_quotes_own_prices(firm, prices, clock):
    billing(firm), billing(firm)
    quote = issued(firm, "quote", lines=[line("50", "2", "19", "Roofer")], deal=firm.deal())
    documents.accept(firm.actor, quote)
    clock.advance(hours=1)
    drain()
    [invoice] = invoices(firm)
    assert (invoice.source, invoice.lines, invoice.deal) == (quote, quote.lines, quote.deal)
    assert firm.journal() == [("ok", ""), ("skipped", "already_invoiced")]


@pytest.mark.parametrize("hours_apart", [0, 1])
def test_a_quote_and_the_order_drafted_from_it_share_one_invoice(firm, clock, hours_apart):
    copying = {"kind": "order", "lines_from": "document"}
    firm.rule(action="create_document", params=copying, trigger="quote.sent", delay="now")
    billing(firm), billing(firm, trigger="order.sent")
    quote = documents.accept(firm.actor, documents.mark_sent(firm.actor, draft(firm, "quote")))
    clock.advance(hours=hours_apart)
    drain()
    order = documents.mark_sent(firm.actor, firm.all(Document).get(kind="order"))
    clock.advance(hours=1)
    drain()
    assert (order.origin, [invoice.source for invoice in invoices(firm)]) == (quote, [quote])
    assert firm.journal()[-1] == ("skipped", "already_invoiced")


def test_a_run_ends_if_the_quote_was_billed_by_hand(firm, mailbox, mail_server, clock):
    steps = drafting("bill", "invoice", lines_from="document") | {"delay": "1h"}, sending()
    workflow(firm, *steps, trigger="quote.accepted")
    quote = documents.accept(firm.actor, draft(firm, "quote"))
    draft(firm, source=quote, contact=quote.contact)
    clock.advance(hours=1)
    drain()
    assert (runs(firm), mail_server.received) == ([("stopped", "already_invoiced")], [])


@pytest.mark.parametrize(("kind", "code"), [("invoice", "wrong_kind"), ("quote", "wrong_status")])
def test_neither_an_invoice_nor_a_draft_is_billed(firm, kind, code):
    billing(firm, trigger="document.created", delay="now")
    draft(firm, kind)
    assert firm.journal() == [("error", code)]


def someone_waits_for_a_lock():
    with connection.cursor() as cursor:
        cursor.execute("SELECT 1 FROM pg_locks WHERE pg_backend_pid() = ANY(pg_blocking_pids(pid))")
        return bool(cursor.fetchone())


@pytest.mark.skipif(connection.vendor != "postgresql", reason="SQLite has one writer at a time")
@pytest.mark.parametrize("rule_is_first", [True, False])
@pytest.mark.each_database
def test_a_rule_and_a_person_who_race_make_one_invoice(
    firm, client, clock, monkeypatch, rule_is_first
):
    """The second sets out while the first one's invoice is written, but not yet committed."""
    billing(firm)
    quote = documents.accept(firm.actor, issued(firm, "quote"))
    typed = {"contact": quote.contact_id} | {
        f"lines-{n}": v for n, v in line(tax_rate="19").items()
    }
    by_hand = partial(client.post, f"/documents/new/?copy={quote.pk}&kind=invoice", typed)
    first, second = (drain, by_hand) if rule_is_first else (by_hand, drain)
    clock.advance(hours=1)
    client.force_login(firm.owner)
    rivals = []

    def stored(writes):
        if not rivals:
            rivals.append(pool.submit(at_once, 1, second))
            while not (rivals[0].done() or someone_waits_for_a_lock()):
                pass

    monkeypatch.setattr(documents, "stored", stored)
    with ThreadPoolExecutor(1) as pool:
        first()
        [reply] = rivals[0].result()

    assert len(invoices(firm)) == 1
    assert firm.jobs() == ["succeeded" if rule_is_first else "skipped"]
    assert not rule_is_first or "has an invoice already" in reply.text


def test_shadow_mode_drafts_nothing_and_never_takes_the_quote_for_the_invoice(firm, mailbox):
    steps = drafting("bill", "invoice", lines_from="document"), sending()
    workflow(
        firm,
        *steps,
        task("tell", "{{ steps.bill.total }}"),
        trigger="quote.accepted",
        mode="shadow",
    )
    documents.accept(firm.actor, draft(firm, "quote"))
    drain()
    said = list(firm.all(Line).values_list("message", flat=True))[1:]
    assert said[:2] == [
        "Draft for Sample Customer: Invoice, €1,000.00.",
        "What this step does depends on a record that only a real run would create.",
    ]
    assert ("1000.00" in said[2], invoices(firm)) == (True, [])


def test_simulations_draft_and_send_without_storing(firm, prices, mailbox, clock):
    deal = offer(firm)
    clock.advance(days=1)
    flow = workflow(firm, drafting(), sending(), task("call", "{{ document.total|money }}"))

    steps = dry_run(flow, deal).path.steps

    assert [fate for *_step, fate in told(steps)] == ["act"] * 3
    assert steps[-1].prediction.text == "€203.33"
    assert backtest(quoting(firm, mode="off")).counts == {"act": 1}
    assert not firm.all(Document)


def test_an_undo_deletes_only_a_draft_that_nobody_has_touched(firm, prices, mailbox):
    quoting(firm, delay="now")
    for title in ("Untouched", "Edited", "Mailed"):
        offer(firm, title)
    _untouched, edited, mailed = firm.all(Document)
    documents.update(firm.actor, edited, note="Mine")
    documents.send(firm.actor, mailed)

    count, reasons = undo(firm, firm.all(Job).filter(rule__built_in=False))

    assert (count, list(firm.all(Document))) == (1, [edited, mailed])
    assert sorted(reasons) == [
        "“Quote Q-0002” stays, because it has been worked on since.",
        "“Quote Q-0003” stays, because its e-mail has been asked for.",
    ]
