"""The manual of 0.1.0 names this path."""

from firmspace.web.spreadsheets import *  # noqa: F403
