"""The parts of a rule as forms. The rule form has them all, and a workflow's cards some each."""

from .action import ActionForm
from .base import ConditionsForm
from .delay import DelayForm
from .trigger import TriggerForm

__all__ = ["ActionForm", "ConditionsForm", "DelayForm", "TriggerForm"]
