"""The `firmspace` command, which `manage.py` is too."""

import os
import sys
from textwrap import fill

from django.apps import apps
from django.core.exceptions import ImproperlyConfigured
from django.core.management import ManagementUtility, get_commands


class Commands(ManagementUtility):
    def main_help_text(self, commands_only: bool = False) -> str:
        if commands_only or self.settings_exception:
            return super().main_help_text(commands_only)
        commands = dict(sorted(get_commands().items()))
        ours = [name for name, app in commands.items() if app == "firmspace.site"]
        others = ", ".join(name for name in commands if name not in ours)
        return "\n".join(
            [
                "Usage: firmspace COMMAND [--help]\n",
                *(f"  {name:<15}{self.fetch_command(name).help}" for name in ours),
                "\nFrom Django and its apps:\n",
                fill(others, initial_indent="  ", subsequent_indent="  "),
            ]
        )


def main() -> None:
    if sys.argv[1:2] == ["demo"]:
        # Decided here, because merely loading the usual settings opens the real data folder.
        os.environ["DJANGO_SETTINGS_MODULE"] = "firmspace.demo.settings"
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "firmspace.settings")
    try:
        Commands(["firmspace", *sys.argv[1:]]).execute()
    except (ImproperlyConfigured, OSError, ValueError) as error:
        if apps.ready:
            raise
        sys.exit(f"Firmspace cannot start: {' '.join(str(error).split())}")


if __name__ == "__main__":
    main()
