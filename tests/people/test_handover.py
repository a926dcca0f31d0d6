from firmspace.companies.models import Member
from firmspace.people import members


def test_the_successor_takes_the_leavers_turn_for_new_deals(firm):
    leaver, successor = firm.member("leaver"), firm.member("successor")
    params = {"user_ids": [leaver.pk, firm.owner.pk]}
    rule = firm.rule(action="assign_owner", message="", params=params)

    members.deactivate(firm.actor, firm.all(Member).get(user=leaver), successor)

    rule.refresh_from_db()
    assert rule.params == {"user_ids": [successor.pk, firm.owner.pk]}
