"""A POST that is repeated with its `Idempotency-Key` gets the first reply, and does nothing."""

import json
from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta
from hashlib import sha256

from django.db import transaction
from django.http import HttpResponse
from django.utils import timezone
from django.utils.crypto import salted_hmac

from firmspace.api.access import ApiRequest
from firmspace.api.errors import Problem
from firmspace.companies.models import Receipt
from firmspace.companies.models.receipt import seal_for

HEADER = "Idempotency-Key"
MAX_KEY_LENGTH = 255
KEPT_FOR = timedelta(days=30)


def once(request: ApiRequest, run: Callable[[], HttpResponse]) -> HttpResponse:
    key = request.headers.get(HEADER)
    if request.method != "POST" or not key:
        return run()
    if len(key) > MAX_KEY_LENGTH:
        message = f"An {HEADER} can have {MAX_KEY_LENGTH} characters at most."
        raise Problem(422, message, fields={HEADER: "max_length"})
    receipts, digest = Receipt.objects.of(request.company), _digest(request)
    receipts.filter(created_at__lt=timezone.now() - KEPT_FOR).delete()
    with transaction.atomic():
        # A concurrent repeat waits here, at the unique key, until the first commits or rolls back.
        receipt, first = receipts.get_or_create(
            company=request.company,
            key_digest=sha256(key.encode()).hexdigest(),
            defaults={"request_digest": digest},
        )
        if not first:
            return _replay(receipt, digest, key)
        response = run()
        if response.status_code >= 400:
            transaction.set_rollback(True)  # nothing happened, so the key is still free
        else:
            receipt.status = response.status_code
            receipt.sealed_reply = seal_for(key).encrypt(response.content)
            receipt.save(update_fields=["status", "sealed_reply"])
        return response


def _replay(receipt: Receipt, digest: str, key: str) -> HttpResponse:
    if receipt.request_digest != digest:
        message = f"This {HEADER} was used for a different request."
        raise Problem(409, message, code="idempotency_key_reused")
    if not receipt.sealed_reply:
        message = "This request was carried out, but its reply was dropped to erase a contact."
        raise Problem(409, message, code="reply_erased")
    return HttpResponse(
        seal_for(key).decrypt(bytes(receipt.sealed_reply)),
        status=receipt.status,
        content_type="application/json; charset=utf-8",
        headers={"Idempotent-Replayed": "true"},
    )


def _digest(request: ApiRequest) -> str:
    """Keyed, because a body may hold a password. Spacing and the order of names do not count."""
    body = request.body
    with suppress(ValueError, RecursionError):
        body = json.dumps(json.loads(body), sort_keys=True).encode()
    text = request.get_full_path().encode() + b"\n" + body
    for name, value in sorted(request.headers.items()):
        if name.lower().startswith("ce-"):  # a CloudEvent in binary mode is mostly headers
            text += f"\n{name}: {value}".encode()
    return salted_hmac("receipt.request", text, algorithm="sha256").hexdigest()
