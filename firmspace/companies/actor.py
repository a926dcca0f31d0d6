"""The manual of 0.1.0 names this path."""

from firmspace.core.actor import *  # noqa: F403
