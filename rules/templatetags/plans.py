"""Showing what an action would do."""

from django import template

register = template.Library()


@register.filter
def adds_to(text: str, plan: str) -> bool:
    """Whether the plan, which is one line, fails to show the whole text.

    A plan has plain spaces only, and a German amount has a no-break one before its currency.
    """
    return text.replace("\N{NO-BREAK SPACE}", " ") not in plan
