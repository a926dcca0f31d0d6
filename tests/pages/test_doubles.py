"""Doubles are saved, as the API has always done, but not without a word."""

from firmspace.crm.models import Contact, Pipeline, Stage
from firmspace.crm.services import pipelines
from tests.admin.pages import Form, url


def test_a_contact_with_anothers_address(firm, outsider, owner_client):
    first = firm.contact("First", email="ina@client.example")
    outsider.contact(email="ina@client.example")
    without, _also_without = firm.contact(), firm.contact()
    for alone in (first, without):
        assert "same e-mail address" not in owner_client.get(f"/contacts/{alone.pk}/").text

    typed = {"name": "Second", "email": "Ina@client.example"}
    page = owner_client.post("/contacts/new/", typed, follow=True).text
    assert "same e-mail address" in page and f'<a href="/contacts/{first.pk}/">First</a>' in page
    page = Form(owner_client, url(Contact, "add")).submit(**typed).text
    assert "The contact “First” has the e-mail address Ina@client.example too." in page
    assert firm.all(Contact).filter(name="Second").count() == 2


def test_a_stage_with_the_name_of_another_in_its_pipeline(firm, owner_client):
    def add(pipeline):
        return Form(owner_client, url(Stage, "add")).submit(name="offer", pipeline=pipeline).text

    assert "More than one" not in add(pipelines.create(firm.actor, name="Service").pk)
    assert "More than one" not in owner_client.get("/deals/").text
    assert "More than one stage of this pipeline is called “offer”" in add(firm.lead.pipeline_id)
    assert (
        "More than one stage of this pipeline is called “Offer”" in owner_client.get("/deals/").text
    )


def test_a_pipeline_with_the_name_of_another(firm, owner_client):
    page = Form(owner_client, url(Pipeline, "add")).submit(name="Sales").text
    assert "More than one pipeline is called “Sales”" in page
