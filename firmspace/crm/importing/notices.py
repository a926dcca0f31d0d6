"""What a person should know about a row that was not rejected."""

from django.db.models import TextChoices
from django.utils.translation import gettext_lazy as _


class Notice(TextChoices):
    KEPT = (
        "kept",
        _("What was changed here stays, because the file only repeats an earlier value."),
    )
    NAMESAKE = (
        "namesake",
        _("A contact of that name exists, but may be someone else, so the row makes another."),
    )
    FURTHER_CUSTOMERS = (
        "further_customers",
        _("A deal has one customer. The others that the row names are left out."),
    )
    CUSTOMER_DETAILS = (
        "customer_details",
        _("Some details of the customer are left out. A file of contacts can change them."),
    )
    UNREAD_CREATION = (
        "unread_creation",
        _(
            "The date of creation is left out: it is no date, lies in the future, or may begin "
            "with the day or with the month."
        ),
    )
    LATE_CREATION = (
        "late_creation",
        _("The date of creation is left out, because the record exists already."),
    )
    ROUNDED = "rounded", _("The amount is rounded, because the currency has no decimals.")
