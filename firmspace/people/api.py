"""The token's own company, and its members."""

from typing import Any

from firmspace.api import ApiRequest, Routes, api_names
from firmspace.api.resources import Resource
from firmspace.api.schemas import Shape
from firmspace.companies.configuration import configure
from firmspace.companies.models import Company, Member
from firmspace.companies.models.company import REVIEW_TIMERS

FIELDS = [
    "name",
    "timezone",
    "language",
    "currency",
    "operation",
    "reminder_days",
    "working_days",
    "work_starts",
    "work_ends",
    "country",
    "state",
    "operations_contact_id",
    "data_contact_id",
    "hourly_mails_per_rule",
    "daily_mails_per_recipient",
    "ai_automation_share",
    *REVIEW_TIMERS,
]
READ_ONLY = ["id", "slug", "plan", "ai_daily_quota"]

Shown: Any = Shape(Company).output("Company", [*READ_ONLY, *FIELDS])
Changes: Any = Shape(Company).input("CompanyChanges", FIELDS, FIELDS, READ_ONLY)

routes = Routes("company")


@routes.get("/company", response=Shown)
def get_company(request: ApiRequest) -> Company:
    return request.company


@routes.patch("/company", response=Shown)
def update_company(request: ApiRequest, body: Changes) -> Company:
    with api_names(Company):
        return configure(request.actor, **body.sent())


class MemberResource(Resource):
    path = "members"
    model = Member
    read_only = ["user_id", "user.name", "user.email", "role", "active"]
    filters = ["user_id", "user.email", "role", "active"]


MemberResource().mount(routes)
