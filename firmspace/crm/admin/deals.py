from django.contrib import admin
from django.utils.translation import gettext_lazy as _

from firmspace.crm.admin.custom_fields import CustomFieldsAdmin, CustomFieldsForm
from firmspace.crm.models import Contact, Deal
from firmspace.crm.services import contacts, deals
from firmspace.web.admin import site


@admin.register(Deal, site=site)
class DealAdmin(CustomFieldsAdmin):
    service = deals
    form = CustomFieldsForm
    list_display = ["title", "stage", "contact", "owner", "amount", "close_date"]
    fields = ["title", "stage", "contact", "owner", "amount", "close_date", "external_id", "custom"]
    autocomplete_fields = ["contact"]
    list_filter = ["stage", "owner"]
    list_select_related = ["stage", "contact", "owner"]
    search_fields = ["title", "contact__name", "external_id"]
    ordering = ["-pk"]
    on_deleting = _(
        "A deal's tasks go with it, and so do its notes unless they are on a contact too."
    )


class ContactAdminForm(CustomFieldsForm):
    def adapt_fields(self) -> None:
        super().adapt_fields()
        self.fields["name"].required = False
        self.fields["name"].help_text = _("If empty, it is made of the first and last name.")


@admin.register(Contact, site=site)
class ContactAdmin(CustomFieldsAdmin):
    service = contacts
    form = ContactAdminForm
    fields = [
        *("name", "salutation", "first_name", "last_name", "organisation"),
        *("email", "email_opt_out", "phone", "address", "external_id", "custom"),
    ]
    list_display = ["name", "organisation", "email", "phone"]
    list_filter = ["email_opt_out"]
    search_fields = ["name", "organisation", "email", "external_id"]
    ordering = ["name"]
    on_deleting = _(
        "A contact's deals stay, without a customer. Notes that are on no deal are deleted."
    )
