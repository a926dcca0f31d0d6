from datetime import timedelta

import pytest
from django.core.exceptions import ValidationError
from django.utils import timezone

from firmspace.companies.models import Member
from firmspace.crm.services import deals
from firmspace.mail.models import Mailbox, Message
from firmspace.outbound.models import Dependency
from journal.models import Line
from rules.authoring.cautions import cautions
from rules.engine.executors import outside
from rules.engine.queue.lanes import find_lanes
from rules.engine.results.outcomes import Released
from rules.engine.sweep import drain, sweep
from rules.inbox.outages import Rests, outages_of
from rules.models import Incident, Job
from tests.api.client import Api
from tests.rules.actions.mail.building import approval_page, mail_rule, offer, say_yes

pytestmark = pytest.mark.django_db(transaction=True)
AS_OWNER = {"from": "owner"}


def test_it_goes_from_the_owners_mailbox(firm, client, kim, kims_mailbox, kims_server, mailbox):
    mail_rule(firm, AS_OWNER)
    deal = offer(firm, owner=kim)
    drain()

    [mail] = kims_server.received
    assert (mail["From"], mail["Reply-To"]) == ("kim <kim@acme.example>", None)
    assert mail.text == "Dear Ada\n\n-- \nKim, *Sales*"
    assert firm.all(Message).get().mailbox == kims_mailbox
    assert firm.all(Line).get().message == (
        "Sent an e-mail from kim@acme.example to ada@customer.example: “Roof”"
    )
    client.force_login(firm.owner)
    assert "from kim@acme.example" in client.get(deal.get_absolute_url()).text


def test_else_the_company_sends_and_the_owner_gets_the_replies(
    firm, kim, kims_mailbox, mailbox, mail_server
):
    mail_rule(firm, AS_OWNER, delay="1h")
    offer(firm, "Ada", owner=firm.member("lee"))
    deals.update(firm.actor, offer(firm, "Bo"), owner=None)
    offer(firm, "Cy", owner=kim)
    firm.all(Member).filter(user=kim).update(active=False)
    firm.all(Job).update(run_at=timezone.now())
    drain()

    assert {mail.sender for mail in mail_server.received} == {"sales@acme.example"}
    assert {mail.recipients[0][:2]: mail["Reply-To"] for mail in mail_server.received} == {
        "ad": "lee@acme.example",
        "bo": None,
        "cy": None,
    }


def test_a_members_mailbox_is_never_the_companys(firm, kim, kims_mailbox, kims_server):
    with pytest.raises(ValidationError, match="no such entry"):
        mail_rule(firm, {"mailbox_id": kims_mailbox.pk})
    mail_rule(firm)
    mail_rule(firm, AS_OWNER)
    offer(firm, "Ada", owner=kim)
    offer(firm, "Bo", owner=firm.owner)
    drain()

    assert kims_server.recipients() == ["ada@customer.example"]
    assert sorted(firm.journal()) == [("error", "no_mailbox")] * 3 + [("ok", "")]


def test_a_broken_mailbox_holds_up_only_its_own_mail(
    firm, kim, kims_mailbox, kims_server, mailbox, mail_server
):
    mail_rule(firm, AS_OWNER)
    kims_server.password = "another"
    offer(firm, "First", owner=kim)
    drain()
    for number in range(26):  # more than a sweep's share
        offer(firm, f"Kim{number}", owner=kim)
    offer(firm, "Ada", owner=firm.owner)

    sweep()

    assert mail_server.recipients() == ["ada@customer.example"]
    assert [(o.dependency, o.waiting) for o in outages_of(firm.company)] == [
        (kims_mailbox.dependency, 26)
    ]
    assert {incident.dependency for incident in firm.all(Incident)} == {kims_mailbox.dependency}
    forecast = Api(firm).items("forecast")
    assert "Waits until kim@acme.example works again." in str(forecast[0])
    assert "from kim@acme.example" in str(forecast[0])

    deals.update(firm.actor, firm.all(deals.model).get(contact__name="Kim0"), owner=firm.owner)
    drain()
    assert mail_server.recipients()[1:] == ["kim0@customer.example"]
    assert not kims_server.received


def test_a_resting_mailbox_is_named_only_for_its_own_jobs(firm, kim, kims_mailbox, mailbox):
    mail_rule(firm, AS_OWNER, delay="1h")
    offer(firm, "Ada", owner=kim)
    offer(firm, "Bo", owner=firm.owner)
    rest = {"state": "trial", "rests_until": timezone.now() + timedelta(hours=2)}
    firm.all(Dependency).filter(pk=kims_mailbox.dependency_id).update(**rest)

    rests = Rests(firm.company)
    assert [rests.of(job) for job in firm.all(Job)] == [kims_mailbox.dependency, None]


def test_a_job_whose_deal_changes_hands_after_the_claim_changes_lanes(
    firm, kim, kims_mailbox, kims_server, mailbox, mail_server
):
    mail_rule(firm, AS_OWNER)
    deal = offer(firm, owner=firm.owner)
    [lane] = find_lanes(timezone.now())
    claimed = outside.claim([(lane, 1)])
    deals.update(firm.actor, deal, owner=kim)

    assert [call for _attempt, call in outside.prepare(claimed)] == [Released()]
    drain()
    assert (len(kims_server.received), len(mail_server.received)) == (1, 0)
    assert firm.all(Job).get().dependency_id == kims_mailbox.dependency_id


def test_a_yes_to_one_sender_is_none_to_another(
    firm, client, kim, kims_mailbox, kims_server, mailbox, mail_server
):
    mail_rule(firm, AS_OWNER, mode="review")
    deal = offer(firm, owner=firm.owner)
    drain()
    assert "<dt>Replies to</dt><dd>owner@acme.example</dd>" in approval_page(client, firm)
    say_yes(firm)
    deals.update(firm.actor, deal, owner=kim)
    drain()

    assert not kims_server.received + mail_server.received
    page = approval_page(client, firm)
    assert "kim &lt;kim@acme.example&gt;" in page
    assert "<del>sales@acme.example</del>" in page


def test_a_warning_names_the_owners_whose_replies_no_rule_would_see(firm, kim, kims_mailbox):
    def warnings():
        return [each.message for each in cautions(rule) if each.code == "replies_unseen"]

    rule = mail_rule(firm, AS_OWNER)
    firm.all(Mailbox).update(imap_host="127.0.0.1")
    for owner in (kim, firm.member("lee")):
        firm.deal(owner=owner)
    assert not warnings()

    firm.rule(trigger="message.received", message="Answer")
    [warning] = warnings()
    assert "no rule sees those to lee." in warning
