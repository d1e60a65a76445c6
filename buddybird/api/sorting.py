"""Lists that can be read newest first or by score, a page at a time."""

from collections.abc import Sequence
from typing import Any

from django.db.models import F, Model, QuerySet
from rest_framework import serializers
from rest_framework.request import Request

from buddybird.api.paging import NewestFirst, Position

ORDERS = ["newest", "score"]
UNSCORED = -1.0  # In a position, so that such rows come last.


class OrderQuery(serializers.Serializer):
    order = serializers.ChoiceField(ORDERS, default="newest", help_text="By `score`, those without one come last.")


class NewestOrBest(NewestFirst):
    time_field = "captured_at"
    page_size = 50

    def paginate_queryset(self, queryset: Any, request: Request, view: Any = None) -> list[Any]:
        query = OrderQuery(data=request.query_params)
        query.is_valid(raise_exception=True)
        self.by_score = query.validated_data["order"] == "score"
        return super().paginate_queryset(queryset, request, view)

    def sort_key(self, row: Model) -> str:
        score = row.serializable_value("score")
        return repr(UNSCORED if score is None else score) if self.by_score else super().sort_key(row)

    def parse_key(self, text: str) -> Any:
        if not self.by_score:
            return super().parse_key(text)
        if not UNSCORED <= (score := float(text)) <= 1:
            raise ValueError(text)
        return score

    def positions(
        self, rows: QuerySet, after: Position | None, count: int, id_field: str, *, few: bool
    ) -> Sequence[Position]:
        """The next ones, off an index. `few` rows, such as a day's, are found by theirs and then sorted."""
        if not self.by_score:
            return list(self.following(rows, after, id_field).values_list("captured_at", id_field).distinct()[:count])
        # An expression has no index, which keeps the database from walking all of history by score.
        rows = rows.annotate(key=F("score") + 0 if few else F("score"))
        found: list[Position] = []
        if not after or after[0] != UNSCORED:
            scored = self.following(rows.filter(key__isnull=False), after, id_field, "key")
            found, after = list(scored.values_list("key", id_field)[:count]), None
        if len(found) < count:
            unscored = rows.filter(key__isnull=True, **{f"{id_field}__lt": after[1]} if after else {})
            found += [
                (UNSCORED, pk) for pk in unscored.order_by(f"-{id_field}").values_list(id_field, flat=True)[:count]
            ]
        return found[:count]
