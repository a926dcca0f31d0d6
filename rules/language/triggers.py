"""A migration names this path. The triggers themselves are in `rules.triggers`."""


def validate_trigger(name: str) -> None:
    from rules.triggers import trigger_named  # they import the model that uses this

    trigger_named(name)
