from itertools import chain
from typing import Any

from django.contrib.admin import AdminSite
from django.core.exceptions import BadRequest
from django.http import HttpRequest
from django.urls import URLPattern, URLResolver, path
from django.utils.translation import gettext_lazy as _
from django.views.generic import RedirectView

from firmspace.companies.models import Role
from firmspace.core.text import is_storable
from firmspace.web.access import holds, requires

# Logging in is the product's business, and `view_on_site` would look up any company's rows.
_LEFT_OUT = {"login", "logout", "password_change", "password_change_done", "view_on_site"}
_FIRST_APPS = ["rules", "crm"]


class CompanySite(AdminSite):
    """Open to the admins and owners of the company that the request works in."""

    site_header = site_title = "Firmspace"
    index_title = _("Administration")

    def has_permission(self, request: HttpRequest) -> bool:
        return holds(request, Role.ADMIN)

    def admin_view(self, view: Any, cacheable: bool = False) -> Any:
        stock = super().admin_view(view, cacheable)

        def checked(request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
            texts = chain(request.GET, *dict(request.GET.lists()).values())
            if not all(map(is_storable, texts)):
                raise BadRequest("The address contains a character such as NUL.")
            return stock(request, *args, **kwargs)

        return requires(Role.ADMIN)(checked)

    def get_urls(self) -> list[URLPattern | URLResolver]:
        stock = [url for url in super().get_urls() if getattr(url, "name", "") not in _LEFT_OUT]
        login = RedirectView.as_view(url="/login/", query_string=True)
        return [path("login/", login, name="login"), *stock]

    def get_app_list(self, request: HttpRequest, app_label: str | None = None) -> list[Any]:
        rank = {label: place for place, label in enumerate(_FIRST_APPS)}
        apps = super().get_app_list(request, app_label)
        for entry in chain.from_iterable(app["models"] for app in apps):
            model_admin: Any = self.get_model_admin(entry["model"])
            entry["name"] = model_admin.get_list_title()
        return sorted(apps, key=lambda app: rank.get(app["app_label"], len(rank)))


site = CompanySite()
