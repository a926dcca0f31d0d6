"""Documents through the API and the admin."""

from firmspace.billing.models import BillingDetails, RecurringInvoice, ReminderText
from tests.admin.pages import Form, errors, url
from tests.api.client import Api, refusal
from tests.billing import customer, issued, line, now


def test_an_invoices_life_in_the_api(firm, clock):
    api, lines = Api(firm), [{"text": "Work", "quantity": 2, "unit_price": "50", "tax_rate": 19}]
    invoice = api.create("documents", kind="invoice", contact_id=customer(firm).pk, lines=lines)
    path = f"documents/{invoice['id']}"
    assert (invoice["total"], invoice["due_date"]) == ("119.00", "2027-03-15")
    assert api.post(f"{path}/send").json()["status"] == "draft"
    assert api.post(f"{path}/mark-sent").json()["status"] == "sent"
    assert refusal(api.patch(path, {"lines": [line()]}))[0] == refusal(api.delete(path))[0] == 409
    assert refusal(api.post(f"{path}/payments", {"amount": "120"})) == (
        422,
        {"amount": "overpayment"},
    )
    assert api.post(f"{path}/payments", {"amount": "19"}).json()["balance"] == "100.00"
    assert api.get(f"{path}/pdf").content.startswith(b"%PDF")
    assert api.post(f"{path}/cancel").json()["balance"] == "0.00"


def test_registering_needs_a_number_that_is_free(firm):
    api, body = Api(firm), {"contact_id": customer(firm).pk, "lines": [line()], "number": "X-7"}
    assert api.create("documents/register", **body)["status"] == "sent"
    assert refusal(api.post("documents/register", body)) == (409, {"number": "taken"})
    assert refusal(api.post("documents/register", body | {"number": " "}))[0] == 422


def test_reminder_days_must_rise(firm):
    api = Api(firm)
    for bad in ([14, 7], [0], ["7"], [True], [7, 7], [10**30], [[1]]):
        assert refusal(api.patch("company", {"reminder_days": bad}))[0] == 422
    assert api.patch("company", {"reminder_days": [7, 14]}).json()["reminder_days"] == [7, 14]


def test_the_admin_sets_details_and_proofreads_reminders(firm, owner_client):
    form = Form(owner_client, url(BillingDetails.of(firm.company)))
    assert list(errors(form.submit(reminder_days="7, soon"))) == ["reminder_days"]
    form.submit(reminder_days="7, 14", tax_number="00/1")
    assert now(firm.company).reminder_days == [7, 14]
    assert BillingDetails.of(firm.company).tax_number == "00/1"
    text = Form(owner_client, url(firm.all(ReminderText).first()))
    assert errors(text.submit(body="{{ document.numbr }}")) == {"body": ["unknown_placeholder"]}
    assert errors(text.submit(level="2")) == {"level": ["taken"]}


def test_the_admin_adds_a_recurring_invoice_with_its_lines(firm, owner_client):
    typed = {f"lines-{name}": value for name, value in line("80").items()}
    typed |= {"contact": customer(firm).pk, "start_date": "2027-04-01", "every": "quarter"}
    form = Form(owner_client, url(RecurringInvoice, "add"))
    assert errors(form.submit(**typed | {"lines-quantity": "x"})) == {"lines": ["invalid_lines"]}
    form.submit(**typed)
    assert firm.all(RecurringInvoice).get().lines == [line("80")]


def test_a_payment_form_sent_twice_enters_one_payment(clock, firm, owner_client):
    invoice = issued(firm)
    path = invoice.get_absolute_url()
    sent = {"amount": "500", "paid_on": "2027-03-01", "balance": "1000.00"}
    assert 'name="balance" value="1000.00"' in owner_client.get(path).text
    assert owner_client.post(path, sent).status_code == 302
    again = owner_client.post(path, sent).text
    assert "The balance has changed." in again and 'name="balance" value="500.00"' in again
    assert now(invoice).balance == 500
    owner_client.post(path, sent | {"balance": "500.00"})
    assert now(invoice).status == "paid"


def test_a_document_is_found_by_its_customers_phone(firm, owner_client):
    issued(firm)
    wanted = issued(firm, contact=customer(firm, phone="089 1234567"))
    assert list(owner_client.get("/documents/", {"q": "0891234567"}).context["page"]) == [wanted]
