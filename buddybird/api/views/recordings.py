from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import mixins, parsers, serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from buddybird.api.access import household_of
from buddybird.api.clips import SHOWN_CLIPS, ClipSerializer
from buddybird.api.fields import AudioFile, CaptureTime, OwnedId
from buddybird.api.paging import NewestFirst, OldestFirst
from buddybird.api.schema import ProblemSerializer
from buddybird.api.views.base import HouseholdViewSet, queried, validated
from buddybird.households.models import Bird, Outcome
from buddybird.recordings.erasure import erase_recording
from buddybird.recordings.models import UploadedRecording
from buddybird.recordings.problems import problem_of
from buddybird.recordings.progress import progress_of, timeline, with_progress
from buddybird.recordings.uploading import add_part, begin_upload, missing_parts


class UploadedRecordingSerializer(serializers.ModelSerializer):
    size = serializers.IntegerField(min_value=0, help_text="The file's bytes: up to 2 GB.")
    bird = OwnedId(Bird, required=False, allow_null=True)
    started_at = CaptureTime(required=False, allow_null=True, help_text="By default, it ended as its upload began.")
    missing_parts = serializers.SerializerMethodField(help_text="The numbers of the parts to send, in the best order.")
    state = serializers.SerializerMethodField()
    progress = serializers.SerializerMethodField(help_text="Of the state, 0 to 1. Null if the length is unknown.")
    heard_seconds = serializers.SerializerMethodField(help_text="The timeline is complete up to here.")
    problem = serializers.SerializerMethodField(help_text="Why it failed, or was heard only in part.")

    class Meta:
        model = UploadedRecording
        read_only_fields = ["id", "part_size", "duration", "created_at"]
        fields = [
            *("id", "name", "size", "bird", "started_at", "created_at", "part_size", "missing_parts"),
            *("state", "progress", "duration", "heard_seconds", "problem"),
        ]

    def get_missing_parts(self, recording: UploadedRecording) -> list[int]:
        return missing_parts(recording)

    @extend_schema_field(serializers.ChoiceField(UploadedRecording.STATES))
    def get_state(self, recording: UploadedRecording) -> str:
        return progress_of(recording).state

    def get_progress(self, recording: UploadedRecording) -> float | None:
        return progress_of(recording).share

    def get_heard_seconds(self, recording: UploadedRecording) -> float:
        return progress_of(recording).heard_seconds

    @extend_schema_field(ProblemSerializer(allow_null=True))
    def get_problem(self, recording: UploadedRecording) -> dict[str, str] | None:
        return problem_of(recording)


class UploadPartSerializer(serializers.Serializer):
    data = AudioFile(help_text="`part_size` bytes of the file, from `number` times that. The last part may be shorter.")  # type: ignore[assignment]


class TimelineQuery(serializers.Serializer):
    outcome = serializers.ChoiceField(Outcome.choices, required=False, help_text="By default, mimics and maybes.")


class PieceSerializer(serializers.Serializer):
    offset = serializers.FloatField(help_text="Seconds into the recording at which the clip begins.")
    clip = ClipSerializer()


class InTimeOrder(OldestFirst):
    time_field = "began_at"
    page_size = 50


class UploadedRecordingViewSet(
    mixins.ListModelMixin, mixins.RetrieveModelMixin, mixins.DestroyModelMixin, HouseholdViewSet
):
    """Up to 12 hours of audio or video, which become ordinary clips. Deleting one deletes those too."""

    pagination_class = NewestFirst
    queryset = UploadedRecording.objects.all()
    serializer_class = UploadedRecordingSerializer

    def get_queryset(self) -> QuerySet[Any]:
        recordings: QuerySet[Any] = super().get_queryset()
        return with_progress(recordings)

    def create(self, request: Request) -> Response:
        """Announce a file, then send each of its `missing_parts`."""
        recording = begin_upload(household=household_of(request), **validated(UploadedRecordingSerializer, request))
        self.kwargs["pk"] = recording.id
        return Response(self.retrieve(request).data, 201)

    def perform_destroy(self, instance: Any) -> None:
        erase_recording(recording=instance)

    @extend_schema(request=UploadPartSerializer, responses=UploadedRecordingSerializer)
    @action(detail=True, methods=["put"], url_path="parts/<int:number>", parser_classes=[parsers.MultiPartParser])
    def parts(self, request: Request, number: int, **_: Any) -> Response:
        """Any order will do, and a repeat is harmless. A file that is refused, as `too_long` for one, is deleted."""
        recording = self.get_object()
        add_part(recording=recording, number=number, content=validated(UploadPartSerializer, request)["data"].read())
        return self.retrieve(request)

    @extend_schema(parameters=[TimelineQuery], responses=PieceSerializer(many=True))
    @action(detail=True, pagination_class=InTimeOrder)
    def timeline(self, request: Request, **_: Any) -> Response:
        """The clips in which a word was or may have been said, so far."""
        recording, outcome = self.get_object(), queried(TimelineQuery, request).get("outcome")
        pieces = self.paginate_queryset(timeline(recording, [outcome]) if outcome else timeline(recording)) or []
        clips = SHOWN_CLIPS.in_bulk([piece.clip_id for piece in pieces])
        shown = [{"offset": piece.offset, "clip": clips[piece.clip_id]} for piece in pieces if piece.clip_id in clips]
        return self.get_paginated_response(PieceSerializer(shown, many=True, context={"request": request}).data)
