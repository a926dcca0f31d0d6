"""The manual of 0.1.0 names this path."""

from firmspace.web.paging import *  # noqa: F403
