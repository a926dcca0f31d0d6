"""Tells numbers.js what a field will make of the text in it, so that one reader serves both."""

from decimal import Decimal

from babel.numbers import is_currency
from django.core.exceptions import ValidationError
from django.http import JsonResponse
from django.views.decorators.http import require_GET

from firmspace.companies.models import Company, Role
from firmspace.core import formats
from firmspace.core.numbers import NumberField, page_language, written
from firmspace.web.access import MemberRequest, requires

_PLACES = {str(places): places for places in range(10)}


@requires(Role.MEMBER)
@require_GET
def understood(request: MemberRequest) -> JsonResponse:
    asked, reader = request.GET, Company(language=page_language())
    currency = code if is_currency(code := asked.get("currency", "")) else ""
    field = NumberField(places=_PLACES.get(asked.get("places", "")), currency=currency)
    try:
        number = field.clean(asked.get("text"))
    except ValidationError as error:
        return JsonResponse({"says": error.messages[0]})
    if currency:
        said = formats.money(number, reader, exact=True, currency=currency)
    else:
        # Without its zeros: “1.500” would explain nothing.
        said = written(Decimal(number).normalize(), reader.language)
    return JsonResponse({"says": f"= {said}", "written": str(field.prepare_value(number))})
