"""The engine's one subscription: it runs inside the transaction of every write and every event."""

from collections.abc import Sequence
from typing import Any

from firmspace.events.publishing import Publication
from firmspace.events.records import Write
from rules.engine import arming, match
from rules.models import Mode, Rule


def hear(publications: Sequence[Publication], writes: Sequence[Write[Any]]) -> None:
    """Timers and jobs share one reading of the rules, since a person is waiting for the save."""
    moves = arming.note_moves(writes)
    if not (moves or publications):
        return
    concerned = Rule.across_companies.filter(arming.watching(moves) | match.listening(publications))
    rules = list(concerned.exclude(mode=Mode.OFF).order_by("pk"))
    actors = [actor for actor, _ in publications] + [write.actor for write in writes]
    companies = {actor.company.pk: actor.company for actor in actors}
    for rule in rules:
        rule.company = companies[rule.company_id]
    arming.set_timers(moves, rules)
    match.make_jobs(publications, rules)
