"""Receivers that misbehave now and then, and know what they have acted on and confirmed."""

import random
import threading
from collections import Counter
from contextlib import contextmanager

from tests.chaos.inside import CALL_SECONDS
from tests.servers.receiver import Receiver
from tests.servers.scripted import DROP, Hang
from tests.servers.smtp import MailServer

HANG = "hang"  # take everything, and stay silent until the caller has given up
UNRULY_SHARE = 0.03  # of all calls


class Unruly:
    """`troubles` are the steps with which it misbehaves, and `busy` the one that says "later"."""

    def __init__(self, authority, seed):
        super().__init__(authority)
        self.random = random.Random(seed)
        self.done = Counter()  # by step
        self.held = None
        self._holding = threading.Lock()

    def next_step(self):
        with self._holding:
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
            with self._holding:
                self.held = None
            for hold in held:
                hold.release()


class Mailer(Unruly, MailServer):
    troubles, busy = (HANG, DROP, 451, 554), 421  # a 451 is about one mail only

    def effects(self):
        return Counter(mail.text for mail in self.received)

    def confirmed(self):
        return {mail.text for mail in self.received if mail.confirmed}


class Plain(Unruly, Receiver):
    """Acts on every call that it does not turn away, even if it then answers 500."""

    troubles, busy = (HANG, DROP, 500, 503), 503

    def taken(self):
        calls = [call for call in self.received if call.status in (None, 200, 500)]
        return [(call.id, call.json["data"]["message"]) for call in calls]

    def effects(self):
        return Counter(text for _id, text in self.taken())

    def confirmed(self):
        return {call.json["data"]["message"] for call in self.received if call.status == 200}


class Deduplicating(Plain):
    """Drops a call whose `webhook-id` it has seen before."""

    def effects(self):
        return Counter(dict(self.taken()).values())

    def copies_dropped(self):
        return len(self.taken()) - self.effects().total()
