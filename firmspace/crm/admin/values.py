from django.contrib import admin
from django.utils.translation import gettext_lazy as _

from firmspace.companies.models import Constant, Variable
from firmspace.core.text import one_line
from firmspace.crm.services import constants, variables
from firmspace.web.admin import RecordsAdmin, site


class NamedValueAdmin(RecordsAdmin):
    fields = ["name", "value"]
    search_fields = ["name", "value"]
    list_display = ["name", "beginning", "placeholder"]

    @admin.display(description=_("value"))
    def beginning(self, record: Constant | Variable) -> str:
        return one_line(record.value, 100)

    @admin.display(description=_("in a message"))
    def placeholder(self, record: Constant | Variable) -> str:
        return f"{{{{ {self.opts.model_name}s.{record.name} }}}}"


@admin.register(Constant, site=site)
class ConstantAdmin(NamedValueAdmin):
    service = constants


@admin.register(Variable, site=site)
class VariableAdmin(NamedValueAdmin):
    service = variables
