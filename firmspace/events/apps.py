from django.apps import AppConfig


class EventsConfig(AppConfig):
    name = "firmspace.events"

    def ready(self) -> None:
        from firmspace.companies.configuration import configured
        from firmspace.events.records import record_settings

        configured.connect(record_settings)
