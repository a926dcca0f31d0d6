"""Records that people will mistake for each other. They are allowed, but the pages say so."""

from collections import defaultdict
from collections.abc import Iterable

from django.db.models import QuerySet, Value
from django.db.models.functions import Lower
from django.db.models.lookups import Exact

from firmspace.core.text import folded
from firmspace.crm.models import Contact, Pipeline, Stage


def with_the_same_address(contact: Contact) -> QuerySet[Contact]:
    others = Contact.objects.of(contact.company_id).exclude(pk=contact.pk).exclude(email="")
    return others.filter(Exact(Lower("email"), Lower(Value(contact.email)))).order_by("pk")


def doubled_names(records: Iterable[Pipeline | Stage]) -> list[str]:
    alike = defaultdict(list)
    for record in records:
        alike[folded(record.name)].append(record.name)
    return [names[0] for names in alike.values() if len(names) > 1]


def has_a_namesake(record: Pipeline | Stage, among: Iterable[Pipeline | Stage]) -> bool:
    return any(folded(other.name) == folded(record.name) for other in among if other != record)
