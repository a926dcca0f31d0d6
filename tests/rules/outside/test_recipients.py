"""Recipients from placeholders, and copies."""

import pytest
from django.utils import translation

from firmspace.companies.configuration import configure
from firmspace.crm.services import contacts, deals
from firmspace.mail.models import Message
from firmspace.privacy.erasing import erase
from firmspace.privacy.places import PLACES
from firmspace.runtime.daily.pruning import prune
from firmspace.web.retelling import retold
from journal.models import Line
from rules.approvals import answering
from rules.engine.sweep import drain
from rules.models import Job, Review
from rules.simulation.backtest import backtest
from rules.simulation.dry_run import dry_run
from rules.simulation.forecast import Forecast
from tests.refusals import refused
from tests.rules.outside import mail_rule, offers
from tests.rules.outside.test_approvals import open_reviews

AGENT = "{{ deal.custom.agent }}"


def with_agent(firm, address):
    return firm.deal(stage=firm.offer, custom={"agent": address})


def test_each_gets_the_mail_once_and_no_header_shows_a_blind_copy(firm, mailbox, mail_server):
    cc = "owner; {{ deal.custom.none }}, A@example.org, info@müller.example"
    mail_rule(firm, params={"cc": cc, "bcc": "hidden@example.org, owner, customer"})
    offers(firm, "a")
    drain()

    [mail], shown = mail_server.received, ["owner@acme.example", "info@xn--mller-kva.example"]
    assert mail.recipients == ["a@example.org", *shown, "hidden@example.org"]
    assert (mail["To"], mail["Cc"]) == ("a <a@example.org>", ", ".join(shown))
    assert b"hidden" not in mail.raw and mail["Bcc"] is None
    whom = "a@example.org (Cc: owner@acme.example, info@müller.example; Bcc: hidden@example.org)"
    line = firm.all(Line).get().message
    assert line == f"Sent an e-mail to {whom}: “Follow up”"
    with translation.override("de"):
        assert whom in retold(line) != line
    assert "hidden@example.org" in firm.all(Message).get().recipient


def test_an_address_is_read_when_the_mail_is_sent(firm, mailbox, mail_server):
    mail_rule(firm, params={"to": AGENT, "cc": "{{ customer.email }}, {{ owner.email }}"})
    [deal] = offers(firm, "a")
    deals.update(firm.actor, deal, custom={"agent": "b@example.org"}, owner=firm.member("new"))
    contacts.update(firm.actor, deal.contact, email="moved@example.org")
    drain()
    assert mail_server.recipients() == ["b@example.org", "moved@example.org", "new@acme.example"]


def test_a_digest_has_its_owners_address(firm, mailbox, mail_server, clock):
    firm.deal(owner=firm.member("sam"))
    schedule = {"every": "day", "at": "10:00", "over": "deals", "digest": True}
    mail_rule(firm, trigger="schedule", trigger_params=schedule, params={"to": "{{ owner.email }}"})
    clock.advance(hours=2)
    drain()
    assert mail_server.recipients() == ["sam@acme.example"]


def test_shadow_mode_names_all_recipients(firm, mailbox, mail_server):
    mail_rule(firm, mode="shadow", params={"bcc": "owner"})
    offers(firm, "a")
    drain()
    assert "a@example.org (Bcc: owner@acme.example)" in firm.all(Line).get().message
    assert not mail_server.received


@pytest.mark.parametrize("name", ["to", "cc", "bcc"])
def test_a_value_that_is_not_one_address_sends_nothing(firm, mailbox, mail_server, name):
    mail_rule(firm, params={"to": "owner"} | {name: AGENT})
    values = ["a@example.org, b@example.org", "a@example.org\r\nBcc: b@example.org", "owner"]
    for value in [*values, "A <a@example.org>", *[""] * (name == "to")]:
        with_agent(firm, value)
    drain()
    assert set(firm.journal()) == {("error", "invalid_recipient")}
    assert "comes out as “a@example.org, b@example.org”" in str(firm.all(Line).values("message"))
    assert not mail_server.received


def test_addresses_that_are_too_long_together_send_nothing(firm, mailbox):
    mail_rule(firm, params={"cc": ", ".join(f"{c * 60}@example.org" for c in "bcdef")})
    offers(firm, "a")
    drain()
    assert firm.journal() == [("error", "invalid_recipient")]


def test_recipients_that_cannot_work_are_refused_on_saving(firm):
    for params, code in [
        ({"to": f"{AGENT}, b@example.org"}, "invalid_email"),
        ({"to": f"{AGENT}\nb@example.org"}, "invalid_email"),
        ({"to": "a@example.org, b@example.org"}, "invalid_email"),
        ({"to": "{{ deal.title"}, "invalid_template"),
        ({"cc": "owner, boss"}, "invalid_email"),
        ({"bcc": "owner," * 6}, "too_many_recipients"),
        ({"cc": "{{ data.email }}"}, "unknown_placeholder"),
    ]:
        assert refused(mail_rule, firm, params=params) == {f"params.{next(iter(params))}": code}
    mail_rule(firm, params={"cc": '{{ deal.custom.x|default("a@example.org", true) }}, owner'})


