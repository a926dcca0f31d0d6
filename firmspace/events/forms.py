"""The manual of 0.1.0 names this path."""

from firmspace.web.forms import *  # noqa: F403
