from typing import Any

from django.db.models import Model, QuerySet
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema, extend_schema_field, extend_schema_view
from rest_framework import parsers, serializers, viewsets
from rest_framework.request import Request
from rest_framework.response import Response

from buddybird.api import rates
from buddybird.api.access import household_of
from buddybird.api.fields import AudioFile, AudioLink
from buddybird.api.schema import ProblemSerializer
from buddybird.api.views.base import RecordingViewSet, validated
from buddybird.enrolment.takes import find_missing_takes
from buddybird.households.models import Reference, Word
from buddybird.households.recordings import Upload
from buddybird.teaching.references import MAX_TAKES, WARNINGS, correct_takes, delete_reference, record_reference


class TakeSerializer(serializers.Serializer):
    start = serializers.FloatField(min_value=0, help_text="Seconds into the recording.")
    end = serializers.FloatField(min_value=0)


class CorrectionSerializer(serializers.Serializer):
    takes = serializers.ListField(
        child=TakeSerializer(),
        min_length=1,
        max_length=MAX_TAKES,
        allow_null=True,
        help_text="Each stretch in which the word is said. Null has them found again.",
    )


class ReferenceSerializer(serializers.ModelSerializer):
    audio = AudioFile()
    audio_url = AudioLink()
    takes = serializers.SerializerMethodField(help_text="The stretches that serve as the word.")
    warnings = serializers.SerializerMethodField(help_text="It was kept, but is worth recording again.")

    class Meta:
        model = Reference
        fields = [
            *("id", "word", "audio", "audio_url", "origin", "duration"),
            *("takes", "corrected", "warnings", "created_at"),
        ]
        read_only_fields = ["word", "origin"]

    @extend_schema_field(TakeSerializer(many=True))
    def get_takes(self, reference: Reference) -> list[dict[str, float]]:
        return [{"start": start, "end": end} for start, end in reference.takes or [(0, reference.duration)]]

    @extend_schema_field(ProblemSerializer(many=True))
    def get_warnings(self, reference: Reference) -> list[dict[str, str]]:
        return [{"code": code, "message": str(WARNINGS[code])} for code in reference.warnings]

    def create(self, validated_data: dict[str, Any]) -> Reference:
        rates.REFERENCES.spend(household_of(self.context["request"]).id)
        return record_reference(upload=Upload(validated_data.pop("audio")), **validated_data)

    def update(self, instance: Reference, validated_data: dict[str, Any]) -> Reference:
        return self.create(validated_data | {"word": instance.word, "replaces": instance})


_AS_UPLOAD = extend_schema(request={"multipart/form-data": ReferenceSerializer})


@extend_schema_view(create=_AS_UPLOAD, update=_AS_UPLOAD)
class ReferenceViewSet(viewsets.ModelViewSet, RecordingViewSet):
    """Recordings of a person saying the word, which clips are compared with.

    PUT replaces one in a single step, and answers with the new one, which has a new id.
    """

    household_path = "word__household"
    http_method_names = ["get", "post", "put", "patch", "delete", "head", "options"]
    parser_classes = [parsers.MultiPartParser, parsers.JSONParser]
    queryset = Reference.objects.all()
    serializer_class = ReferenceSerializer

    def get_word(self) -> Word:
        return get_object_or_404(household_of(self.request).words, id=self.kwargs["word_id"])

    def get_queryset(self) -> QuerySet[Model]:
        word = self.get_word()
        if self.action in ("list", "retrieve"):
            find_missing_takes(word.references.all())
        return super().get_queryset().filter(word=word)

    @extend_schema(request={"application/json": CorrectionSerializer}, responses=ReferenceSerializer)
    def partial_update(self, request: Request, *args: Any, **kwargs: Any) -> Response:
        """Correct where the word is in a recording. The word's other recordings are then searched again."""
        reference, takes = self.get_object(), validated(CorrectionSerializer, request)["takes"]
        rates.REFERENCES.spend(household_of(request).id)
        corrected = correct_takes(reference=reference, takes=takes and [(take["start"], take["end"]) for take in takes])
        return Response(ReferenceSerializer(corrected, context={"request": request}).data)

    def perform_create(self, serializer: serializers.BaseSerializer) -> None:
        serializer.save(word=self.get_word())

    def perform_destroy(self, instance: Any) -> None:
        delete_reference(reference=instance)
