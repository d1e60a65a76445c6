from typing import Any

from django.db.models import Count, Exists, OuterRef, Q
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import mixins, parsers, serializers, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from buddybird.api import rates
from buddybird.api.access import household_of
from buddybird.api.fields import AudioFile
from buddybird.api.paging import OldestFirst
from buddybird.api.schema import ProblemSerializer
from buddybird.api.views import voices
from buddybird.api.views.base import HouseholdViewSet, validated
from buddybird.households.models import Reference, Word
from buddybird.households.pool import presets
from buddybird.households.recordings import Upload
from buddybird.teaching.likeness import warnings_about
from buddybird.teaching.trying import MAX_SECONDS, TRY_OUTCOMES, try_word
from buddybird.teaching.words import add_word, change_word, delete_word

_HAS_REFERENCE = Exists(Reference.objects.filter(word=OuterRef("id")))
WORDS = (
    Word.objects.select_related("reference_order")
    .prefetch_related("alike__other")
    .annotate(
        reference_count=Count("references", filter=Q(references__origin=Reference.Origin.RECORDED)),
        preset=Exists(Word.objects.filter(household=None, key=OuterRef("key"), spoken_in=OuterRef("spoken_in"))),
        ready=_HAS_REFERENCE
        | Exists(presets().filter(word__key=OuterRef("key"), word__spoken_in=OuterRef("spoken_in"))),
    )
)


class WordWarningSerializer(ProblemSerializer):
    word = serializers.UUIDField(help_text="The other word.")


class WordSerializer(serializers.ModelSerializer):
    language = voices.Language()
    pronunciation = voices.Pronunciation()
    reference_count = serializers.IntegerField(read_only=True, help_text="Your own recordings.")
    preset = serializers.BooleanField(read_only=True, help_text="Staff keep this word too.")
    ready = serializers.BooleanField(read_only=True, help_text="Some reference serves it, so clips can be judged.")
    synthetic_references = voices.SpeechStateSerializer(source="reference_order", read_only=True, allow_null=True)
    warnings = serializers.SerializerMethodField(help_text="`sounds_alike`, for each word that it may be taken for.")

    class Meta:
        model = Word
        fields = [
            *("id", "text", "language", "pronunciation"),
            *("reference_count", "preset", "ready", "synthetic_references", "warnings", "created_at"),
        ]

    @extend_schema_field(WordWarningSerializer(many=True))
    def get_warnings(self, word: Word) -> list[dict[str, Any]]:
        return warnings_about(word)

    def create(self, validated_data: dict[str, Any]) -> Word:
        word = add_word(household=household_of(self.context["request"]), **validated_data)
        return get_object_or_404(WORDS, id=word.id)

    def update(self, instance: Word, validated_data: dict[str, Any]) -> Word:
        change_word(word=instance, **validated_data)
        return get_object_or_404(WORDS, id=instance.id)


class WordChangeSerializer(WordSerializer):
    text = serializers.CharField(read_only=True)


class TrySerializer(serializers.Serializer):
    audio = AudioFile(help_text=f"You, saying the word. Up to {MAX_SECONDS} s.")


class AttemptSerializer(serializers.Serializer):
    outcome = serializers.ChoiceField(TRY_OUTCOMES)
    recognised = serializers.BooleanField()
    message = serializers.CharField()
    word = serializers.UUIDField(help_text="The word that you tried, or the `other_word` that was heard.")
    word_text = serializers.CharField()
    score = serializers.FloatField(allow_null=True)
    start = serializers.FloatField(allow_null=True)
    end = serializers.FloatField(allow_null=True)


class WordViewSet(viewsets.ModelViewSet, HouseholdViewSet):
    """The words that you teach. A word's text is fixed. Deleting one deletes its references; clips keep its text."""

    http_method_names = ["get", "post", "patch", "delete", "head", "options"]
    queryset = WORDS

    def get_serializer_class(self) -> type[WordSerializer]:
        return WordChangeSerializer if self.action == "partial_update" else WordSerializer

    def perform_destroy(self, instance: Any) -> None:
        delete_word(word=instance)

    @extend_schema(request=TrySerializer, responses=AttemptSerializer)
    @action(detail=True, methods=["post"], url_path="try", parser_classes=[parsers.MultiPartParser])
    def try_it(self, request: Request, **_: Any) -> Response:
        """Say the word, and learn whether it would be recognised. Nothing is stored or counted."""
        word, audio = self.get_object(), validated(TrySerializer, request)["audio"]
        rates.REFERENCES.spend(household_of(request).id)
        return Response(AttemptSerializer(try_word(word=word, upload=Upload(audio))).data)


class PresetSerializer(serializers.ModelSerializer):
    class Meta:
        model = Word
        fields = ["text", "language", "pronunciation"]


class PresetViewSet(mixins.ListModelMixin, viewsets.GenericViewSet):
    """Words that need no recording of yours: teach one by its text, and staff's references serve it."""

    pagination_class = OldestFirst
    queryset = Word.objects.filter(_HAS_REFERENCE, household=None)
    serializer_class = PresetSerializer
