from firmspace.api import Routes
from firmspace.api.resources import Resource
from journal.models import Line


class Journal(Resource):
    path = "journal"
    model = Line
    read_only = [
        "at",
        "rule_id",
        "rule_name",
        "status",
        "code",
        "message",
        "job_id",
        "deal_id",
        "deal_title",
    ]
    filters = ["status", "code", "rule_id", "job_id", "deal_id"]


routes = Routes("rules")
Journal().mount(routes)
