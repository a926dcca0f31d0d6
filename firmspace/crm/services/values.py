from collections.abc import Sequence

from firmspace.companies.models import Constant, Variable
from firmspace.core.actor import Actor
from firmspace.events.records import Records


class Constants(Records[Constant]):
    model = Constant
    unique = ("name",)


class Variables(Records[Variable]):
    model = Variable
    unique = ("name",)

    def set_all(self, assignments: Sequence[tuple[Actor, str, str]]) -> None:
        """Give each name its value, in order, and create those that do not exist."""
        rows = Variable.across_companies.filter(
            company__in={actor.company.pk for actor, _, _ in assignments},
            name__in={name for _, name, _ in assignments},
        )
        ids = {(row.company_id, row.name): row.pk for row in rows.only("company", "name")}
        new: dict[tuple[int, str], tuple[Actor, Variable]] = {}
        edits = []
        for actor, name, value in assignments:
            key = actor.company.pk, name
            if key in ids or key in new:
                edits.append((actor, key, value))
            else:
                new[key] = actor, Variable(name=name, value=value)
        ids |= {(row.company_id, row.name): row.pk for row in self.create_all(list(new.values()))}
        self.update_all([(actor, ids[key], {"value": value}) for actor, key, value in edits])


constants = Constants()
variables = Variables()
