"""The inside of a child process. See `tests.crash.children` for the test's side."""

import pkgutil
import traceback
from unittest import mock

import django
import time_machine

_parent = None


def pause():
    """Stand still until the test resumes or kills this process."""
    _parent.send(("paused", None))
    _parent.recv()


def _pause_around(target, *, before):
    """Pause at the first call of `target`, which is named as for `mock.patch`."""
    original = pkgutil.resolve_name(target)

    def pausing(*args, **kwargs):
        patch.stop()
        if before:
            pause()
        result = original(*args, **kwargs)
        if not before:
            pause()
        return result

    patch = mock.patch(target, pausing)
    patch.start()


def main(parent):
    global _parent
    _parent = parent
    try:
        django.setup()
        function, args, now, pause_before, pause_after = _parent.recv()
        if now:
            time_machine.travel(now, tick=False).start()
        if pause_before:
            _pause_around(pause_before, before=True)
        if pause_after:
            _pause_around(pause_after, before=False)
        _parent.send(("returned", function(*args)))
    except BaseException:
        _parent.send(("raised", traceback.format_exc()))
