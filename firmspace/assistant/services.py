from django.db import transaction

from firmspace.assistant.models import Provider
from firmspace.core.actor import Actor
from firmspace.core.locks import lock_companies
from firmspace.outbound import health
from firmspace.outbound.connections import Connections
from firmspace.outbound.models import Dependency


class Providers(Connections[Provider]):
    model = Provider
    call_settings = ()

    def passed(self, connection: Provider) -> None:
        """The test asks the model nothing, so it cannot show that a key or an account is mended."""
        if connection.dependency.condition != Dependency.Condition.WORKING:
            health.start_afresh(connection.dependency_id, proven=False)

    @transaction.atomic
    def ensure(self, actor: Actor) -> None:
        """Give the company its own breaker for the provider, which may be set up only later."""
        lock_companies([actor.company.pk])
        if not Provider.objects.of(actor.company).exists():
            with actor.company.locale():
                self.create(actor)


providers = Providers()
