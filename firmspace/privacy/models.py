from collections.abc import Sequence
from typing import Any

from django.db import models
from django.utils import timezone

from firmspace.core.scoping import CompanyOwned


class Erasure(CompanyOwned):
    """That a contact was erased, by whom and when. It says nothing about the person."""

    contact_id = models.BigIntegerField()
    user = models.ForeignKey("companies.User", models.PROTECT, null=True, related_name="+")
    at = models.DateTimeField(default=timezone.now)

    left: Sequence[Any] = ()  # the mentions in other records; told once, and never stored

    class Meta:
        app_label = "site"
