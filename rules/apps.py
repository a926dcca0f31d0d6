import gc

from django.apps import AppConfig
from django.db.models.signals import post_save, pre_delete
from django.utils.translation import gettext_lazy as _


def collect_garbage_less_often() -> None:
    """Batches hold thousands of rows, which by default are searched for cycles over and over."""
    gc.set_threshold(50_000)


class RulesConfig(AppConfig):
    name = "rules"
    verbose_name = _("Automation")

    def ready(self) -> None:
        from firmspace.companies.configuration import configured
        from firmspace.core.id_lists import write_id_lists_in_place
        from firmspace.events.publishing import subscribers, watchers
        from firmspace.mail.requesting import couriers
        from rules.engine.enqueue import carry_rule, changes, recounting, timer_upkeep
        from rules.engine.enqueue.mail_rule import MailJobs
        from rules.engine.enqueue.match import hear
        from rules.engine.executors.fresh_look import follow_disconnection
        from rules.engine.results.endings import listeners
        from rules.workflows.advancing import hear_endings

        collect_garbage_less_often()
        write_id_lists_in_place()
        subscribers.extend([hear, changes.publish_changes, carry_rule.hear_writes])
        listeners.extend([carry_rule.hear_endings, hear_endings])
        watchers.update(changes.is_watched())
        post_save.connect(timer_upkeep.follow_time_zone, "companies.Company")
        pre_delete.connect(follow_disconnection, "connectors.CrmConnection")
        configured.connect(recounting.follow_calendar)
        couriers.append(MailJobs())
