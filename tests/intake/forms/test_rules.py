import json

import pytest
from django.core.exceptions import ValidationError

from firmspace.crm.models import Contact, Deal, Note, Task
from firmspace.intake.forms.service import forms
from rules.admin.wording import sentence
from rules.authoring.cautions import cautions
from rules.authoring.copying import duplicate
from rules.authoring.exporting import export_rules
from rules.authoring.importing import import_rules
from rules.engine.sweep import drain
from rules.simulation.backtest import backtest
from rules.workflows.wording import Wording
from tests.api.client import Api
from tests.intake.forms.samples import TYPED_FIELDS, follow_recipe, inquiry_form, listen, send
from tests.rules.workflows import building

EMAIL = {"name": "email", "label": "E-mail", "type": "email"}


@pytest.fixture
def form(firm, clock):
    return inquiry_form(firm, *TYPED_FIELDS)


def test_a_rule_hears_its_own_form_and_compares_by_type(firm, form):
    conditions = [
        {"field": "data.size", "op": "gt", "value": "9"},
        {"field": "data.start", "op": "lte", "value": "today+31"},
        {"field": "data.news", "op": "eq", "value": "true"},
    ]
    rule = listen(
        firm, form, conditions=conditions, message="{{ data.size }} {{ data.start|date }}"
    )
    fitting = {"size": "10", "start": "2027-04-01", "news": "on"}
    send(inquiry_form(firm, *TYPED_FIELDS), **fitting)
    for change in ({}, {"size": "8"}, {"size": ""}, {"start": "2027-04-02"}, {"news": ""}):
        send(form, **fitting | change)

    assert firm.tasks() == ["10 1 Apr 2027"]
    assert sentence(rule, None).startswith("When the form “Inquiry” is sent in")


def test_the_backtest_replays_submissions(firm, form, clock):
    send(form)
    send(inquiry_form(firm), name="Of another form")
    clock.advance(days=1)
    [item] = backtest(listen(firm, form)).items
    assert "Sample Visitor" in str(item)
    assert len(backtest(follow_recipe(firm, form)).items) >= 1


def test_a_file_names_the_form(firm, outsider, form):
    rule = listen(firm, form)
    content = json.dumps(export_rules(firm.company, [rule])).encode()
    with pytest.raises(ValidationError, match="Missing here: the form “Inquiry”"):
        import_rules(outsider.actor, content)
    theirs = inquiry_form(outsider)

    assert import_rules(outsider.actor, content)[0].trigger_params == {"form_id": theirs.pk}
    assert duplicate(firm.actor, rule).trigger_params == {"form_id": form.pk}
    with pytest.raises(ValidationError, match="no such entry"):
        listen(firm, theirs)


def test_no_step_waits_for_a_form_since_it_is_about_no_record(firm, form):
    step = building.wait("sent", "form.submitted", trigger_params={"form_id": form.pk})
    with pytest.raises(ValidationError, match="cannot wait"):
        building.workflow(firm, step)


def test_a_rule_says_when_its_form_or_field_is_gone(firm, form):
    rule = listen(firm, form)
    forms.update(firm.actor, form, fields=[EMAIL])
    assert "has no field for “data.name”" in cautions(rule)[0].message
    forms.delete(firm.actor, form)
    assert "No longer there: the form “Inquiry”" in cautions(rule)[0].message


def test_the_texts_in_a_requests_body_are_read_one_by_one(firm, form, endpoint):
    body = {"note": "Said \"{{ data.gone | default('nothing') }}\""}
    params = {"endpoint_id": endpoint.pk, "method": "POST", "body": body}
    rule = listen(firm, form, action="http_request", params=params, message="")

    assert ["“data.gone”" in caution.message for caution in cautions(rule)] == [True]


