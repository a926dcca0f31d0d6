"""The models whose tables and migrations belong to this app."""

from firmspace.monitoring.models import Alert, Heartbeat
from firmspace.privacy.models import Erasure
from firmspace.runtime.models import DailyRun

__all__ = ["Alert", "DailyRun", "Erasure", "Heartbeat"]
