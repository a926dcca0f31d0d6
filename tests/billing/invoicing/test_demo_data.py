from django.utils import timezone

from firmspace.billing.outgoing.downloads import xml_of
from firmspace.demo.sample import SampleFirm
from tests.billing.invoicing.standard import violations


def test_the_demos_invoices_are_german_e_invoices(transactional_db):
    firm = SampleFirm(timezone.now())
    invoice = firm.hand_over("invoice", firm.offer("Roof", 1000, "Farm", firm.owner))
    assert (invoice.letterhead["country"], violations(xml_of(invoice).content)) == ("DE", [])
