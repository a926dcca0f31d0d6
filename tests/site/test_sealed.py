"""Walks every route of the URL configuration, so that a new one is covered by itself.

If it fails for a route or a model that you have added, give sealed/filling.py a row for it, and
say in sealed/access.py if others than admins may use it.
"""

import re
from dataclasses import replace

import pytest

from tests.site.sealed import ids
from tests.site.sealed.access import BY_LINK, FOR_MEMBERS, PUBLIC
from tests.site.sealed.borrowing import calls_suggested_by, with_a_borrowed_id
from tests.site.sealed.filling import FilledFirm
from tests.site.sealed.markup import Markup
from tests.site.sealed.routes import all_routes
from tests.site.sealed.visiting import Visitor

MARKER = "zebrafinch"
METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE")
SEARCH = {"q": MARKER[:5]}  # a page may repeat what it was asked
STRICT_POLICY = {
    *("default-src 'self'", "img-src 'self' data:", "object-src 'none'", "base-uri 'none'"),
    *("form-action 'self'", "frame-ancestors 'none'"),
}


def policy_for(call):
    """A public form stands in other sites' frames, and may lead on to one of their pages."""
    is_a_form = call.path.startswith("/f/")
    return STRICT_POLICY - (
        {"form-action 'self'", "frame-ancestors 'none'"} if is_a_form else set()
    )


class Walk:
    def __init__(self, victim, other):
        self.victim, self.other, self.faults = victim, other, []
        self.owner = Visitor("its owner", victim, victim.owner)
        self.member = Visitor("a member", victim, victim.colleague, watched=[victim])
        self.stranger = Visitor("anonymous", watched=[victim])
        self.outsider = Visitor("an outsider", other, other.owner, watched=[victim, other])
        self.before = victim.rows()

    def expect(self, holds, fault):
        if not holds:
            self.faults.append(f"{fault}: {self.latest}")

    def visit(self, visitor, call, about):
        """Checks what holds for every reply."""
        reply = visitor.make(call)
        self.latest = f"{visitor.name}, {call.method} {call.path} ({about}), {reply.status}"
        self.expect(reply.status < 500, "server error")
        if reply.is_html:
            policy = reply.headers.get("Content-Security-Policy", "")
            self.expect(set(policy.split("; ")) == policy_for(call), "no strict CSP")
            inline = Markup(call.path, reply.text).inline
            self.expect(not inline, f"inline {inline}")
            self.expect('type="number"' not in reply.text, "a number that is no NumberField")
        return reply

    def expect_no_change(self, reply):
        after = reply.rows.get(self.victim, self.before)
        changed = [table for table in after if after[table] != self.before[table]]
        self.expect(not changed, f"changed {changed}")

    def intrude(self, visitor, call, about):
        reply = self.visit(visitor, call, about)
        self.expect(MARKER not in str(reply).lower(), "shows the victim's text")
        unasked = set(ids.VICTIMS_ID.findall(str(reply))) - set(ids.VICTIMS_ID.findall(str(call)))
        self.expect(not unasked, "shows the victim's ids")
        self.expect(not ids.VICTIMS_ID.search(str(reply.rows.get(self.other))), "stored their id")
        self.expect_no_change(reply)
        return reply

    def as_the_owner(self, route):
        """A refusal proves something only if the same address leads its owner to the record."""
        for method in route.methods:
            reply = self.visit(self.owner, route.call(method, self.victim), route.name)
            if reply.status != 405:
                break
        if route.name != "api:api-root":  # which has nothing to show
            self.expect(not reply.found_nothing, "the filling does not reach it")
        self.expect(route.name in PUBLIC or not reply.asks_for_login, "not let in")
        self.expect(reply.status != 405, "takes none of the methods tried")
        self.expect(not (route.names_a_record and reply.status == 422), "needs a body")

    def as_a_member(self, route):
        for method in route.methods:
            reply = self.visit(self.member, route.call(method, self.victim), route.name)
            if route.name not in FOR_MEMBERS:
                self.expect(reply.status in (403, 405), "open to members, but not listed")
                self.expect_no_change(reply)
            elif reply.status != 405:
                self.expect(reply.status != 403, "listed for members, but refused")
                break

    def guessed(self, route, method):
        """Ids can be guessed, but not the secret of a link."""
        call = route.call(method, self.victim)
        if route.name in BY_LINK:
            return replace(call, path=re.sub(r"[^/]{8}(?=/?$)", "00000000", call.path))
        return call

    def as_a_stranger(self, route):
        for method in route.methods if route.is_api else METHODS:
            reply = self.intrude(self.stranger, self.guessed(route, method), route.name)
            if route.name not in PUBLIC:
                self.expect(reply.asks_for_login or reply.status == 405, "public, but not listed")

    def as_an_outsider(self, route):
        for method in route.methods:
            call = self.guessed(route, method)
            if method == "GET" and call == route.call(method, self.other):
                continue  # `outsiders_own_calls` makes this one
            reply = self.intrude(self.outsider, call, route.name)
            if route.names_a_record and reply.status != 405:
                closed = reply.status == 403 and self.owner.make(call).status == 403
                self.expect(reply.found_nothing or closed, "found the victim's record")

    def outsiders_own_calls(self, route):
        for method in route.methods:
            yield (call := route.call(method, self.other))
            if method == "GET" and not route.name.endswith(("_history", "_delete")):  # no fields
                reply = self.intrude(self.outsider, call, route.name)
                yield from calls_suggested_by(call, reply)
                if 'name="q"' in reply.text:
                    self.intrude(self.outsider, replace(call, query=SEARCH), "a search")


@pytest.fixture
def walk(transactional_db, clock, network, model, caplog):
    caplog.set_level("ERROR", "django.request")  # or each refusal formats a traceback
    try:
        ids.number_rows_for(ids.VICTIM)
        victim = FilledFirm(MARKER, network, model)
        ids.number_rows_for(ids.OUTSIDER)
        yield Walk(victim, FilledFirm("other", network, model))
    finally:
        ids.number_rows_for(None)


@pytest.mark.long
@pytest.mark.any_database
def test_companies_are_sealed(walk):
    routes = list(all_routes())
    assert not FOR_MEMBERS - {route.name for route in routes}, "listed, but no route"
    unfilled = {table for table, rows in walk.before.items() if not rows}
    assert unfilled == {"rules_timersetup"}  # two ids, kept while a big company's timers are set

    for route in routes:
        walk.as_the_owner(route)
        walk.as_a_member(route)
        walk.as_a_stranger(route)
        walk.as_an_outsider(route)

    own_calls = [call for route in routes for call in walk.outsiders_own_calls(route)]
    borrowing = list(with_a_borrowed_id(own_calls))
    for field, call in borrowing:
        walk.intrude(walk.outsider, call, f"the victim's {field}")

    assert not walk.faults, "\n".join(walk.faults)
    fields = {field for field, _ in borrowing}
    assert fields >= {"stage", "stage_id", "stage__id__exact", "_selected_action", "params", "job"}
