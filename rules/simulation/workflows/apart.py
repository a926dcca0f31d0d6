"""Facts for a run that waits for a person. It goes on in them, unseen by other jobs."""

from collections import ChainMap
from copy import copy, deepcopy
from dataclasses import replace
from typing import Any

from rules.actions.situation import Facts
from rules.actions.verdicts import Proposal
from rules.engine.decision.verdict import simulate_effect
from rules.simulation.announcing import copy_of
from rules.simulation.world import Simulated


class _Copies(ChainMap[int, Any]):
    """Copies each record as it is first read."""

    def __getitem__(self, pk: int) -> Any:
        own, shared = self.maps
        if pk not in own:
            own[pk] = copy_of(shared[pk])
        return own[pk]


def once_released(held: Simulated, own: Facts | None) -> Facts:
    """The run's `own` facts, or new ones, with the effect of the job that is held up."""
    own = own or _apart(held.situation.facts, held.event.deal_id, held.event.contact_id)
    if isinstance(held.verdict, Proposal):
        simulate_effect(replace(held.situation, facts=own), held.verdict)
    return own


def _apart(facts: Facts, *record_ids: int | None) -> Facts:
    """What is counted is kept apart for the deal and the contact with these ids."""
    records: Any = copy(facts.records)
    records |= {kind: _Copies({}, facts.records[kind]) for kind in ("deal", "contact")}
    activity = copy(facts.activity)
    for name, counted in vars(facts.activity).items():
        if isinstance(counted, dict):
            own = {pk: copy(counted[pk]) for pk in record_ids if pk in counted}
            setattr(activity, name, counted | own)
    contacts, values = deepcopy(facts.contacts), deepcopy(facts.values)
    return replace(facts, records=records, activity=activity, contacts=contacts, values=values)
