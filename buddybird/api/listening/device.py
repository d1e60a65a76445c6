"""All that a listener's token opens. It can send sound, and can read nothing of what was said."""

from contextlib import suppress
from typing import Any
from uuid import UUID

from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404
from django.utils import timezone
from django.utils.translation import gettext as _
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import parsers, serializers
from rest_framework.authentication import TokenAuthentication
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.permissions import IsAuthenticated
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from buddybird.api import rates
from buddybird.api.fields import AudioFile, CaptureTime
from buddybird.api.views.auth import PublicView
from buddybird.api.views.base import validated
from buddybird.audio.decode import to_wav
from buddybird.households.models import User
from buddybird.households.playback import ranged_response
from buddybird.households.recordings import Upload
from buddybird.listening.cues import count_plays, cues_for
from buddybird.listening.heartbeats import note_heartbeat
from buddybird.listening.listeners import listener_with, pair
from buddybird.listening.models import Listener, ListenerState, Playback
from buddybird.listening.sounds import sound_of
from buddybird.listening.uploads import is_late, receive_from

IDLE_BEAT_SECONDS, PRACTICE_BEAT_SECONDS = 10, 2
REPORTED_STATES = [ListenerState.LISTENING.value, ListenerState.SILENT.value, ListenerState.STOPPED.value]


class ListenerAuthentication(TokenAuthentication):
    keyword = "Bearer"

    def authenticate_credentials(self, key: str) -> tuple[User, Listener]:
        if not (listener := listener_with(token=key)):
            raise AuthenticationFailed(_("This listener is no longer paired. Pair it again."))
        rates.REQUESTS.spend(listener.id)
        return listener.member.user, listener


class ListenerScheme(OpenApiAuthenticationExtension):  # type: ignore[no-untyped-call]
    target_class = ListenerAuthentication
    name = "listener"

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer", "description": "The token from `listener/pair/`."}


class ListenerView(APIView):
    authentication_classes = [ListenerAuthentication]
    permission_classes = [IsAuthenticated]

    @property
    def listener(self) -> Listener:
        assert isinstance(self.request.auth, Listener)
        return self.request.auth


class PairingCodeSerializer(serializers.Serializer):
    code = serializers.CharField(max_length=100)


class PairedSerializer(serializers.Serializer):
    token = serializers.CharField(help_text="It opens only the paths under `listener/`.")
    id = serializers.UUIDField()
    household = serializers.UUIDField(help_text="Never send it a clip that was heard for another.")
    name = serializers.CharField()


class PairView(PublicView):
    @extend_schema(request=PairingCodeSerializer, responses=PairedSerializer)
    def post(self, request: Request) -> Response:
        """Trade a pairing code for a listener's token."""
        listener, token = pair(**validated(PairingCodeSerializer, request))
        return Response({"token": token, "id": listener.id, "household": listener.household_id, "name": listener.name})


class ListenerClipSerializer(serializers.Serializer):
    audio = AudioFile()
    client_id = serializers.CharField(max_length=255, help_text="The same audio under it never makes a second clip.")
    captured_at = CaptureTime(help_text="Of the first sample, corrected to the heartbeat's `now`.")


class ReceiptSerializer(serializers.Serializer):
    id = serializers.UUIDField()


class ListenerClipView(ListenerView):
    parser_classes = [parsers.MultiPartParser]

    @extend_schema(request=ListenerClipSerializer, responses={201: ReceiptSerializer, 200: ReceiptSerializer})
    def post(self, request: Request) -> Response:
        """Queue a clip. Drop it after 200, 201, 400 or 413; after anything else, send it again later."""
        fields = validated(ListenerClipSerializer, request)
        (rates.LATE_CLIPS if is_late(fields["captured_at"]) else rates.CLIPS).spend(self.listener.household_id)
        clip, is_new = receive_from(listener=self.listener, upload=Upload(fields.pop("audio")), **fields)
        return Response({"id": clip.id}, 201 if is_new else 200)


class HeartbeatSerializer(serializers.Serializer):
    state = serializers.ChoiceField(REPORTED_STATES)
    seconds = serializers.IntegerField(min_value=0, max_value=10**9, help_text="How long it has been in that state.")
    waiting = serializers.IntegerField(min_value=0, max_value=10**9, default=0, help_text="Clips in its outbox.")
    can_play = serializers.BooleanField(default=False)
    played = serializers.ListField(
        child=serializers.UUIDField(), max_length=100, default=list, help_text="Cues that it has played."
    )


class CueSerializer(serializers.ModelSerializer):
    class Meta:
        model = Playback
        fields = read_only_fields = ["id", "starts_at"]


class InstructionsSerializer(serializers.Serializer):
    now = serializers.DateTimeField(help_text="By the server's clock, which all other times follow.")
    next_in = serializers.IntegerField(help_text="Seconds until the next heartbeat.")
    name = serializers.CharField()
    word = serializers.CharField(allow_null=True, help_text="What it is practising.")
    cues = CueSerializer(many=True, help_text="Play each at its time or not at all, and drop any that is not listed.")


class HeartbeatView(ListenerView):
    @extend_schema(request=HeartbeatSerializer, responses=InstructionsSerializer)
    def post(self, request: Request) -> Response:
        """Say how the listener is, and learn the time and what to play."""
        fields = validated(HeartbeatSerializer, request)
        count_plays(listener=self.listener, played=fields.pop("played"))
        note_heartbeat(listener=self.listener, **fields)
        session, cues = cues_for(listener=self.listener)
        answer = {
            "now": timezone.now(),
            "next_in": PRACTICE_BEAT_SECONDS if session else IDLE_BEAT_SECONDS,
            "name": self.listener.name,
            "word": session and session.word.text,
            "cues": cues,
        }
        return Response(InstructionsSerializer(answer).data)


class CueAudioView(ListenerView):
    @extend_schema(responses={(200, "audio/wav"): OpenApiTypes.BINARY})
    def get(self, request: Request, pk: UUID) -> HttpResponse:
        """What a cue plays."""
        if sound := sound_of(get_object_or_404(Playback, pk=pk, session__listener=self.listener)):
            with suppress(FileNotFoundError):
                return ranged_response(request, to_wav(sound.samples()), "audio/wav")
        raise Http404
