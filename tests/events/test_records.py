"""What every service does, shown on deals."""

from datetime import date

import pytest
from django.core.exceptions import ValidationError

from firmspace.companies.models import Member
from firmspace.core.actor import Actor
from firmspace.crm.models import Deal
from firmspace.crm.services import deals
from firmspace.events.models import Change, Event
from firmspace.events.snapshots import revive, snapshot
from tests.refusals import refused


def changes(firm):
    return firm.all(Change).filter(record_type="deal")


def test_changes_tell_the_life_of_a_record(firm):
    deal = firm.deal(amount=5, close_date=date(2027, 3, 1))
    deals.update(firm.actor, deal, title=" Roof ", amount="5.0", close_date="2027-03-01")
    deals.update(firm.actor, deal, title="Roof", amount=7)
    deals.delete(firm.actor, deal)

    created, updated, deleted = changes(firm)
    assert [change.kind for change in changes(firm)] == ["created", "updated", "deleted"]
    assert (updated.before, updated.after) == ({"amount": "5.00"}, {"amount": "7.00"})
    assert deleted.before == created.after | updated.after
    assert snapshot(revive(Deal, created.after)) == snapshot(deal)
    assert {(c.user_id, c.record_id) for c in changes(firm)} == {(firm.owner.pk, deal.pk)}


def test_a_silent_actor_leaves_changes_but_no_events(firm):
    deals.create(Actor(firm.company, publishes=False), title="Roof", stage=firm.won)
    assert (changes(firm).count(), firm.all(Event).count()) == (1, 0)


def test_an_edit_from_a_stale_copy_keeps_what_a_colleague_changed(firm):
    stale = firm.deal()
    firm.move(stale, firm.offer)
    deals.update(firm.actor, stale, title="Carport")
    assert firm.all(Deal).values_list("title", "stage").get() == ("Carport", firm.offer.pk)


def test_edits_of_one_record_in_one_write_apply_in_order(firm):
    deal = firm.deal()
    deals.update_all([(firm.actor, deal.pk, {"title": title}) for title in ("A", "A", "Roof")])
    assert [change.after["title"] for change in changes(firm)] == ["Roof", "A", "Roof"]
    assert firm.all(Deal).get().title == "Roof"


def test_the_records_of_another_company_are_out_of_reach(firm, outsider):
    theirs = outsider.deal()
    with pytest.raises(Deal.DoesNotExist):
        deals.update(firm.actor, theirs, title="Taken")
    with pytest.raises(ValueError, match="company"):
        deals.update(outsider.actor, theirs, company_id=firm.company.pk)
    deals.delete(firm.actor, theirs)
    assert outsider.all(Deal).get().title == "Roof"


def test_bad_values_are_refused_at_their_field_and_nothing_is_saved(firm, outsider):
    deal = firm.deal()
    for name, value, code in [
        ("title", " ", "blank"),
        ("title", None, "required"),
        ("title", "x" * 301, "max_length"),
        ("title", "a\x00", "invalid_character"),
        ("title", "\ud800", "invalid_character"),
        ("amount", "1e30", "max_digits"),
        ("amount", "NaN", "invalid"),
        ("amount", "0.001", "max_decimal_places"),
        ("close_date", "2027-02-30", "invalid_date"),
        ("custom", {"a\x00": 1}, "invalid_character"),
        ("custom", {"a": float("inf")}, "invalid"),
        ("custom", {"a": [1]}, "invalid"),
        ("custom", [], "invalid"),
        ("stage", outsider.offer, "unknown_stage"),
        ("stage_id", outsider.offer.pk, "unknown_stage"),
        ("contact_id", 10**30, "unknown_contact"),
        ("contact", outsider.contact(), "unknown_contact"),
        ("owner", outsider.owner, "unknown_owner"),
    ]:
        errors = {name.removesuffix("_id"): code}
        assert refused(deals.update, firm.actor, deal, **{name: value}) == errors
        valid = {"title": "Roof"} | ({} if "stage" in name else {"stage": firm.lead})
        assert refused(deals.create, firm.actor, **valid | {name: value}) == errors
    assert changes(firm).count() == firm.all(Deal).count() == 1


def test_a_colleague_who_has_left_keeps_old_deals_editable_and_gets_no_new_ones(firm):
    seller = firm.member("seller")
    deal = firm.deal(owner=seller)
    firm.all(Member).filter(user=seller).update(active=False)
    assert deals.update(firm.actor, deal, title="Carport", owner=seller).title == "Carport"
    assert refused(firm.deal, owner=seller) == {"owner": "unknown_owner"}


def test_an_external_id_is_unique_in_its_company_only(firm, outsider):
    firm.deal(external_id="7")
    outsider.deal(external_id="7")
    assert refused(firm.deal, external_id=" 7") == {"external_id": "taken"}


def test_one_refused_record_stops_the_whole_list(firm):
    with pytest.raises(ValidationError):
        deals.create_all([(firm.actor, Deal(title=t, stage=firm.lead)) for t in ("Roof", "")])
    assert not firm.all(Deal).exists()
