import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.db.models import Model, QuerySet
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _
from drf_spectacular.utils import OpenApiParameter, extend_schema, extend_schema_field, extend_schema_view
from rest_framework import mixins, serializers, status
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.viewsets import GenericViewSet

from buddybird.api.access import household_of
from buddybird.api.schema import ProblemSerializer
from buddybird.api.views.base import OldestFirst, RecordingViewSet, validated
from buddybird.common.leases import Status
from buddybird.common.refusal import Refusal
from buddybird.common.spelling import language_of
from buddybird.households.links import signed_link
from buddybird.households.models import Word
from buddybird.voices.contract import MAX_PACE, MAX_PITCH_SEMITONES, MIN_PACE
from buddybird.voices.errors import VoiceError
from buddybird.voices.models import Prompt, SpeechWork, Voice
from buddybird.voices.prompts import request_prompt
from buddybird.voices.text import ipa

STATES = {Status.QUEUED: "pending", Status.RUNNING: "pending", Status.DONE: "ready", Status.FAILED: "failed"}


def translated(template: str, values: dict[str, Any] | None) -> str:
    return gettext(template) % values if values else gettext(template)


@contextmanager
def in_the_callers_language() -> Iterator[None]:
    try:
        yield
    except VoiceError as error:
        raise Refusal(error.code, translated(error.template, error.values)) from error


class FiniteFloat(serializers.FloatField):
    def to_internal_value(self, data: Any) -> float:
        if not math.isfinite(value := super().to_internal_value(data)):
            self.fail("invalid")
        return value


class Pronunciation(serializers.CharField):
    def __init__(self) -> None:
        help_text = _("In IPA, for a word that its spelling does not tell.")
        super().__init__(max_length=200, required=False, allow_blank=True, help_text=help_text)

    def to_internal_value(self, data: Any) -> str:
        with in_the_callers_language():
            return "".join(ipa.tokenize(super().to_internal_value(data))).strip()


class Language(serializers.CharField):
    def __init__(self) -> None:
        help_text = _("A code such as ko or en. If it is empty, the script decides.")
        super().__init__(max_length=12, required=False, allow_blank=True, help_text=help_text)

    def to_internal_value(self, data: Any) -> str:
        code = language_of(super().to_internal_value(data))
        if not (code.isascii() and code.isalpha() and 2 <= len(code) <= 3):
            raise serializers.ValidationError(_("Give a language code, such as ko or en."), "unknown_language")
        return code


class SpeechStateSerializer(serializers.Serializer):
    """How far a worker has got with something to be spoken."""

    state = serializers.SerializerMethodField()
    error = serializers.SerializerMethodField()

    @extend_schema_field(serializers.ChoiceField(list(dict.fromkeys(STATES.values()))))
    def get_state(self, work: SpeechWork) -> str:
        return STATES[Status(work.status)]

    @extend_schema_field(ProblemSerializer(allow_null=True))
    def get_error(self, work: SpeechWork) -> dict[str, str] | None:
        return (
            {"code": work.error_code, "message": translated(work.error, work.error_values)} if work.error_code else None
        )


class VoiceSerializer(serializers.ModelSerializer):
    licence = serializers.CharField(source="version.licence")
    credits = serializers.ListField(source="version.spec.credits", child=serializers.CharField())

    class Meta:
        model = Voice
        fields = ["id", "speaker", "language", "accent", "licence", "credits"]


class PromptSerializer(SpeechStateSerializer, serializers.ModelSerializer):
    voice = serializers.PrimaryKeyRelatedField(
        queryset=Voice.objects.offered(),
        pk_field=serializers.UUIDField(),
        required=False,
        help_text=_("By default, the clearest in the word's language."),
        error_messages={"does_not_exist": _("No voice with this id is offered.")},
    )
    pronunciation = Pronunciation()
    pitch = FiniteFloat(
        min_value=-MAX_PITCH_SEMITONES, max_value=MAX_PITCH_SEMITONES, default=0, help_text=_("In semitones.")
    )
    pace = FiniteFloat(min_value=MIN_PACE, max_value=MAX_PACE, default=1, help_text=_("Below 1 is slower."))
    synthetic = serializers.BooleanField(source="simulated", read_only=True)
    audio_url = serializers.SerializerMethodField(help_text=_("Needs no token, and lasts ten minutes."))

    class Meta:
        model = Prompt
        fields = [
            *("id", "word", "voice", "pronunciation", "pitch", "pace"),
            *("state", "error", "synthetic", "duration", "audio_url", "created_at"),
        ]
        read_only_fields = ["word"]

    def get_audio_url(self, prompt: Prompt) -> str | None:
        return signed_link(self.context["request"], prompt)


@extend_schema_view(
    list=extend_schema(parameters=[OpenApiParameter("language", description="A code such as ko or en.")])
)
class VoiceViewSet(mixins.ListModelMixin, GenericViewSet):
    """The voices that can speak a word: each has proved intelligible, in a language that this server can read."""

    pagination_class = OldestFirst
    queryset = Voice.objects.offered()
    serializer_class = VoiceSerializer

    def get_queryset(self) -> QuerySet[Model]:
        language = Language().run_validation(self.request.query_params.get("language", ""))
        return Voice.objects.listed().filter(**({"language": language} if language else {}))


class PromptViewSet(mixins.ListModelMixin, mixins.RetrieveModelMixin, mixins.DestroyModelMixin, RecordingViewSet):
    """The word spoken by a synthetic voice, to play to the bird."""

    household_path = "word__household"
    queryset = Prompt.objects.all()
    serializer_class = PromptSerializer

    def get_word(self) -> Word:
        return get_object_or_404(household_of(self.request).words, id=self.kwargs["word_id"])

    def get_queryset(self) -> QuerySet[Model]:
        return super().get_queryset().filter(word=self.get_word())

    @extend_schema(responses={200: PromptSerializer, 201: PromptSerializer})
    def create(self, request: Request, **_: Any) -> Response:
        """Ask for a prompt, then fetch it until its state is `ready`. Asking again gives the same one, with 200."""
        with in_the_callers_language():
            prompt, is_new = request_prompt(word=self.get_word(), **validated(PromptSerializer, request))
        return Response(self.get_serializer(prompt).data, status.HTTP_201_CREATED if is_new else status.HTTP_200_OK)
