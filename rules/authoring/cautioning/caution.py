from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Caution:
    code: str
    message: str
    other_rule_id: int | None = None
    # The way out, if it is a sequence: after the first of these rules, a step like the second.
    sequence: tuple[int, int] | None = None
    quiet_rule_id: int | None = None  # the way out, if that rule should announce its writes
    step: str = ""  # its key, if this is about a step of the workflow
