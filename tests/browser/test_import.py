from datetime import date

from playwright.sync_api import expect

from firmspace.crm.models import Contact, Deal

FILE = b"Deal Name,Step,Amount,Close Date\nRoof,Offer,5,03/04/2027\nGate,Survey,lots,\n"


def test_a_file_is_uploaded_settled_mapped_and_imported(firm, page, log_in):
    log_in(firm.owner)
    page.goto("/import/")
    file = {"name": "deals.csv", "mimeType": "text/csv", "buffer": FILE}
    page.get_by_label("CSV or Excel file").set_input_files(file)
    page.get_by_role("button", name="Upload and check").click()
    expect(page.get_by_text("may begin with the day")).to_be_visible()

    page.get_by_label("Dates").select_option("day-first")
    page.get_by_label("Step").select_option("stage")
    page.get_by_role("button", name="Check again").click()
    page.get_by_role("button", name="Import", exact=True).click()

    expect(page.get_by_text("The deals are imported")).to_be_visible()
    deal = firm.all(Deal).get()
    assert (deal.stage, deal.close_date) == (firm.offer, date(2027, 4, 3))


def test_a_question_about_consent_is_answered_and_the_preview_shows_the_change(firm, page, log_in):
    firm.contact("Bo", email="bo@example.org", phone="030 1")
    log_in(firm.owner)
    page.goto("/import/")
    content = b"Name,Email,Phone,Mailing\nAda,ada@example.org,,yes\nBo,bo@example.org,030 2,no\n"
    file = {"name": "contacts.csv", "mimeType": "text/csv", "buffer": content}
    page.get_by_label("CSV or Excel file").set_input_files(file)
    page.get_by_role("button", name="Upload and check").click()
    expect(page.get_by_role("alert")).to_contain_text("who may get e-mail")

    page.get_by_label("Mailing").select_option("email_consent")
    page.get_by_role("button", name="Check again").click()
    expect(page.get_by_role("list", name="Records that change")).to_contain_text("030 1 → 030 2")
    expect(page.get_by_role("list", name="New records")).to_contain_text("ada@example.org")
    page.get_by_role("button", name="Import", exact=True).click()

    expect(page.get_by_text("The contacts are imported")).to_be_visible()
    assert [each.name for each in firm.all(Contact).filter(email_opt_out=True)] == ["Bo"]
