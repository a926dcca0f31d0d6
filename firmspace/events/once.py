"""Making something happen once, however many processes try."""

from collections.abc import Iterable
from hashlib import sha256

from django.db import connection
from django.db.transaction import TransactionManagementError

from firmspace.companies.models import Company
from firmspace.core.batches import batches
from firmspace.core.text import is_storable
from firmspace.events.models import OnceKey

_LONGEST = 200
_BATCH = 400


def claim_once(company: Company, keys: Iterable[str]) -> set[str]:
    """Returns the keys that nobody had claimed. Begin each with its purpose: "reminder:17:2".

    Do what they stand for in the same transaction, so that a rollback frees them again. A rival
    for a key waits until then. Claim once in a transaction, or two rivals may deadlock.
    """
    if not connection.in_atomic_block:
        raise TransactionManagementError("Claim once-keys in the transaction that acts on them.")
    asked = {_stored_form(key): key for key in keys}
    won = set[str]()
    with connection.cursor() as cursor:
        for batch in batches(sorted(asked), _BATCH):
            # `bulk_create` cannot say which of its rows met a conflict.
            cursor.execute(
                f'INSERT INTO {OnceKey._meta.db_table} (company_id, "key") '
                f"VALUES {', '.join(['(%s, %s)'] * len(batch))} "
                'ON CONFLICT DO NOTHING RETURNING "key"',
                [value for key in batch for value in (company.pk, key)],
            )
            won.update(asked[key] for (key,) in cursor.fetchall())
    return won


def is_claimed(company: Company, keys: Iterable[str]) -> set[str]:
    """Those that have been claimed. For looking ahead only: acting takes `claim_once`."""
    asked = {_stored_form(key): key for key in keys}
    stored = OnceKey.objects.of(company).filter(key__in=asked).values_list("key", flat=True)
    return {asked[key] for key in stored}


def _stored_form(key: str) -> str:
    if len(key) <= _LONGEST and is_storable(key):
        return key
    return "sha256:" + sha256(key.encode(errors="surrogatepass")).hexdigest()