@pytest.mark.parametrize(
    ("confirms", "to", "text", "mode", "warns"),
    [
        (False, "{{ data.email }}", "{{ data.message }}", "live", True),
        (False, "{{ data.email }}", "{{ data }}", "live", True),
        (False, "{{ data.email }}", "{{ data.work }} {{ company.name }}", "live", False),
        (False, "{{ data.email }}", "{{ data.message }}", "review", False),
        (False, "sales@acme.example", "{{ data.message }}", "live", False),
        (True, "{{ data.email }}", "{{ data.message }}", "live", False),
        (True, "{{ data.name }}", "{{ data.message }}", "live", True),
    ],
)
def test_a_visitors_words_to_a_stranger_get_a_caution(firm, confirms, to, text, mode, warns):
    form = inquiry_form(firm, *TYPED_FIELDS, confirm_email=confirms)
    rule = listen(firm, form, action="send_email", params={"to": to}, message=text, mode=mode)
    assert [caution.code for caution in cautions(rule)] == ["visitors_text"] * warns


def test_so_do_words_that_a_step_has_put_into_the_contact(firm, form, mailbox):
    flow = follow_recipe(firm, form)
    assert cautions(flow) == []
    flow = building.rewrite(firm, flow, flow.steps[0], building.mail(message="{{ customer.name }}"))
    assert [(c.code, c.step) for c in cautions(flow)] == [("visitors_text", "mail")]


def test_the_recipe_takes_turns_and_mails_no_word_of_the_visitor(
    firm, form, mailbox, mail_server, clock
):
    colleague = firm.member("colleague")
    follow_recipe(firm, form)
    send(form, name="Cheap Pills", size="12.5", start="2027-04-01", news="on")
    send(form, name="Another Name", message="")
    drain()
    clock.advance(hours=3, minutes=59)
    drain()
    assert not firm.tasks()
    clock.advance(minutes=1)
    drain()

    assert [contact.name for contact in firm.all(Contact)] == ["Cheap Pills"]
    assert {deal.owner for deal in firm.all(Deal)} == {firm.owner, colleague}
    assert {task.assignee for task in firm.all(Task)} == {firm.owner, colleague}
    assert firm.all(Note).first().body.splitlines() == [
        *("Your message: A new roof", "Size: 12.5", "Start: 1 Apr 2027", "Work: "),
        "Send me news: yes",
    ]
    assert ["Pills" in str(mail.parsed) for mail in mail_server.received] == [False, False]


def test_without_a_thank_you_the_task_comes_at_once(firm, form):
    follow_recipe(firm, form)
    send(form)
    drain()
    assert firm.tasks() == ["Answer the inquiry of Sample Visitor. No thank-you went out."]


@pytest.mark.parametrize(
    ("values", "fault"),
    [
        ({"fields": []}, {"fields": "blank"}),
        ({"fields": [EMAIL | {"name": f"n{n}"} for n in range(51)]}, {"fields": "too_many"}),
        ({"fields": [EMAIL, EMAIL]}, {"fields": "taken"}),
        ({"fields": [EMAIL | {"name": "_remark"}]}, {"fields": "invalid_name"}),
        ({"fields": [EMAIL | {"type": "file"}]}, {"fields": "unknown_type"}),
        ({"fields": [EMAIL | {"type": "choice"}]}, {"fields": "invalid_choices"}),
        ({"fields": [EMAIL | {"required": "no"}]}, {"fields": "invalid"}),
        ({"fields": [EMAIL | {"requierd": True}]}, {"fields": "invalid"}),
        ({"fields": TYPED_FIELDS, "confirm_email": True}, {"confirm_email": "no_email_field"}),
        ({"redirect_url": "javascript:alert(1)"}, {"redirect_url": "invalid"}),
    ],
)
def test_the_api_names_what_is_wrong_with_a_form(firm, values, fault):
    reply = Api(firm).post("forms", {"name": "Inquiry", "fields": [EMAIL]} | values)
    assert (reply.status_code, reply.json()["fields"]) == (422, fault)


def test_a_list_of_rules_reads_the_names_of_their_forms_once(firm, form, django_assert_num_queries):
    listed, wording = [listen(firm, form) for _ in range(3)], Wording(firm.company)
    with django_assert_num_queries(1):
        told = {wording.bare_trigger(rule) for rule in listed}
    assert told == {f"the form “{form}” is sent in"}
