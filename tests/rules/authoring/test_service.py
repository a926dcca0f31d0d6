import pytest
from django.core.exceptions import ValidationError

from firmspace.crm.services import stages
from firmspace.events.models import Event
from rules.authoring.service import MAX_RULES, rules
from rules.models import Rule, RuleVersion
from rules.simulation.preview import situation_on
from tests.refusals import refused


def test_every_real_change_makes_a_version_that_stays(firm):
    rule = firm.rule(message="A", params={"due_in_days": 1})
    firm.edit(rule, message="A", params={"due_in_days": "1"})
    assert firm.edit(rule, message="B", stage=firm.lead).version == 2

    versions = [(v.number, v.author, v.as_rule()) for v in firm.all(RuleVersion)]
    assert [(number, author, old.message, old.stage) for number, author, old in versions] == [
        (1, firm.owner, "A", firm.offer),
        (2, firm.owner, "B", firm.lead),
    ]


def test_a_deleted_rule_keeps_its_history_and_cannot_come_back(firm):
    rule = firm.rule()
    rules.delete(firm.actor, rule)
    assert not Rule.listed(firm.company).exists()
    assert rule.versions.count() == 2
    assert refused(firm.edit, rule, mode="live") == {"mode": "archived"}


def test_a_bad_rule_is_refused_at_its_field_and_nothing_is_saved(firm, outsider):
    moving = {"action": "move_stage"}
    for values, errors in [
        ({"name": " "}, {"name": "blank"}),
        ({"trigger": "deal.vanished"}, {"trigger": "unknown_trigger"}),
        ({"trigger": "contact.created", "stage": firm.offer}, {"stage": "no_deal"}),
        ({"stage": outsider.offer}, {"stage": "unknown_stage"}),
        ({"owner": outsider.owner}, {"owner": "unknown_owner"}),
        ({"delay": "soon"}, {"delay": "invalid_delay"}),
        ({"mode": "loud"}, {"mode": "invalid_choice"}),
        ({"action": "dance"}, {"action": "unknown_action"}),
        ({"message": "{{ 1 + 1 }}"}, {"message": "forbidden_template"}),
        ({"message": "a\x00"}, {"message": "invalid_character"}),
        ({"params": [1]}, {"params": "invalid"}),
        ({"params": {"colour": 1}}, {"params.colour": "unknown_parameter"}),
        ({"params": {"due_in_days": 10**30}}, {"params.due_in_days": "max_value"}),
        (
            {"params": {"assignee_id": outsider.owner.pk}},
            {"params.assignee_id": "unknown_assignee"},
        ),
        (moving, {"params.stage_id": "required"}),
        (moving | {"params": {"stage_id": outsider.won.pk}}, {"params.stage_id": "unknown_stage"}),
    ]:
        assert refused(firm.rule, **values) == errors
    assert list(firm.all(Rule)) == list(firm.all(RuleVersion)) == []


def test_a_rule_whose_stages_are_gone_can_still_be_switched_off(firm):
    rule = firm.rule(action="move_stage", params={"stage_id": firm.offer.pk})
    stages.delete(firm.actor, firm.offer)
    assert firm.edit(rule, mode="off").mode == "off"


def test_the_limit_on_rules_counts_only_those_of_the_company_that_are_in_use(firm, outsider):
    last = firm.rule()
    Rule.objects.bulk_create(Rule(company=firm.company) for _ in range(MAX_RULES - 1))
    with pytest.raises(ValidationError, match="1000 rules at most"):
        firm.rule()
    outsider.rule()
    rules.delete(firm.actor, last)
    firm.rule()


def test_a_preview_fills_in_a_real_deal_and_stores_nothing(firm):
    deal = firm.deal(amount=5)
    events = firm.all(Event).count()
    message = "{{ deal.amount|money }} at {{ company.name }}"
    draft = Rule(company=firm.company, trigger="deal.won", action="notify", message=message)
    assert situation_on(draft, deal).text() == "€5.00 at Acme"
    assert firm.all(Event).count() == events
