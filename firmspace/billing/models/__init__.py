from firmspace.billing.models.document import (
    BILLS,
    WRITTEN_KINDS,
    Document,
    DocumentStatus,
    Kind,
    Payment,
)
from firmspace.billing.models.product import MAX_PRODUCTS, Product
from firmspace.billing.models.recurring import RecurringInvoice
from firmspace.billing.models.settings import BillingDetails, NumberRange, ReminderText
from firmspace.billing.models.tax import TAX_FIELDS, TaxReason

from .document import DAY_FIELDS, ISSUED_INVOICE
