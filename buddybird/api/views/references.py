from typing import Any

from django.db.models import Model, QuerySet
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext_lazy as _
from drf_spectacular.utils import extend_schema_field
from rest_framework import parsers, serializers, viewsets

from buddybird.api import rates
from buddybird.api.access import household_of
from buddybird.api.fields import AudioFile, AudioLink
from buddybird.api.schema import ProblemSerializer
from buddybird.api.views.base import RecordingViewSet
from buddybird.households.models import Reference, Word
from buddybird.households.recordings import Upload
from buddybird.pipeline.teaching import delete_reference, record_reference

WARNINGS = {
    "clipped": _("The recording is so loud that it is distorted. Record it again, further from the microphone."),
    "unlike_others": _("This sounds unlike the word's other recordings. Check that it is the right word, said once."),
}


class ReferenceSerializer(serializers.ModelSerializer):
    audio = AudioFile()
    audio_url = AudioLink()
    warnings = serializers.SerializerMethodField(help_text="It was kept, but is worth recording again.")

    class Meta:
        model = Reference
        fields = ["id", "word", "audio", "audio_url", "origin", "duration", "warnings", "created_at"]
        read_only_fields = ["word", "origin"]

    @extend_schema_field(ProblemSerializer(many=True))
    def get_warnings(self, reference: Reference) -> list[dict[str, str]]:
        return [{"code": code, "message": str(WARNINGS[code])} for code in reference.warnings]

    def create(self, validated_data: dict[str, Any]) -> Reference:
        rates.REFERENCES.spend(household_of(self.context["request"]).id)
        return record_reference(upload=Upload(validated_data.pop("audio")), **validated_data)

    def update(self, instance: Reference, validated_data: dict[str, Any]) -> Reference:
        return self.create(validated_data | {"word": instance.word, "replaces": instance})


class ReferenceViewSet(viewsets.ModelViewSet, RecordingViewSet):
    """Recordings of a person saying the word, which clips are compared with.

    PUT replaces one in a single step, and answers with the new one, which has a new id.
    """

    household_path = "word__household"
    http_method_names = ["get", "post", "put", "delete", "head", "options"]
    parser_classes = [parsers.MultiPartParser]
    queryset = Reference.objects.all()
    serializer_class = ReferenceSerializer

    def get_word(self) -> Word:
        return get_object_or_404(household_of(self.request).words, id=self.kwargs["word_id"])

    def get_queryset(self) -> QuerySet[Model]:
        return super().get_queryset().filter(word=self.get_word())

    def perform_create(self, serializer: serializers.BaseSerializer) -> None:
        serializer.save(word=self.get_word())

    def perform_destroy(self, instance: Any) -> None:
        delete_reference(reference=instance)
