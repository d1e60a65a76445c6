from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from buddybird.api.access import household_of
from buddybird.api.fields import OwnedId, StatedBoolean, TimeOfDay
from buddybird.api.paging import NewestFirst
from buddybird.api.views.base import HouseholdViewSet, validated
from buddybird.households.models import Word
from buddybird.listening.models import Listener, PracticeSession, QuietHours, Schedule
from buddybird.listening.quiet_hours import quiet_hours_of, set_quiet_hours
from buddybird.listening.schedules import add_schedule, change_schedule, delete_schedule
from buddybird.listening.sessions import start_session, stop_session

ROUTINE_FIELDS = ["id", "word", "listener", "sounds", "rounds", "repeats", "pause", "rest", "created_at"]


class RoutineSerializer(serializers.ModelSerializer):
    word = OwnedId(Word)
    listener = OwnedId(Listener, required=False, allow_null=True, help_text="Which plays it. Any, if left out.")


class PracticeSessionSerializer(RoutineSerializer):
    state = serializers.ChoiceField(PracticeSession.State.choices, read_only=True)

    class Meta:
        model = PracticeSession
        read_only_fields = ["schedule", "bird", "state", "started_at", "ended_at", "plays"]
        fields = [*ROUTINE_FIELDS, *read_only_fields]


class PracticeSessionViewSet(
    mixins.CreateModelMixin, mixins.ListModelMixin, mixins.RetrieveModelMixin, HouseholdViewSet
):
    """A listener plays a word in rounds, and the clips that it hears meanwhile name that word.

    A new session ends any other, and begins within 12 s.
    """

    pagination_class = NewestFirst
    queryset = PracticeSession.objects.all()
    serializer_class = PracticeSessionSerializer

    def perform_create(self, serializer: serializers.BaseSerializer) -> None:
        serializer.instance = start_session(household=household_of(self.request), **serializer.validated_data)

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def stop(self, request: Request, **_: Any) -> Response:
        """End it now."""
        stop_session(session=(session := self.get_object()))
        return Response(self.get_serializer(session).data)


class ScheduleSerializer(RoutineSerializer):
    at = TimeOfDay(help_text="In the household's time zone.")
    weekdays = serializers.ListField(
        child=serializers.IntegerField(min_value=0, max_value=6),
        min_length=1,
        max_length=7,
        required=False,
        help_text="Monday is 0. Every day, if left out.",
    )
    enabled = StatedBoolean(required=False)

    class Meta:
        model = Schedule
        fields = [*ROUTINE_FIELDS, "at", "weekdays", "enabled"]

    def validate_weekdays(self, weekdays: list[int]) -> list[int]:
        return sorted(set(weekdays))


class ScheduleViewSet(viewsets.ModelViewSet, HouseholdViewSet):
    """Daily practice. A session waits up to an hour for its listener, or for another session to end."""

    http_method_names = ["get", "post", "patch", "delete", "head", "options"]
    queryset = Schedule.objects.all()
    serializer_class = ScheduleSerializer

    def perform_create(self, serializer: serializers.BaseSerializer) -> None:
        serializer.instance = add_schedule(household=household_of(self.request), **serializer.validated_data)

    def perform_update(self, serializer: Any) -> None:
        change_schedule(schedule=serializer.instance, **serializer.validated_data)

    def perform_destroy(self, instance: Any) -> None:
        delete_schedule(schedule=instance)


class QuietHoursSerializer(serializers.ModelSerializer):
    start = TimeOfDay(required=False)
    end = TimeOfDay(required=False)

    class Meta:
        model = QuietHours
        fields = ["start", "end"]


class QuietHoursView(APIView):
    @extend_schema(responses=QuietHoursSerializer)
    def get(self, request: Request) -> Response:
        """When nothing is played, in the household's time zone."""
        return Response(QuietHoursSerializer(quiet_hours_of(household_of(request))).data)

    @extend_schema(request=QuietHoursSerializer, responses=QuietHoursSerializer)
    def patch(self, request: Request) -> Response:
        """Equal times mean that there are none. Listening goes on through them."""
        hours = set_quiet_hours(household=household_of(request), **validated(QuietHoursSerializer, request))
        return Response(QuietHoursSerializer(hours).data)
