"""A clip as its owner sends it and sees it."""

from typing import Any

from django.db.models import Prefetch
from rest_framework import serializers
from rest_framework.request import Request

from buddybird.api.access import household_of
from buddybird.api.fields import AudioFile, AudioLink, CaptureTime, OwnedId, StatedBoolean
from buddybird.api.utterances import HEARD, AnswerSerializer, MatchSerializer, MaybeSerializer, ReasonSerializer
from buddybird.api.writes import written
from buddybird.households.locks import Gone
from buddybird.households.models import Answer, Bird, Clip, Feedback, Word
from buddybird.households.recordings import Upload
from buddybird.listening.echoes import played_in
from buddybird.pipeline.models import Result
from buddybird.pipeline.submit import submit_clip
from buddybird.registry.models import OperatingPoint

# Operating points are few, so they are fetched once for a page, not joined to each row.
_POINTS = OperatingPoint.objects.select_related("version", "policy").defer("version__spec")
_CURRENT_RESULTS = (
    Result.objects.filter(state=Result.State.CURRENT)
    .select_related("gate", "judgement")
    .defer("judgement__candidates")
    .prefetch_related(Prefetch("gate__point", _POINTS), Prefetch("judgement__point", _POINTS))
)
SHOWN_CLIPS = Clip.objects.select_related("feedback").prefetch_related(
    "mimics",
    "maybes",
    Prefetch("results", _CURRENT_RESULTS),
    Prefetch("answers", Answer.objects.select_related("undo")),
)


class ClipUploadSerializer(serializers.Serializer):
    bird = OwnedId(
        Bird, required=False, allow_null=True, help_text="By default your only bird, or the one whose voice it is."
    )
    audio = AudioFile()
    word = OwnedId(
        Word,
        source="named_word",
        required=False,
        allow_null=True,
        help_text="Judge the clip against this word alone.",
    )
    client_id = serializers.CharField(
        max_length=255, required=False, allow_blank=True, help_text="The same audio under it never makes a second clip."
    )
    captured_at = CaptureTime(required=False)


def receive_clip(fields: Any, request: Request) -> tuple[int, dict[str, Any]]:
    """The status and the body that answer one upload."""
    valid = written(ClipUploadSerializer, fields, request)
    household, upload = household_of(request), Upload(valid.pop("audio"))
    played = played_in(household=household, samples=upload.samples)
    try:
        clip, is_new = submit_clip(household=household, upload=upload, played=played, **valid)
    except Gone as gone:  # The same answer as if it had been deleted a moment sooner.
        field = "bird" if isinstance(gone.row, Bird) else "word"
        unknown = OwnedId.default_error_messages["does_not_exist"]
        raise serializers.ValidationError({field: [str(unknown)]}, "does_not_exist") from None
    return 201 if is_new else 200, ClipSerializer(clip, context={"request": request}).data


class VersionSerializer(serializers.Serializer):
    version = serializers.IntegerField(source="point.version_id")
    title = serializers.CharField(source="point.version.title")
    policy = serializers.CharField(source="point.policy.name")


class VersionsSerializer(serializers.Serializer):
    gate = VersionSerializer(allow_null=True)
    judge = VersionSerializer(source="judgement", allow_null=True)

    def get_attribute(self, instance: Clip) -> Result | None:
        return next((result for result in instance.results.all() if result.state == Result.State.CURRENT), None)


class FeedbackSerializer(serializers.ModelSerializer):
    right = StatedBoolean()
    submit = serializers.BooleanField(default=False, write_only=True, help_text="Also let staff hear this clip.")

    class Meta:
        model = Feedback
        fields = ["right", "note", "submit"]

    def get_attribute(self, instance: Clip) -> Feedback | None:
        return instance.feedback if hasattr(instance, "feedback") and instance.feedback.current else None


class ClipSerializer(serializers.ModelSerializer):
    audio_url = AudioLink()
    matches = MatchSerializer(
        source="mimics", many=True, read_only=True, help_text="Each utterance of a word, in time order."
    )
    maybes = MaybeSerializer(many=True, read_only=True, help_text="Utterances in doubt. Never praise one.")
    reason = ReasonSerializer(read_only=True, allow_null=True, help_text="Why the clip is no mimic.")
    feedback = FeedbackSerializer(read_only=True, allow_null=True, help_text="Null if the verdict has changed since.")
    answers = AnswerSerializer(many=True, read_only=True, help_text="Yours, the oldest first.")
    versions = VersionsSerializer(read_only=True, allow_null=True, help_text="The models behind the current result.")

    class Meta:
        model = Clip
        fields = read_only_fields = [
            *("id", "bird", "named_word", "client_id", "captured_at", "created_at", "duration", "outcome"),
            *(
                *HEARD,
                "inaccurate",
                "reviewed",
                "answered",
                "bird_source",
                "simulated",
                "kept",
                "submitted",
                "expires_at",
            ),
            *("matches", "maybes", "reason", "versions", "feedback", "answers", "audio_url"),
        ]
