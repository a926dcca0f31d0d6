"""Microsoft's OAuth server, with tokens that last seconds, and the mailboxes that depend on it."""

import random
from collections import defaultdict, deque
from urllib.parse import parse_qsl, urlsplit

from django.conf import settings

from firmspace.mail.models import Mailbox
from firmspace.mail.oauth import client
from firmspace.mail.oauth.issuers import issuers
from firmspace.mail.services import mailboxes
from tests.chaos.receivers import UNRULY_SHARE
from tests.servers.oauth import CLIENT_ID, CLIENT_SECRET, OAuthServer
from tests.servers.scripted import DROP

# Microsoft keeps honouring a refresh token that it has replaced, until that is 90 days old. Here,
# it lasts for so many more refreshes: a mailbox that stored no new one would be signed out.
REFRESHES_OUTLASTED = 10


class UnrulyProvider(OAuthServer):
    lifetime = 4

    def __init__(self, seed, authority):
        super().__init__(authority, "microsoft", client.return_url())
        self.random, self.is_calm = random.Random(seed), True
        self.replaced = defaultdict(deque)  # by login, oldest first
        self.rotations = self.replaced_ones_used = 0
        registration = {
            "MICROSOFT_CLIENT_ID": CLIENT_ID,
            "MICROSOFT_CLIENT_SECRET": CLIENT_SECRET,
            "MICROSOFT_AUTHORITY": f"{self.origin}/tenant",
        }
        self.environment = {f"FIRMSPACE_{name}": value for name, value in registration.items()}
        for name, value in registration.items():
            setattr(settings, name, value)

    def next_step(self):
        misbehaves = not self.is_calm and self.random.random() < UNRULY_SHARE
        return self.random.choice([DROP, 503]) if misbehaves else None

    def _replace(self, refresh_token):
        replaced = self.replaced[self._refresh_tokens[refresh_token].login]
        self.rotations += 1
        self.replaced_ones_used += refresh_token in replaced
        replaced.append(refresh_token)
        if len(replaced) > REFRESHES_OUTLASTED:
            self._refresh_tokens.pop(replaced.popleft(), None)

    def sign_in(self, firm, mail_server):
        issuer, verifier = issuers()["microsoft"], "sample-verifier-" * 3
        address = f"sales@{firm.company.slug}.example"
        back = self.consent(client.authorization_url(issuer, False, "state", verifier, ""), address)
        code = dict(parse_qsl(urlsplit(back).query))["code"]
        server = {"smtp_host": "127.0.0.1", "smtp_port": mail_server.port}
        mailbox = mailboxes.create(firm.actor, auth=issuer.key, address=address, **server)
        mailboxes.grant(firm.actor, mailbox, client.redeem(issuer, code, verifier, False))


def signed_out():
    return [mailbox for mailbox in Mailbox.across_companies.all() if mailbox.needs_sign_in]
