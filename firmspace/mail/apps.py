from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _


class MailConfig(AppConfig):
    name = "firmspace.mail"
    verbose_name = _("E-mail")
