from typing import Any
from uuid import UUID

from django.db.models import Model, QuerySet
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import mixins, serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from buddybird.api import rates
from buddybird.api.access import household_of, user_of
from buddybird.api.clips import SHOWN_CLIPS, ClipSerializer
from buddybird.api.fields import OwnedId
from buddybird.api.utterances import AnswerSerializer, MomentSerializer, ReasonSerializer
from buddybird.api.views.base import HouseholdViewSet, validated
from buddybird.households.models import Answer, Bird, Clip, Maybe, Mimic, Sound, Word
from buddybird.households.moments import find_utterance
from buddybird.labelling.answers import add_answer, undo_answer
from buddybird.labelling.questions import (
    DAILY_QUESTIONS,
    answered_today,
    open_questions,
    question_text,
    skip_question,
)

QUESTION_KINDS = ["maybe", "which_bird"]


class NewAnswerSerializer(serializers.Serializer):
    said = serializers.ChoiceField(Sound.choices, help_text="`other_word` is one that you do not teach.")
    word = OwnedId(Word, required=False, allow_null=True, help_text="Which word, where `said` is `word`.")
    bird = OwnedId(Bird, required=False, allow_null=True, help_text="By default, the clip's.")
    start = serializers.FloatField(
        required=False,
        allow_null=True,
        help_text="Seconds. Without a stretch, it is about the one that fits `word` best, or else the whole clip.",
    )
    end = serializers.FloatField(required=False, allow_null=True)


class AnsweredSerializer(AnswerSerializer):
    clip = ClipSerializer(read_only=True, help_text="As it is now.")

    class Meta(AnswerSerializer.Meta):
        fields = [*AnswerSerializer.Meta.fields, "clip"]


class AnswerViewSet(mixins.ListModelMixin, mixins.DestroyModelMixin, HouseholdViewSet):
    """What you heard in a clip. An answer outranks the model, and staff's label outranks both."""

    queryset = Answer.objects.select_related("undo")
    serializer_class = AnswerSerializer

    def get_clip(self) -> Clip:
        return get_object_or_404(household_of(self.request).clips, id=self.kwargs["clip_id"])

    def get_queryset(self) -> QuerySet[Model]:
        return Answer.objects.filter(clip=self.get_clip()).select_related("undo")

    @extend_schema(request=NewAnswerSerializer, responses={201: AnsweredSerializer, 200: AnsweredSerializer})
    def create(self, request: Request, **_: Any) -> Response:
        """It teaches your bird's voice and words. The same answer twice running is one answer, and gets 200."""
        clip, given = self.get_clip(), validated(NewAnswerSerializer, request)
        rates.REFERENCES.spend(clip.household_id)
        answer, is_new = add_answer(clip=clip, user=user_of(request), **given)
        answer.clip = get_object_or_404(SHOWN_CLIPS, id=clip.id)
        return Response(AnsweredSerializer(answer, context={"request": request}).data, 201 if is_new else 200)

    def perform_destroy(self, instance: Any) -> None:
        undo_answer(answer=instance, user=user_of(self.request))


class QuestionSerializer(MomentSerializer):
    kind = serializers.SerializerMethodField(help_text="`which_bird` is a match of no known bird.")
    text = serializers.SerializerMethodField(help_text="The question, in the request's language.")
    reason = ReasonSerializer(read_only=True, allow_null=True, help_text="What is in doubt about a maybe.")

    class Meta:
        model = Maybe
        fields = [*MomentSerializer.FIELDS, "kind", "text", "reason"]
        read_only_fields = ["clip", "bird", "word", "word_text", "score", "start", "end", "captured_at"]

    @extend_schema_field(serializers.ChoiceField(QUESTION_KINDS))
    def get_kind(self, question: Maybe | Mimic) -> str:
        return QUESTION_KINDS[isinstance(question, Mimic)]

    def get_text(self, question: Maybe | Mimic) -> str:
        return question_text(question)


class QuestionsSerializer(serializers.Serializer):
    results = QuestionSerializer(many=True, help_text="The most useful first.")
    answered_today = serializers.IntegerField()
    daily_limit = serializers.IntegerField()


class QuestionsView(APIView):
    @extend_schema(operation_id="questions_list", responses=QuestionsSerializer)
    def get(self, request: Request) -> Response:
        """Today's few questions. Answer one at `clips/ID/answers/`, with its `start` and `end`."""
        household = household_of(request)
        questions = {
            "results": open_questions(household=household),
            "answered_today": answered_today(household=household),
            "daily_limit": DAILY_QUESTIONS,
        }
        return Response(QuestionsSerializer(questions, context={"request": request}).data)


class QuestionView(APIView):
    @extend_schema(responses={204: None})
    def delete(self, request: Request, id: UUID) -> Response:
        """You cannot tell. It stays a maybe, and is not asked about again."""
        skip_question(utterance=find_utterance(household=household_of(request), uid=id))
        return Response(status=204)
