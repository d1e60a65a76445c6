"""Matches, maybes and answers, as their owner sees them."""

from typing import Any

from rest_framework import serializers

from buddybird.api.schema import ProblemSerializer
from buddybird.households.links import DOWNLOAD, PICTURE, SOUND, moment_link
from buddybird.households.models import Answer, Clip, Maybe, Mimic
from buddybird.pipeline.reasons import explain

HEARD = ["word", "word_text", "score", "start", "end"]


class MomentLink(serializers.URLField):
    def __init__(self, form: str, help_text: str) -> None:
        super().__init__(source="*", read_only=True, help_text=f"{help_text} It works for 10 minutes, with no token.")
        self.form = form

    def to_representation(self, value: Any) -> Any:
        return moment_link(self.context["request"], value, self.form)


class ReasonSerializer(ProblemSerializer):
    def get_attribute(self, instance: Clip | Maybe | Mimic) -> dict[str, str] | None:
        code = "" if isinstance(instance, Mimic) else instance.reason
        return {"code": code, "message": explain(code)} if code else None


class UtteranceSerializer(serializers.ModelSerializer):
    id = serializers.UUIDField(source="uid", read_only=True, help_text="It stays when the clip is judged again.")


class MomentSerializer(UtteranceSerializer):
    """An utterance apart from its clip."""

    audio_url = MomentLink(SOUND, "Just this moment, as WAV.")
    picture_url = MomentLink(PICTURE, "Its spectrogram, as PNG.")

    FIELDS = ["id", "clip", "bird", *HEARD, "captured_at", "audio_url", "picture_url"]


class MatchSerializer(UtteranceSerializer):
    class Meta:
        model = Mimic
        fields = read_only_fields = ["id", "bird", *HEARD, "inaccurate", "answered", "favourite"]


class ListedMatchSerializer(MomentSerializer):
    download_url = MomentLink(DOWNLOAD, "The same audio, as a file to share.")

    class Meta:
        model = Mimic
        fields = [*MomentSerializer.FIELDS, "download_url", "favourite", "answered", "reviewed", "inaccurate"]
        read_only_fields = [name for name in fields if name != "id" and not name.endswith("_url")]


class MaybeSerializer(UtteranceSerializer):
    reason = ReasonSerializer(read_only=True, allow_null=True, help_text="What is in doubt.")

    class Meta:
        model = Maybe
        fields = read_only_fields = ["id", "bird", *HEARD, "reason"]


class AnswerSerializer(serializers.ModelSerializer):
    undone = serializers.SerializerMethodField()

    class Meta:
        model = Answer
        fields = read_only_fields = ["id", "said", "word", "word_text", "bird", "start", "end", "created_at", "undone"]

    def get_undone(self, answer: Answer) -> bool:
        return hasattr(answer, "undo")
