"""A clip as its owner sends it and sees it."""

from collections.abc import Iterable
from typing import Any

from django.db.models import Model, Prefetch
from rest_framework import serializers
from rest_framework.request import Request

from buddybird.api.access import household_of
from buddybird.api.fields import AudioFile, AudioLink, CaptureTime, OwnedId, StatedBoolean
from buddybird.api.schema import ProblemSerializer
from buddybird.api.writes import written
from buddybird.households.links import signed_link
from buddybird.households.locks import Gone
from buddybird.households.models import Bird, Clip, Feedback, Maybe, Mimic, Word
from buddybird.households.recordings import Upload
from buddybird.pipeline.models import Result
from buddybird.pipeline.reasons import explain
from buddybird.pipeline.submit import submit_clip
from buddybird.registry.models import OperatingPoint
from gating.models import GateResult
from judging.models import Judgement

# Operating points are few, so they are fetched once for a page, not joined to each row.
_POINTS = OperatingPoint.objects.select_related("version", "policy").defer("version__spec")
_CURRENT_RESULTS = (
    Result.objects.filter(state=Result.State.CURRENT)
    .select_related("gate", "judgement")
    .defer("judgement__candidates")
    .prefetch_related(Prefetch("gate__point", _POINTS), Prefetch("judgement__point", _POINTS))
)
SHOWN_CLIPS = Clip.objects.select_related("feedback").prefetch_related(
    "mimics", "maybes", Prefetch("results", _CURRENT_RESULTS)
)


class ClipUploadSerializer(serializers.Serializer):
    bird = OwnedId(Bird)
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
    try:
        clip, is_new = submit_clip(household=household_of(request), upload=Upload(valid.pop("audio")), **valid)
    except Gone as gone:  # The same answer as if it had been deleted a moment sooner.
        field = "bird" if isinstance(gone.row, Bird) else "word"
        unknown = OwnedId.default_error_messages["does_not_exist"]
        raise serializers.ValidationError({field: [str(unknown)]}, "does_not_exist") from None
    return 201 if is_new else 200, ClipSerializer(clip, context={"request": request, "just_added": is_new}).data


class MatchSerializer(serializers.ModelSerializer):
    class Meta:
        model = Mimic
        fields = ["word", "word_text", "score", "start", "end", "inaccurate"]
        read_only_fields = fields


class MaybeSerializer(serializers.ModelSerializer):
    reason = ProblemSerializer(read_only=True, allow_null=True, help_text="What is in doubt.")

    class Meta:
        model = Maybe
        fields = read_only_fields = ["word", "word_text", "score", "start", "end", "reason"]


class VersionSerializer(serializers.Serializer):
    version = serializers.IntegerField()
    title = serializers.CharField()
    policy = serializers.CharField()


class VersionsSerializer(serializers.Serializer):
    gate = VersionSerializer(allow_null=True)
    judge = VersionSerializer(allow_null=True)


class FeedbackSerializer(serializers.ModelSerializer):
    right = StatedBoolean()
    submit = serializers.BooleanField(default=False, write_only=True, help_text="Also let staff hear this clip.")

    class Meta:
        model = Feedback
        fields = ["right", "note", "submit"]


_COLUMNS = (
    *("id", "bird", "named_word", "client_id", "captured_at", "created_at", "duration", "outcome"),
    *(*MatchSerializer.Meta.fields, "reviewed", "kept", "submitted", "expires_at"),
)


class ClipSerializer(serializers.ModelSerializer):
    audio_url = AudioLink()
    matches = MatchSerializer(many=True, read_only=True, help_text="Each utterance of a word, in time order.")
    maybes = MaybeSerializer(many=True, read_only=True, help_text="Utterances in doubt. Never praise one.")
    reason = ProblemSerializer(read_only=True, allow_null=True, help_text="Why the clip is no mimic.")
    feedback = FeedbackSerializer(read_only=True, allow_null=True, help_text="Null if the verdict has changed since.")
    versions = VersionsSerializer(read_only=True, allow_null=True, help_text="The models behind the current result.")

    class Meta:
        model = Clip
        fields = read_only_fields = [*_COLUMNS, "matches", "maybes", "reason", "versions", "feedback", "audio_url"]

    def to_representation(self, instance: Clip) -> dict[str, Any]:
        # The fields above only make the schema: building them would take a fifth of an upload's time.
        shown: dict[str, Any] = columns(instance, _COLUMNS) | {"matches": [], "maybes": []}
        shown |= {"reason": _reason(instance.reason), "versions": None, "feedback": None}
        shown["audio_url"] = signed_link(self.context["request"], instance)
        if self.context.get("just_added"):
            return shown
        shown["matches"] = [columns(mimic, MatchSerializer.Meta.fields) for mimic in instance.mimics.all()]
        shown["maybes"] = [
            columns(maybe, MaybeSerializer.Meta.fields) | {"reason": _reason(maybe.reason)}
            for maybe in instance.maybes.all()
        ]
        if hasattr(instance, "feedback") and instance.feedback.current:
            shown["feedback"] = columns(instance.feedback, ("right", "note"))
        for result in instance.results.all():
            if result.state == Result.State.CURRENT:
                shown["versions"] = {"gate": _version(result.gate), "judge": _version(result.judgement)}
        return shown


def columns(row: Model, names: Iterable[str]) -> dict[str, Any]:
    """A foreign key as its id."""
    return {name: row.serializable_value(name) for name in names}


def _reason(code: str) -> dict[str, str] | None:
    return {"code": code, "message": explain(code)} if code else None


def _version(stage: GateResult | Judgement | None) -> dict[str, Any] | None:
    if stage is None:
        return None
    return {"version": stage.point.version_id, "title": stage.point.version.title, "policy": stage.point.policy.name}
