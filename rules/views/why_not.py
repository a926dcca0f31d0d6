from django.http import HttpResponse
from django.shortcuts import render

from firmspace.companies.models import Role
from firmspace.crm.models import Deal
from firmspace.web.access import MemberRequest, own_record, requires
from firmspace.web.paging import page_of
from rules.models import Rule
from rules.simulation import why_not as asking

RULES_A_PAGE = 20


@requires(Role.MEMBER)
def why_not(request: MemberRequest, pk: int) -> HttpResponse:
    deal = own_record(request, Deal, pk, "company")
    rules = Rule.listed(request.company).select_related("follows").order_by("name", "pk")
    page = page_of(request, rules, size=RULES_A_PAGE)
    accounts = asking.why_not(deal, list(page))
    context = {"deal": deal, "page": page, "accounts": accounts, "events": asking.EVENTS}
    return render(request, "simulation/why_not.html", context)
