"""What scripts, links and rules rely on outside the API's description.

Each name has the options that it `takes`, and those of them that it `needs`.
"""

import re
from pathlib import Path

from django.apps import apps
from django.core.management import get_commands, load_command_class

from firmspace.companies.tokens import SCOPES
from rules.actions import ACTIONS
from rules.language.comparing import OPERATORS
from rules.language.fields import QUESTIONS
from rules.triggers import TRIGGER_PARAMS, TRIGGERS
from rules.triggers.placeholders import placeholders_for
from tests.compatibility.release import ROOT
from tests.site.sealed.routes import all_routes


def today():
    settings = (ROOT / "firmspace/settings.py").read_text()
    pages = [route for route in all_routes() if not route.is_api]
    return {
        **{f"command {name}": _command(name) for name in _our_commands()},
        **{f"action {name}": _form(action.params) for name, action in ACTIONS.items()},
        **{f"trigger {name}": _form(TRIGGER_PARAMS.get(name)) for name in TRIGGERS},
        "the rule language": _entry([*OPERATORS, *QUESTIONS, *_placeholders()]),
        "the environment": _entry(re.findall(r'\benv\.\w+\(\s*"(\w+)"', settings)),
        "a token": _entry(SCOPES),
        # Nobody outside sees what a route's parameters are called.
        "the site": _entry("/" + re.sub(r"\(\?P<.*?\)|<.*?>", "*", p.pattern) for p in pages),
    }


def breaks(then, now):
    for name, old in then.items():
        if not (new := now.get(name)):
            yield f"{name} is gone"
            continue
        yield from (f"{name} lost {one}" for one in old["takes"] if one not in new["takes"])
        yield from (f"{name} now needs {one}" for one in new["needs"] if one not in old["needs"])


def our_apps():
    packages = [ROOT / name for name in ("firmspace", "journal", "rules")]
    return {
        app.label
        for app in apps.get_app_configs()
        if any(map(Path(app.path).is_relative_to, packages))
    }


def _entry(takes, needs=()):
    return {"takes": sorted(set(takes)), "needs": sorted(needs)}


def _our_commands():
    return sorted(name for name, app in get_commands().items() if app == "firmspace.site")


def _command(name):
    """What it inherits from Django or django-rq is theirs to keep."""
    command = load_command_class("firmspace.site", name)
    parser = command.create_parser("firmspace", name)
    inherited = next(c for c in type(command).mro() if not c.__module__.startswith("firmspace."))
    theirs = inherited().create_parser("", "")._option_string_actions.keys()
    takes, needs = [], []
    for action in parser._actions:
        flags = action.option_strings or [action.dest.upper()]
        if theirs.isdisjoint(flags):
            takes += [*flags, *(f"{flags[0]}={choice}" for choice in action.choices or ())]
            needs += flags[:1] if action.required and action.nargs != "*" else []
    return _entry(takes, needs)


def _form(form):
    fields = form.base_fields if form else {}
    return _entry(fields, [name for name, field in fields.items() if field.required])


def _placeholders():
    return [one.path for trigger in TRIGGERS for one in placeholders_for(trigger)]
