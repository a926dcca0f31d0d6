from django.db import models
from django.utils.translation import gettext_lazy as _

from firmspace.billing.models.document import PLAUSIBLE_DAY
from firmspace.billing.recurrence import Every
from firmspace.core.scoping import CompanyOwned


class RecurringInvoice(CompanyOwned):
    """The template of one invoice for each period."""

    contact = models.ForeignKey(
        "crm.Contact", models.SET_NULL, null=True, related_name="+", verbose_name=_("customer")
    )
    deal = models.ForeignKey(
        "crm.Deal", models.SET_NULL, null=True, blank=True, related_name="+", verbose_name=_("deal")
    )
    customer_name = models.CharField(_("customer"), max_length=300, blank=True, editable=False)
    lines = models.JSONField(_("lines"), default=list)
    note = models.TextField(_("closing text"), max_length=20_000, blank=True)
    start_date = models.DateField(
        _("first invoice on"),
        validators=PLAUSIBLE_DAY,
        help_text=_("If this day has passed, every period since then is billed."),
    )
    every = models.CharField(_("every"), max_length=10, choices=Every)
    end_date = models.DateField(
        _("no invoices after"), null=True, blank=True, validators=PLAUSIBLE_DAY
    )
    send = models.BooleanField(
        _("send by e-mail at once"),
        default=False,
        help_text=_("Otherwise each invoice waits as a draft."),
    )
    active = models.BooleanField(
        _("active"), default=True, help_text=_("Periods that begin while it is off are not billed.")
    )
    # No period that begins on or before this day is billed any more.
    billed_until = models.DateField(null=True, editable=False)
    next_date = models.DateField(_("next invoice"), null=True, editable=False)

    class Meta:
        verbose_name = _("recurring invoice")
        verbose_name_plural = _("recurring invoices")
        indexes = [models.Index(fields=["company", "next_date"], name="recurring_invoices_due")]

    def __str__(self) -> str:
        return _("Recurring invoice for %(name)s") % {"name": self.customer_name}
