"""The workflow editor."""

from . import page
