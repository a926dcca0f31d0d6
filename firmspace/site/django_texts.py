"""Texts of Django's whose German we replace. Naming them puts them in our catalogue, which wins."""

from django.utils.translation import gettext_noop

gettext_noop("History")
gettext_noop("Start typing to filter…")
gettext_noop("Enter the same password as before, for verification.")
gettext_noop("Save and add another")
gettext_noop("Save and continue editing")
