"""What the dashboard's pages share."""

from collections.abc import Callable
from typing import Any

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.urls import URLPattern, path
from django.views.decorators.http import require_POST

from buddybird.common.admin import ReadOnlyAdmin
from buddybird.common.refusal import Refusal
from buddybird.households.models import User

PROMOTE = "registry.promote_modelversion"


def user_of(request: HttpRequest) -> User:
    assert isinstance(request.user, User)
    return request.user


class DashboardAdmin(ReadOnlyAdmin):
    def page(self, request: HttpRequest, template: str, **context: Any) -> HttpResponse:
        shared = self.admin_site.each_context(request) | {"opts": self.opts}
        return TemplateResponse(request, f"evaluation/{template}.html", shared | context)

    def route(self, pattern: str, view: Callable[..., HttpResponse], permission: str) -> URLPattern:
        """Named after the model and the view, as the admin names its own."""

        def guarded(request: HttpRequest, **arguments: Any) -> HttpResponse:
            if not request.user.has_perm(permission):
                raise PermissionDenied
            return view(request, **arguments)

        name = f"{self.opts.app_label}_{self.opts.model_name}_{view.__name__}"
        return path(pattern, self.admin_site.admin_view(guarded), name=name)

    def button(self, pattern: str, act: Callable[..., str], permission: str, back: Callable[..., str]) -> URLPattern:
        """A POST that gives the address to go on to. A Refusal is shown at the address that `back` gives."""

        @require_POST
        def view(request: HttpRequest, **arguments: Any) -> HttpResponse:
            try:
                return redirect(act(request, **arguments))
            except Refusal as refusal:
                messages.error(request, str(refusal))
                return redirect(back(**arguments))

        view.__name__ = act.__name__
        return self.route(pattern, view, permission)
