from typing import Any

from django import template
from django.db.models.options import Options
from django.urls import reverse

from firmspace.web.admin import site

register = template.Library()


@register.simple_tag
def list_of(opts: Options) -> dict[str, str]:
    """The admin's list that shows a model's rows. A proxy's are among those of its table."""
    model: Any = opts.concrete_model
    model_admin: Any = site.get_model_admin(model)
    url = reverse(f"admin:{model._meta.app_label}_{model._meta.model_name}_changelist")
    return {"title": model_admin.get_list_title(), "url": url}
