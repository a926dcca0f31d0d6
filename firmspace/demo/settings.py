"""The product's settings, cut off from any real installation."""

from firmspace.isolation import use_temporary_data

use_temporary_data("firmspace-demo-")

from firmspace.settings import *  # noqa: E402, F403
from firmspace.settings import TEMPLATES  # noqa: E402

DEMO = True
ROOT_URLCONF = "firmspace.demo.urls"
TEMPLATES[0]["OPTIONS"]["context_processors"].append("firmspace.demo.views.bar")  # type: ignore[index]

# Cookies ignore ports: under the usual names these would replace a real installation's.
SESSION_COOKIE_NAME = "demo_session"
CSRF_COOKIE_NAME = "demo_csrf"
SESSION_COOKIE_AGE = 20 * 365 * 24 * 3600  # skipping ahead must not log anyone out
