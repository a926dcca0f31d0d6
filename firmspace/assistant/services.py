from django.db import transaction

from firmspace.assistant.models import Provider
from firmspace.core.actor import Actor
from firmspace.core.locks import lock_companies
from firmspace.outbound.connections import Connections


class Providers(Connections[Provider]):
    model = Provider
    call_settings = ()

    @transaction.atomic
    def ensure(self, actor: Actor) -> None:
        """Give the company its own breaker for the provider, which may be set up only later."""
        lock_companies([actor.company.pk])
        if not Provider.objects.of(actor.company).exists():
            with actor.company.locale():
                self.create(actor)


providers = Providers()
