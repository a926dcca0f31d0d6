"""A document's table as people read it, on its page and in its PDF alike."""

from collections.abc import Iterator, Mapping
from decimal import Decimal
from typing import Any

from django.utils.translation import gettext as _

from firmspace.billing.describe import currency_of
from firmspace.billing.lines import LineForm, Lines, net_of, sums_of
from firmspace.billing.models.document import decimals_in
from firmspace.companies.models import Company
from firmspace.core.formats import money, number


class Figures:
    def __init__(
        self, lines: Lines, company: Company, letterhead: Mapping[str, Any] | None = None
    ) -> None:
        """Amounts stay in the currency of the `letterhead`, whatever the company's is now."""
        letterhead = letterhead or currency_of(company)
        self.company, self.currency = company, letterhead["currency"]
        decimals = decimals_in(letterhead)
        self.exact = sums_of(lines, decimals)
        self.headings = [*(str(f.label) for f in LineForm.base_fields.values()), _("Amount")]
        self.rows = [
            (
                line["text"],
                number(Decimal(line["quantity"]), company),
                self._money(Decimal(line["unit_price"])),
                number(Decimal(line["tax_rate"]), company),
                self._money(net_of(line, decimals)),
            )
            for line in lines
        ]

    def sums(self, paid: Decimal, *, cancelled: bool = False) -> Iterator[tuple[str, str, bool]]:
        """Each with its label, and whether it stands out."""
        if any(tax.rate for tax in self.exact.taxes):
            yield _("Net"), self._money(self.exact.net), False
            for tax in self.exact.taxes:
                values = {"rate": number(tax.rate, self.company), "base": self._money(tax.base)}
                yield _("%(rate)s%% tax on %(base)s") % values, self._money(tax.amount), False
        yield _("Total"), self._money(self.exact.total), True
        if paid:
            yield _("Paid"), self._money(paid), False
        if paid and not cancelled:
            yield _("Still open"), self._money(self.exact.total - paid), True

    def _money(self, amount: Decimal) -> str:
        return money(amount, self.company, exact=True, currency=self.currency)
