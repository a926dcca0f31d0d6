"""The import page gives admins an address at which the server accepts a large body.

The server has to decide from the request's first line, without a session or the database.
"""

from datetime import timedelta

from django.core.signing import BadSignature, TimestampSigner

from firmspace.crm.importing.choices import MAX_BYTES

PATH = "/import/"
MAX_UPLOAD = MAX_BYTES + 2**20  # with the form around the file
VALID_FOR = timedelta(hours=12)


def permitted_address() -> str:
    return f"{PATH}?{TimestampSigner(salt=PATH).sign('permit')}"


def is_permitted(path: str, query: str) -> bool:
    if path != PATH:
        return False
    try:
        TimestampSigner(salt=PATH).unsign(query, max_age=VALID_FOR)
    except BadSignature:
        return False
    return True
