import gc

from django.apps import AppConfig
from django.db.models.signals import post_save
from django.utils.translation import gettext_lazy as _


class RulesConfig(AppConfig):
    name = "rules"
    verbose_name = _("Automation")

    def ready(self) -> None:
        from firmspace.events.publishing import subscribers
        from firmspace.mail.requesting import couriers
        from rules.engine.enqueue import timer_upkeep
        from rules.engine.enqueue.mail_rule import MailJobs
        from rules.engine.enqueue.match import hear

        # A batch holds thousands of rows, and frees them by itself. At Python's threshold of 700
        # objects, the collector would search them for cycles again and again.
        gc.set_threshold(50_000)
        subscribers.append(hear)
        post_save.connect(timer_upkeep.follow_time_zone, "companies.Company")
        couriers.append(MailJobs())
