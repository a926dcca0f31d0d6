from collections.abc import Collection, Sequence

from django.db import connection, transaction

from firmspace.core.locks import lock_companies
from firmspace.core.text import one_line
from firmspace.events.rows import insert_rows
from journal.models import LINES_KEPT, MESSAGE_LENGTH, Line


def write(lines: Sequence[Line]) -> None:
    """Append the lines, and keep each company's newest 200."""
    if not lines:
        return
    for line in lines:
        line.message = one_line(line.message, MESSAGE_LENGTH)
    company_ids = {line.company_id for line in lines}
    with transaction.atomic(savepoint=False):
        # Writers who trim at the same time do not see each other's lines, and leave too many.
        lock_companies(company_ids)
        insert_rows(lines)
        _trim(company_ids)


def _trim(company_ids: Collection[int]) -> None:
    # In SQL, because building one subquery a company in the ORM takes longer than running it.
    table = Line._meta.db_table
    too_old = (
        f"(company_id = %s AND id <= (SELECT id FROM {table} WHERE company_id = %s"
        f" ORDER BY company_id DESC, id DESC LIMIT 1 OFFSET {LINES_KEPT}))"
    )
    with connection.cursor() as cursor:
        cursor.execute(
            f"DELETE FROM {table} WHERE " + " OR ".join([too_old] * len(company_ids)),
            [company_id for company_id in company_ids for _ in range(2)],
        )
