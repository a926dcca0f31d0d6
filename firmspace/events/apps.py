from django.apps import AppConfig
from django.db.backends.signals import connection_created


class EventsConfig(AppConfig):
    name = "firmspace.events"

    def ready(self) -> None:
        from firmspace.companies.configuration import configured
        from firmspace.core.turns import join_line
        from firmspace.events.records import record_settings

        configured.connect(record_settings)
        connection_created.connect(join_line)
