"""The workflow of the chaos run, and the way that each of its runs must have taken."""

from dataclasses import dataclass

# By step with an effect, the kind of job that it is like.
KINDS = {
    "replied": "task",
    "silent": "note",
    "mail": "e-mail",
    "rescue": "task",
    "hook": "de-duplicated webhook",  # but a request to a web service
    "last": "task",
}


def text_of(key, deal):
    return f"{key} of {deal}"


def steps(actions):
    """`actions` has the action and parameters of each kind of job."""

    def step(key, **parts):
        action, params = actions[KINDS[key]]
        message = text_of(key, "{{ deal.title }}")
        if action == "webhook":
            params = params | {"method": "POST", "body": {"data": {"message": message}}}
            action, message = "http_request", ""
        return {"key": key, "action": action, "params": params, "message": message, **parts}

    either = {"then": [step("replied")], "else": [step("silent")]}
    has_title = [{"field": "deal.title", "op": "not_empty"}]
    return [
        {"key": "wait", "wait_for": {"trigger": "message.received"}, "timeout": "1h", **either},
        {"key": "if", "if": has_title, "then": [step("mail", on_failure=[step("rescue")])]},
        step("hook", delay="1h"),
        step("last"),
    ]


@dataclass(frozen=True)
class Way:
    """Of one deal that should have a run, or has one. Only the last two are the product's word."""

    deal: str
    wanted: bool  # the deal has stayed in its stage
    reply: str | None  # "early" comes with the deal, and "late" races with the timeout
    status: str | None  # None if there is no run
    jobs: dict  # by step key and in order, each job's status

    def expected(self):
        """The keys of its steps, and the run's status, given how its calls have ended."""
        if not self.wanted:
            return [], None
        has_heard = self.reply == "early" or (self.reply == "late" and "replied" in self.jobs)
        keys = ["wait", "replied" if has_heard else "silent", "if", "mail"]
        if self.jobs.get("mail") == "failed":
            return [*keys, "rescue"], "failed"
        if self.jobs.get("mail") == "unknown":
            return keys, "blocked"
        if self.jobs.get("hook") in ("failed", "unknown"):
            return [*keys, "hook"], "blocked"
        return [*keys, "hook", "last"], "finished"

    @property
    def is_astray(self):
        return (list(self.jobs), self.status) != self.expected()
