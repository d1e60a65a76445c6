"""A household's listeners, as its members manage them."""

from datetime import timedelta
from typing import Any
from zoneinfo import ZoneInfo

from django.utils import timezone
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from buddybird.api.access import household_of, membership_of
from buddybird.api.fields import OwnedId
from buddybird.api.listening.pairing import PairingSerializer, pairing_for
from buddybird.api.views.base import HouseholdViewSet, queried, validated
from buddybird.audio.decode import MAX_SECONDS
from buddybird.households.models import Bird
from buddybird.listening.echoes import note_playback
from buddybird.listening.history import listening_by_day
from buddybird.listening.listeners import add_listener, change_listener, pair_again, remove_listener
from buddybird.listening.models import Listener, ListenerState

MOST_DAYS = 400


class ListenerSerializer(serializers.ModelSerializer):
    bird = OwnedId(Bird, required=False, allow_null=True, help_text="Null where it hears several.")
    state = serializers.ChoiceField(
        ListenerState.choices,
        read_only=True,
        help_text="`silent`: its microphone gives nothing. `offline`: no heartbeat for 60 s. `stopped`: by a person.",
    )
    state_since = serializers.DateTimeField(read_only=True)

    class Meta:
        model = Listener
        fields = ["id", "name", "bird", "state", "state_since", "seen_at", "waiting", "can_play", "created_at"]
        read_only_fields = ["seen_at", "waiting", "can_play"]
        extra_kwargs = {"waiting": {"help_text": "Clips in its outbox."}}


class UnpairedListenerSerializer(ListenerSerializer):
    pairing = PairingSerializer(read_only=True)

    class Meta(ListenerSerializer.Meta):
        fields = [*ListenerSerializer.Meta.fields, "pairing"]


class ListenerViewSet(
    mixins.ListModelMixin,
    mixins.RetrieveModelMixin,
    mixins.UpdateModelMixin,
    mixins.DestroyModelMixin,
    HouseholdViewSet,
):
    """The microphones by the cage. Deleting one revokes its token, and keeps its clips."""

    http_method_names = ["get", "post", "patch", "delete", "head", "options"]
    queryset = Listener.objects.all()
    serializer_class = ListenerSerializer

    @extend_schema(responses={201: UnpairedListenerSerializer})
    def create(self, request: Request) -> Response:
        """Add a listener, and get the code that pairs a device with it. A name that is taken gets a number."""
        listener, code = add_listener(member=membership_of(request), **validated(ListenerSerializer, request))
        return Response(self._with_pairing(listener, code), 201)

    def perform_update(self, serializer: Any) -> None:
        change_listener(listener=serializer.instance, **serializer.validated_data)

    def perform_destroy(self, instance: Any) -> None:
        remove_listener(listener=instance)

    @extend_schema(request=None, responses=UnpairedListenerSerializer)
    @action(detail=True, methods=["post"])
    def pairing(self, request: Request, **_: Any) -> Response:
        """Revoke its token and get a new code. It keeps its name and its schedules."""
        listener = self.get_object()
        return Response(self._with_pairing(listener, pair_again(listener=listener, member=membership_of(request))))

    def _with_pairing(self, listener: Listener, code: str) -> dict[str, Any]:
        pairing = PairingSerializer(pairing_for(self.request, listener, code)).data
        return {**self.get_serializer(listener).data, "pairing": pairing}


class ListeningDaysQuery(serializers.Serializer):
    days = serializers.IntegerField(min_value=1, max_value=MOST_DAYS, default=7, help_text="Up to and with today.")


class ListeningDaySerializer(serializers.Serializer):
    day = serializers.DateField()
    seconds = serializers.IntegerField()


class ListeningDaysSerializer(serializers.Serializer):
    results = ListeningDaySerializer(many=True)


class ListeningDaysView(APIView):
    @extend_schema(parameters=[ListeningDaysQuery], responses=ListeningDaysSerializer)
    def get(self, request: Request) -> Response:
        """How long anything listened on each day. Where nothing did, no words does not mean a quiet bird."""
        household = household_of(request)
        today = timezone.localdate(timezone=ZoneInfo(household.time_zone))
        days = [today - timedelta(days=ago) for ago in reversed(range(queried(ListeningDaysQuery, request)["days"]))]
        seconds = listening_by_day(household=household, since=days[0], until=today)
        return Response({"results": [{"day": day, "seconds": seconds.get(day, 0)} for day in days]})


class PlaybackSerializer(serializers.Serializer):
    seconds = serializers.FloatField(min_value=0, max_value=MAX_SECONDS + 1)


class PlaybackView(APIView):
    @extend_schema(request=PlaybackSerializer, responses={204: None})
    def post(self, request: Request) -> Response:
        """Say that you have begun to play audio aloud, so that no listener takes it for the bird."""
        note_playback(household=household_of(request), **validated(PlaybackSerializer, request))
        return Response(status=204)
