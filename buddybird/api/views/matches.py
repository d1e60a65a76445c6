from collections.abc import Sequence
from typing import Any

from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from buddybird.api.access import household_of
from buddybird.api.fields import LocalTime, OwnedId, StatedBoolean
from buddybird.api.paging import Position
from buddybird.api.sorting import NewestOrBest, OrderQuery
from buddybird.api.utterances import ListedMatchSerializer
from buddybird.api.views.base import HouseholdViewSet, queried, validated
from buddybird.api.views.progress import Day, WordCountSerializer
from buddybird.households.models import Bird, Mimic, Word
from buddybird.households.moments import draw_moment, play_moment
from buddybird.labelling.favourites import set_favourite
from buddybird.progress.matches import day_summary, matches_of

WAV_RESPONSES = {(200, "audio/wav"): OpenApiTypes.BINARY, (206, "audio/wav"): OpenApiTypes.BINARY, 416: None}


class DayQuery(serializers.Serializer):
    bird = OwnedId(Bird, required=False)
    day = Day(required=False, help_text="In the household's time zone.")


class MatchFilter(DayQuery):
    word = OwnedId(Word, required=False)
    since = LocalTime(required=False, help_text="Captured at or after this time.")
    until = LocalTime(required=False, help_text="Captured before this time.")
    favourite = StatedBoolean(required=False)


class FilteredMatches(NewestOrBest):
    id_field = "uid"

    def fetch(self, queryset: QuerySet, after: Position | None, count: int, view: Any) -> Sequence[Mimic]:
        wanted = queried(MatchFilter, view.request)
        matches = matches_of(household=household_of(view.request), **wanted)
        few = any(wanted.get(name) for name in ("day", "since", "favourite"))
        uids = [uid for _key, uid in self.positions(matches, after, count, "uid", few=few)]
        found = Mimic.objects.in_bulk(uids, field_name="uid")
        return [found[uid] for uid in uids if uid in found]


class MatchChangeSerializer(serializers.Serializer):
    favourite = StatedBoolean(help_text="No later judge takes a favourite away, and its audio never expires.")


class DownloadQuery(serializers.Serializer):
    download = serializers.BooleanField(default=False, help_text="As a file to save, named for the bird and the word.")


@extend_schema_view(list=extend_schema(parameters=[MatchFilter, OrderQuery]))
class MatchViewSet(mixins.ListModelMixin, mixins.RetrieveModelMixin, HouseholdViewSet):
    """Each time that a bird said a word."""

    lookup_url_kwarg = "id"
    pagination_class = FilteredMatches
    queryset = Mimic.objects.select_related("clip", "bird", "household")
    serializer_class = ListedMatchSerializer

    def get_object(self) -> Mimic:
        return get_object_or_404(self.queryset, household=household_of(self.request), uid=self.kwargs["id"])

    @extend_schema(request=MatchChangeSerializer, responses=ListedMatchSerializer)
    def partial_update(self, request: Request, **_: Any) -> Response:
        """Make it a favourite, or no longer one."""
        match = self.get_object()
        if wanted := validated(MatchChangeSerializer, request):
            set_favourite(match=match, **wanted)
        return Response(self.get_serializer(match).data)

    @extend_schema(parameters=[DownloadQuery], responses=WAV_RESPONSES)
    @action(detail=True)
    def audio(self, request: Request, **_: Any) -> HttpResponse:
        """Just that moment, as WAV. Range requests are answered."""
        return play_moment(request, self.get_object(), **queried(DownloadQuery, request))

    @extend_schema(responses={(200, "image/png"): OpenApiTypes.BINARY})
    @action(detail=True)
    def picture(self, request: Request, **_: Any) -> HttpResponse:
        """A spectrogram of that moment, on the mel scale up to 8 kHz."""
        return draw_moment(self.get_object())


class TodaySerializer(serializers.Serializer):
    day = serializers.DateField()
    time_zone = serializers.CharField()
    mimics = serializers.IntegerField(help_text="Utterances of words.")
    words = WordCountSerializer(many=True)
    best = ListedMatchSerializer(many=True, help_text="Up to six, each word's best first.")


class TodayView(APIView):
    @extend_schema(parameters=[DayQuery], responses=TodaySerializer)
    def get(self, request: Request) -> Response:
        """Today, or another day, at a glance."""
        summary = day_summary(household=household_of(request), **queried(DayQuery, request))
        return Response(TodaySerializer(summary, context={"request": request}).data)
