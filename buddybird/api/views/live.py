from django.http import HttpResponse, HttpResponseBase, StreamingHttpResponse
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.views import APIView

from buddybird.api.access import membership_of
from buddybird.api.live.events import Follower, greet
from buddybird.api.live.watcher import stream
from buddybird.api.views.base import queried
from buddybird.households.changes import current_cursor

HEADERS = {"Content-Type": "text/event-stream", "Cache-Control": "private, no-store", "X-Accel-Buffering": "no"}


class LiveQuery(serializers.Serializer):
    cursor = serializers.CharField(
        required=False, help_text="Of this stream or `clips/changes/`; by default, now. `Last-Event-ID` overrides it."
    )
    seconds = serializers.IntegerField(
        required=False, min_value=0, max_value=86_400, default=None, help_text="End after this long. By default, never."
    )


class LiveView(APIView):
    @extend_schema(parameters=[LiveQuery], responses={(200, "text/event-stream"): str})
    def get(self, request: Request) -> HttpResponseBase:
        """Server-sent events, each with JSON data. This page shows them only at the end, so give `seconds` here.

        - `clips`: as `clips/changes/`, with only each clip's `id`, `bird`, `client_id`, `captured_at`, `outcome`,
          `word`, `word_text`, `score`, `start` and `end`. Its id is the cursor.
        - `listeners` (`id`, `name`, `state`), the week's `recordings` (`id`, `state`, `progress`) and the last
          day's `milestones` (`id`, `kind`, `bird`, `word_text`): all the `results`, at the start and at each change.
        - `end`: its `code` is `authentication_failed`, `no_household`, `bad_cursor` or `too_many_streams`.
          If the stream stops without one, connect again with the last cursor.
        """
        query, member = queried(LiveQuery, request), membership_of(request)
        cursor = request.headers.get("Last-Event-ID") or query.get("cursor") or current_cursor(member.household)
        follower = Follower(member, request.auth.digest, cursor)  # type: ignore[union-attr]
        follower.unsent.append("retry: 2000\n\n")
        greet(follower)
        if query["seconds"] == 0:
            return HttpResponse("".join(follower.unsent), headers=HEADERS)
        return StreamingHttpResponse(stream(follower, query["seconds"]), headers=HEADERS)
