"""Bases for the admin's pages."""

import re
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any
from uuid import UUID

from django.contrib import messages
from django.contrib.admin import ShowFacets, display
from django.contrib.admin.views.main import PAGE_VAR
from django.core.paginator import Paginator
from django.db.models import Model, QuerySet, UUIDField
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.html import format_html
from django.utils.translation import gettext_lazy as _
from unfold.admin import ModelAdmin, TabularInline

from buddybird.common.refusal import Refusal

PAGES_COUNTED_AHEAD = 9


class MoreThan(int):
    """A count that stopped early. It prints as "500+" wherever a page shows it."""

    def __str__(self) -> str:
        return f"{self - 1:,}+"


def count_up_to(rows: QuerySet[Any], limit: int) -> int:
    """The cost of a count grows with its answer, so pages stop at a limit."""
    count = rows.order_by()[: limit + 1].count()
    return MoreThan(count) if count > limit else count


def link(address: str, text: object) -> str:
    return format_html('<a href="{}" class="text-primary-600 dark:text-primary-500">{}</a>', address, text)


def seconds_between(start: float, end: float) -> str:
    return _("%(start).1f–%(end).1f s") % {"start": start, "end": end}


def ids_starting(term: str) -> tuple[UUID, UUID] | None:
    """The range of ids meant by six digits or more, as pages show them: "3fa85f64", or "clip 3fa85f64"."""
    digits = re.fullmatch(r"(?:\w+ )?([0-9a-f]{6,32})", term.strip().lower().replace("-", ""))
    return (UUID(digits[1].ljust(32, "0")), UUID(digits[1].ljust(32, "f"))) if digits else None


class ShortSightedPaginator(Paginator):
    """Counts only a few pages past the one shown."""

    shown = 1

    @cached_property
    def count(self) -> int:
        rows: Any = self.object_list
        return count_up_to(rows, (self.shown + PAGES_COUNTED_AHEAD) * self.per_page)


class LongListAdmin(ModelAdmin):
    """A list that takes no longer as its table grows. A service's Refusal is shown as an error."""

    list_per_page = 50
    show_facets = ShowFacets.NEVER
    show_full_result_count = False

    def get_paginator(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Paginator:
        paginator = ShortSightedPaginator(*args, **kwargs)
        page = request.GET.get(PAGE_VAR) or request.GET.get("page", "")  # Autocompletion uses the latter.
        paginator.shown = int(page[:9]) if page.isdecimal() else 1
        return paginator

    def get_search_results(self, request: HttpRequest, rows: QuerySet[Any], term: str) -> tuple[QuerySet[Any], bool]:
        if isinstance(self.opts.pk, UUIDField) and (ids := ids_starting(term)):
            by_id = rows.filter(pk__range=ids)
            if by_id.exists():  # Or it was a word such as "facade".
                return by_id, False
        return super().get_search_results(request, rows, term)

    def changeform_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        return _showing_refusals(super().changeform_view, request, *args, **kwargs)

    def changelist_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        return _showing_refusals(super().changelist_view, request, *args, **kwargs)

    def delete_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        return _showing_refusals(super().delete_view, request, *args, **kwargs)

    def delete_queryset(self, request: HttpRequest, rows: QuerySet[Any]) -> None:
        """One by one, so that a selection goes through the same service as a single row."""
        for row in rows:
            self.delete_model(request, row)


def _showing_refusals(
    view: Callable[..., HttpResponse], request: HttpRequest, *args: Any, **kwargs: Any
) -> HttpResponse:
    try:
        return view(request, *args, **kwargs)
    except Refusal as refusal:
        messages.error(request, str(refusal))
        return redirect(request.get_full_path())


class DeletesInBrief:
    """Whoever may delete the row may delete what hangs on it, which can be too much to list."""

    def get_deleted_objects(self, rows: Iterable[Model], request: HttpRequest) -> tuple[Any, ...]:
        chosen = list(rows)
        listed = [_("%s, with all that belongs to it") % row for row in chosen]
        return listed, {row._meta.verbose_name_plural: len(chosen) for row in chosen[:1]}, set(), []


class NoEditing:
    """For rows that only services may write."""

    def has_add_permission(self, request: HttpRequest, obj: Model | None = None) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Model | None = None) -> bool:
        return False


class ReadOnlyAdmin(NoEditing, LongListAdmin):
    pass


class PermanentAdmin(ReadOnlyAdmin):
    def has_delete_permission(self, request: HttpRequest, obj: Model | None = None) -> bool:
        return False


class PartAdmin(ReadOnlyAdmin):
    """For rows that are erased with their clip or household, and never on their own."""

    actions = None
    sortable_by = ()  # Sorting by a column without an index would read the whole table.

    def has_delete_permission(self, request: HttpRequest, obj: Model | None = None) -> bool:
        # The admin asks this of every row in a cascade, from the page of the object that is being deleted.
        page = request.resolver_match.url_name if request.resolver_match else None
        own_pages = f"{self.opts.app_label}_{self.opts.model_name}_"
        return obj is not None and not (page or "").startswith(own_pages)


class ClipPartAdmin(PartAdmin):
    @display(description=_("clip"))
    def clip_link(self, row: Any) -> str | None:
        return row.clip_id and link(reverse("admin:households_clip_change", args=[row.clip_id]), row.clip_id.hex[:8])


class ReadOnlyInline(NoEditing, TabularInline):
    can_delete = False
    extra = 0
    hide_title = True
    show_change_link = True

    def get_readonly_fields(self, request: HttpRequest, obj: Model | None = None) -> list[str]:
        return self.fields
