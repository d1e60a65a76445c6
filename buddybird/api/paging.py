"""Cursor paging. DRF's own goes by offset among equal times, and never gets past 1,000 of them."""

import base64
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

from django.core.exceptions import ValidationError
from django.db.models import Model, Q, QuerySet
from rest_framework import serializers
from rest_framework.pagination import BasePagination
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param

from buddybird.households.changes import bad_cursor

MAX_PAGE = 200

Position = tuple[Any, Any]  # What a list is sorted by, and an id.


class PageQuery(serializers.Serializer):
    cursor = serializers.CharField(required=False)
    limit = serializers.IntegerField(required=False, min_value=1)


def page_query(request: Request, usual_size: int) -> tuple[str, int]:
    query = PageQuery(data=request.query_params)
    query.is_valid(raise_exception=True)
    return query.validated_data.get("cursor", ""), min(query.validated_data.get("limit", usual_size), MAX_PAGE)


class OldestFirst(BasePagination):
    """A cursor is the time and the id of a page's last row."""

    time_field = "created_at"
    id_field = "pk"
    newest_first = False
    page_size = 100

    def paginate_queryset(self, queryset: Any, request: Request, view: Any = None) -> list[Any]:
        cursor, size = page_query(request, self.page_size)
        rows = self.fetch(queryset, self._decode(cursor, queryset) if cursor else None, size + 1, view)
        self.next = None
        if len(rows) > size:
            last = rows[size - 1]
            cursor = base64.urlsafe_b64encode(f"{self.sort_key(last)} {getattr(last, self.id_field)}".encode()).decode()
            self.next = replace_query_param(request.build_absolute_uri(), "cursor", cursor)
        return list(rows[:size])

    def fetch(self, queryset: QuerySet, after: Position | None, count: int, view: Any) -> Sequence[Any]:
        return list(self.following(queryset, after)[:count])

    def sort_key(self, row: Model) -> str:
        return getattr(row, self.time_field).isoformat()

    def parse_key(self, text: str) -> Any:
        return datetime.fromisoformat(text).astimezone(UTC)

    def _decode(self, cursor: str, queryset: QuerySet) -> Position:
        meta = queryset.model._meta
        field = meta.pk if self.id_field == "pk" else meta.get_field(self.id_field)
        try:
            key, pk = base64.urlsafe_b64decode(cursor).decode().split(" ")
            return self.parse_key(key), field.to_python(pk)
        except (ValueError, OverflowError, ValidationError):
            raise bad_cursor() from None

    def following(self, rows: QuerySet, after: Position | None, id_field: str = "pk", key: str = "") -> QuerySet:
        key, sign, beyond = key or self.time_field, *(("-", "lt") if self.newest_first else ("", "gt"))
        if after:
            # The first condition adds nothing, but it is the one that an index can seek to.
            rows = rows.filter(
                Q((f"{key}__{beyond}e", after[0])),
                Q((f"{key}__{beyond}", after[0])) | Q((f"{id_field}__{beyond}", after[1])),
            )
        return rows.order_by(sign + key, sign + id_field)

    def get_paginated_response(self, data: Any) -> Response:
        return Response({"results": data, "next": self.next})

    def get_paginated_response_schema(self, schema: Any) -> dict[str, Any]:
        following = {"type": "string", "format": "uri", "nullable": True}
        return {"type": "object", "required": ["results", "next"], "properties": {"results": schema, "next": following}}

    def get_schema_operation_parameters(self, view: Any) -> list[dict[str, Any]]:
        return [
            {"name": "cursor", "in": "query", "schema": {"type": "string"}, "description": "As given in `next`."},
            {
                "name": "limit",
                "in": "query",
                "schema": {"type": "integer", "minimum": 1, "default": self.page_size},
                "description": f"A page holds no more than {MAX_PAGE}.",
            },
        ]


class NewestFirst(OldestFirst):
    newest_first = True
