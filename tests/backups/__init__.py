import json
from io import StringIO

from django.apps import apps
from django.core.management import call_command


def run(*arguments):
    """A command's `--json`."""
    call_command(*map(str, arguments), "--json", stdout=(output := StringIO()))
    return json.loads(output.getvalue())


def everything():
    models = [model for model in apps.get_models() if model._meta.managed]
    return {m._meta.label: list(m._base_manager.order_by("pk").values()) for m in models}
