"""Receivers that misbehave now and then, and know what they have acted on and confirmed.

Of each call they keep only the text, which names its rule or step and its deal.
"""

import asyncio
import random
import threading
from collections import Counter, deque
from contextlib import contextmanager
from email import message_from_bytes

from firmspace.outbound.secrets import reveal
from firmspace.webhooks.services import endpoints
from tests.chaos.inside import CALL_SECONDS
from tests.servers.provider import TokenMailServer
from tests.servers.receiver import Receiver
from tests.servers.scripted import DROP, Hang
from tests.servers.smtp import MailServer

HANG = "hang"  # take everything, and stay silent until the caller has given up
UNRULY_SHARE = 0.03  # of all calls


class Unruly:
    """`troubles` are the steps with which it misbehaves, and `busy` the one that says "later"."""

    def __init__(self, seed, *arguments):
        super().__init__(*arguments)
        self.random = random.Random(seed)
        self.received = self.logins = deque(maxlen=0)
        self.done = Counter()  # by step
        self.calls, self.effects, self.confirmed = Counter(), Counter(), set()  # by text
        self.held = None
        self.lock = threading.RLock()

    def take(self, text, call_id=None):
        """Books a call, and returns the step that answers it."""
        with self.lock:
            step = self.next_step()
            self.calls[text] += 1
            if step not in self.refusals:
                self.act(text, call_id)
        return step

    def act(self, text, call_id):
        self.effects[text] += 1

    def next_step(self):
        if self.held is not None:
            self.held.append(hold := Hang())
            return hold
        step = super().next_step()
        if step is None and self.random.random() < UNRULY_SHARE:
            step = self.random.choice(self.troubles)
        self.done[step] += 1
        if step == HANG:
            step = Hang(then=DROP)
            timer = threading.Timer(CALL_SECONDS + 1, step.release)
            timer.daemon = True
            timer.start()
        return step

    @contextmanager
    def holding(self):
        """Take calls, and confirm them only on leaving the block. Yields the growing list."""
        self.held = held = []
        try:
            yield held
        finally:
            with self.lock:
                self.held = None
            for hold in held:
                hold.release()


class Mailer(Unruly, MailServer):
    troubles, busy = (HANG, DROP, 451, 554), 421  # a 451 is about one mail only
    refusals = (421, 451, 554)

    async def handle_DATA(self, server, session, envelope):
        parts = message_from_bytes(envelope.content).walk()
        plain = next(part for part in parts if part.get_content_type() == "text/plain")
        step = self.take(text := plain.get_payload(decode=True).decode().strip())
        if isinstance(step, Hang):
            while not step.released.is_set():  # more may hang than the loop has threads
                await asyncio.sleep(0.02)
            step = step.then
        if step == DROP:
            server.transport.abort()
        if step is None:
            self.confirmed.add(text)
        return f"{step or 250} Sample answer"

    def _session(self):
        del self._sessions[:-200]  # long over, and each holds its buffers for TLS
        return super()._session()


class TokenMailer(Mailer, TokenMailServer):
    """Lets in only those who have a valid token."""


class Plain(Unruly, Receiver):
    """Acts on every call that it does not turn away, even if it then answers 500."""

    troubles, busy = (HANG, DROP, 500, 503), 503
    refusals = (503,)
    deduplicates = False

    def endpoint_for(self, firm):
        """Its path says which secret must have signed a call."""
        url = f"{self.url}/{len(self.secrets)}"
        endpoint = endpoints.create(firm.actor, url=url, deduplicates=self.deduplicates)
        self.secrets.append(reveal(endpoint.secret))
        return endpoint

    def step_for(self, call):
        if not call.signed_with(self.secrets[int(call.path.rpartition("/")[2])]):
            return 401
        step = self.take(text := call.json["data"]["message"], call.id)
        if isinstance(step, Hang):
            step = self.sit_out(step)
        if step is None:
            self.confirmed.add(text)
        return step


class Deduplicating(Plain):
    """Drops a call whose `webhook-id` it has seen before."""

    deduplicates = True

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.ids, self.copies_dropped = set(), 0

    def act(self, text, call_id):
        if call_id in self.ids:
            self.copies_dropped += 1
        else:
            self.ids.add(call_id)
            super().act(text, call_id)
