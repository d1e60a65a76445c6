from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from buddybird.api.access import household_of
from buddybird.api.clips import SHOWN_CLIPS, ClipSerializer
from buddybird.api.paging import PageQuery, page_query
from buddybird.households.changes import changes_since


class ChangesSerializer(serializers.Serializer):
    results = ClipSerializer(many=True, help_text="Clips that are new or have changed, as they are now.")
    deleted = serializers.ListField(child=serializers.UUIDField())
    cursor = serializers.CharField(help_text="Keep it, and send it next time.")
    more = serializers.BooleanField(help_text="Ask again at once.")


class ChangesView(APIView):
    @extend_schema(parameters=[PageQuery], responses=ChangesSerializer)
    def get(self, request: Request) -> Response:
        """What happened to your clips since a cursor, or since the beginning."""
        cursor, size = page_query(request, 50)
        changes = changes_since(household=household_of(request), cursor=cursor, size=size)
        clips = SHOWN_CLIPS.filter(id__in=changes.changed).order_by("change")
        page = {"results": clips, "deleted": changes.deleted, "cursor": changes.cursor, "more": changes.more}
        return Response(ChangesSerializer(page, context={"request": request}).data)
