"""The product, imported once for many forks. Only the installed apps cannot differ among them."""

import os
from importlib import import_module, reload

import django
from django.conf import settings
from django.db import connections
from django.urls import get_resolver
from django.utils.functional import empty

os.environ["DJANGO_SETTINGS_MODULE"] = "firmspace.settings"
django.setup()
get_resolver().check()


def read_settings_again():
    apps = settings.INSTALLED_APPS
    reload(import_module("firmspace.settings"))
    settings._wrapped = empty
    reload(import_module("axes.conf"))  # it writes its defaults into the settings
    assert apps == settings.INSTALLED_APPS, "this environment needs a fork without the product"
    del connections["default"]
    connections.settings = connections.configure_settings(settings.DATABASES)
