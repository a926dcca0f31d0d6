"""A document's table as people read it, on its page and in its PDF alike."""

from collections.abc import Iterator
from decimal import Decimal

from django.utils.translation import gettext as _

from firmspace.billing.lines import LineForm, Lines, net_of, sums_of
from firmspace.companies.models import Company
from firmspace.core.formats import money, number


class Figures:
    def __init__(self, lines: Lines, company: Company) -> None:
        self.company, self.exact = company, sums_of(lines)
        self.headings = [*(str(f.label) for f in LineForm.base_fields.values()), _("Amount")]
        self.rows = [
            (
                line["text"],
                number(Decimal(line["quantity"]), company),
                money(Decimal(line["unit_price"]), company, exact=True),
                number(Decimal(line["tax_rate"]), company),
                self._money(net_of(line)),
            )
            for line in lines
        ]

    def sums(self, paid: Decimal) -> Iterator[tuple[str, str, bool]]:
        """Each with its label, and whether it stands out."""
        if any(tax.rate for tax in self.exact.taxes):
            yield _("Net"), self._money(self.exact.net), False
            for tax in self.exact.taxes:
                values = {"rate": number(tax.rate, self.company), "base": self._money(tax.base)}
                yield _("%(rate)s%% tax on %(base)s") % values, self._money(tax.amount), False
        yield _("Total"), self._money(self.exact.total), True
        if paid:
            yield _("Paid"), self._money(paid), False
            yield _("Still open"), self._money(self.exact.total - paid), True

    def _money(self, amount: Decimal) -> str:
        return money(amount, self.company, exact=True)
