from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse

from buddybird.households.models import User

HEAR = "households.view_clip"
LABEL = "households.add_label"

View = Callable[..., HttpResponse]


class StaffRequest(HttpRequest):
    user: User


def staff_with(*permissions: str) -> Callable[[View], View]:
    def decorate(view: View) -> View:
        @wraps(view)
        def checked(request: HttpRequest, **arguments: Any) -> HttpResponse:
            if not request.user.has_perms(permissions):
                raise PermissionDenied
            return view(request, **arguments)

        return admin.site.admin_view(checked)

    return decorate


def admin_page(request: HttpRequest, template: str, title: str, **context: Any) -> TemplateResponse:
    return TemplateResponse(request, template, admin.site.each_context(request) | context | {"title": title})