def test_any_contacts_opt_out_counts_in_the_engine_and_the_simulations(
    firm, outsider, mailbox, mail_server, clock
):
    outsider.contact(email="b@example.org", email_opt_out=True)
    objector = firm.contact(email="No@müller.example", email_opt_out=True)
    cc = "no@xn--mller-kva.example"
    rule = mail_rule(firm, delay="1h", params={"to": AGENT, "cc": cc})
    deal, _other = with_agent(firm, "b@example.org"), with_agent(firm, "no@müller.example")
    foreseen = [entry.prediction for entry in Forecast(firm.company, 1)[:9]]
    assert dry_run(rule, deal).prediction == foreseen[0]
    assert foreseen[0].message.startswith(f"{cc} wants no e-mail from rules, and gets no copy.")
    assert foreseen[1].code == "opted_out"
    clock.advance(hours=1)
    drain()
    assert mail_server.recipients() == ["b@example.org"]
    assert sorted(firm.all(Job).values_list("code", flat=True)) == ["", "opted_out"]

    clock.advance(hours=1)
    contacts.update(firm.actor, objector, email_opt_out=False)
    assert {item.prediction for item in backtest(rule, 7).items} == set(foreseen)


def test_a_copy_counts_towards_its_recipients_cap(firm, mailbox, mail_server, clock):
    configure(firm.actor, daily_mails_per_recipient=2)
    firm.company.refresh_from_db()
    mail_rule(firm, params={"cc": "owner", "bcc": "Boss@example.org"})
    offers(firm, "a")
    drain()
    mail_rule(firm, stage=firm.won, params={"to": AGENT})
    for address in ("ss@example.org", "boss@example.org", "boss@example.org"):
        firm.deal(stage=firm.won, custom={"agent": address})
    offers(firm, "b")
    waits = [bool(entry.waits_for) for entry in Forecast(firm.company, 1)[:9]]
    drain()
    assert waits == [False, False, True, True]
    assert sorted(firm.jobs()) == ["succeeded"] * 3 + ["waiting_for_review"] * 2


def test_an_approval_shows_and_covers_every_recipient(firm, mailbox, mail_server, client):
    mail_rule(firm, mode="review", params={"to": "owner", "cc": "c@example.org", "bcc": AGENT})
    deal = with_agent(firm, "first@example.org")
    drain()
    client.force_login(firm.owner)
    page = client.get(firm.all(Review).get().get_absolute_url()).text
    assert "<dd>c@example.org</dd>" in page and "<dd>first@example.org</dd>" in page
    answering.approve(firm.actor, open_reviews(firm))
    deals.update(firm.actor, deal, custom={"agent": "second@example.org"})
    drain()
    assert not mail_server.received
    page = client.get(firm.all(Review).last().get_absolute_url()).text
    assert "<del>first@example.org</del>" in page

    answering.approve(firm.actor, open_reviews(firm))
    drain()
    assert mail_server.recipients() == ["owner@acme.example", "c@example.org", "second@example.org"]


@pytest.mark.parametrize(("reply", "status", "mails"), [(550, "failed", 0), (450, "queued", 1)])
def test_if_the_server_refuses_one_recipient_nobody_gets_the_mail(
    firm, mailbox, mail_server, clock, reply, status, mails
):
    mail_server.refused["b@example.org"] = reply
    mail_rule(firm, params={"cc": "b@example.org", "bcc": "c@example.org"})
    offers(firm, "a")
    drain()
    assert (firm.jobs(), mail_server.received) == ([status], [])
    assert "refused b@example.org" in firm.all(Job).get().tries.get().message

    mail_server.refused.clear()
    clock.advance(hours=1)
    drain()
    assert mail_server.recipients() == [f"{name}@example.org" for name in "abc"] * mails


@pytest.mark.parametrize(("name", "days"), [("cc", 0), ("bcc", 0), ("bcc", 400)])
def test_erasing_someone_takes_them_out_of_the_copies_of_others_mail(
    firm, mailbox, clock, name, days
):
    person = firm.contact("Erika Muster", email="erika@example.org")
    rule = mail_rule(firm, mode="review", params={name: "erika@example.org, owner"})
    offers(firm, "a")
    drain()
    answering.approve(firm.actor, open_reviews(firm))
    drain()
    clock.advance(days=days)
    prune(firm.company)

    left = erase(firm.actor, person.pk).left

    assert [mention.holder.key for mention in left] == [f"rule:{rule.pk}"]
    erase_from = [p for p in PLACES if p.label not in ("rules.Rule", "rules.RuleVersion")]
    for place in erase_from:
        rows = place.model.objects.of(firm.company)
        texts = [place.texts(row) for row in rows if getattr(row, "record_type", "") != "rule"]
        assert "erika@" not in str(texts), place.label
    assert firm.all(Message).get().recipient.startswith("a@example.org, ")
