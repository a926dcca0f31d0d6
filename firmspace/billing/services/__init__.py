from firmspace.billing.services.document import documents
from firmspace.billing.services.payment import payments
from firmspace.billing.services.recurring import recurring_invoices
from firmspace.billing.services.settings import (
    billing_details,
    number_ranges,
    reminder_texts,
    set_up_billing,
)
