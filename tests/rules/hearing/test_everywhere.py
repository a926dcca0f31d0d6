"""The form, files, versions, approvals, imports and erasure, with the rules of this folder."""

import json

import pytest
from django.core.exceptions import ValidationError

from firmspace.crm.services import custom_fields
from firmspace.events.models import Event
from firmspace.privacy.erasing import erase
from rules.authoring.exporting import export_rules
from rules.authoring.importing import import_rules
from rules.engine.sweep import drain
from rules.models import Review, Rule
from rules.simulation.backtest import backtest
from rules.simulation.why_not.accounts import why_not
from tests.admin.pages import Form, errors, url
from tests.crm.importing.files import imported
from tests.firm import Firm
from tests.privacy.test_erasing import found
from tests.rules.hearing.samples import SAYS, button, edit, mover, watcher
from tests.rules.timers.samples import follower


def test_the_form_takes_and_shows_numbers_in_the_pages_language(client, transactional_db):
    firm = Firm("muster", language="de")
    client.force_login(firm.owner)
    typed = {"name": "Groß", "trigger": "deal.changed", "deal.changed-field": "deal.amount"}
    typed |= {"action": "notify", "message": SAYS, "preview_deal": firm.deal(amount=3).pk}
    form = Form(client, url(Rule, "add"))

    refused = form.submit(**typed, **{"deal.changed-to": "viel"})
    assert errors(refused) == {"deal.changed-to": ["type_mismatch"]}
    typed["deal.changed-to"] = "1.500,5"
    assert "&gt; 1500.50" in client.post(url(Rule, "preview"), form.values | typed).text
    form.submit(**typed)
    rule = firm.all(Rule).get()
    assert rule.trigger_params == {"field": "deal.amount", "to": "1500.5"}
    again = Form(client, url(rule))
    assert again.values["deal.changed-to"] == "1500,5"
    again.submit()
    assert firm.all(Rule).get().version == 1


def test_only_a_changed_field_has_the_placeholders(boss):
    typed = {"name": "Odd", "trigger": "deal.created", "message": SAYS}

    assert set(errors(Form(boss, url(Rule, "add")).submit(**typed))) == {"message"}


def test_a_file_carries_them_to_another_company(firm, outsider):
    custom_fields.create(firm.actor, on="contact", name="vip", kind="boolean")
    watcher(firm, "customer.custom.vip", {"to": True}), button(firm), mover(firm, None, firm.won)
    file = json.dumps(export_rules(firm.company, firm.all(Rule))).encode()
    with pytest.raises(ValidationError, match="the custom field"):
        import_rules(outsider.actor, file)
    custom_fields.create(outsider.actor, on="contact", name="vip", kind="boolean")
    import_rules(outsider.actor, file)

    here, there = (
        list(each.all(Rule).values_list("trigger", "trigger_params", "announce"))
        for each in (firm, outsider)
    )
    assert here == there


def test_versions_tell_what_changed_and_bring_it_back(boss, firm):
    rule = watcher(firm, "deal.title", {"to": "Attic"})
    firm.edit(rule, trigger_params={"field": "deal.amount"}, announce=True)
    history = boss.get(url(rule, "history")).text
    assert "Other rules hear what it changes" in history and "changes to “Attic”" in history

    boss.post(f"/admin/rules/rule/{rule.pk}/restore/1/")
    rule.refresh_from_db()
    assert (rule.trigger_params["to"], rule.announce) == ("Attic", False)


def test_an_approval_lapses_when_the_field_changes_again(boss, firm):
    watcher(firm, "deal.amount", mode="review")
    deal = edit(firm, firm.deal(amount=1), amount=2)
    page = boss.get(firm.all(Review).get().get_absolute_url())
    assert {("Old value", "€1.00"), ("New value", "€2.00")} <= set(page.context["data"])
    edit(firm, deal, amount=3)
    for review in firm.all(Review):
        answer = {"act": "approve", "fingerprint": review.fingerprint}
        boss.post(f"/inbox/reviews/{review.pk}/answer/", answer)
    drain()

    assert firm.tasks() == ["2.00 > 3.00"]


def test_shadow_mode_tells_the_change(firm):
    watcher(firm, "deal.title", mode="shadow")
    edit(firm, firm.deal(), title="Attic")

    assert firm.journal() == [("shadow", "shadow")] and not firm.tasks()


@pytest.mark.parametrize(("options", "tasks"), [((), []), (("--fire-rules",), ["1.00 > 2.00"])])
def test_an_import_is_heard_only_if_asked(firm, options, tasks):
    rule = watcher(firm, "deal.amount")
    for amount in (1, 2):
        imported(firm, f"External id,Title,Amount\nA-1,Roof,{amount}\n", *options)
    drain()

    assert firm.tasks() == tasks and backtest(rule).matched == len(tasks)


def test_erasure_takes_the_old_and_the_new_values(firm):
    contact = firm.contact("Zora Quandtberg", email="old-zq@example.org", custom={"diet": "none"})
    deal = firm.deal("Roof for Zora Quandtberg", contact=contact)
    everyone = [watcher(firm, path) for path in ("customer.email", "deal.title")]
    everyone += [
        follower(firm, everyone[0], message=SAYS, delay="1h"),
        watcher(firm, "customer.custom.diet", mode="review"),
    ]
    edit(firm, contact, email="zq@example.org", custom={"diet": "allergic"})
    edit(firm, deal, title="Attic")
    assert len(found()) == 4

    erase(firm.actor, contact.pk)
    assert found() == []
    assert not firm.all(Event).filter(subject_type="contact", data__has_key="change")
    assert len(why_not(deal, everyone)) == len([backtest(rule) for rule in everyone])
