from datetime import date
from typing import Any

from django.utils.translation import gettext as _
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from buddybird.api.access import household_of
from buddybird.api.fields import OwnedId
from buddybird.api.paging import NewestFirst
from buddybird.api.progress import progress_with_practice
from buddybird.api.views.base import HouseholdViewSet, queried
from buddybird.households.models import Bird, LearningEvent, Period
from buddybird.progress.learning import STATES
from buddybird.progress.matches import today_in
from buddybird.progress.report import USUAL_PERIODS
from buddybird.progress.states import event_text

PERIODS = [period.value for period in USUAL_PERIODS]


class Day(serializers.DateField):
    def to_internal_value(self, value: Any) -> date:
        if not 1900 <= (day := super().to_internal_value(value)).year <= 2999:
            raise serializers.ValidationError(_("Give a date between the years 1900 and 2999."))
        return day


class ProgressQuery(serializers.Serializer):
    period = serializers.ChoiceField(PERIODS, default="day")
    bird = OwnedId(Bird, required=False, help_text="By default, all birds together.")
    since = Day(required=False, help_text="A day in the first period. By default 30 days, 12 weeks or 12 months.")
    until = Day(required=False, help_text="A day in the last period. By default, today.")


class FirstMimicSerializer(serializers.Serializer):
    id = serializers.UUIDField(help_text="The clip's.")
    captured_at = serializers.DateTimeField()


class BestClipSerializer(FirstMimicSerializer):
    word_text = serializers.CharField()
    score = serializers.FloatField(allow_null=True)


class WordCountSerializer(serializers.Serializer):
    word = serializers.UUIDField(allow_null=True, help_text="Null for a word that you do not teach.")
    word_text = serializers.CharField()
    mimics = serializers.IntegerField()


class PracticeCountSerializer(serializers.Serializer):
    word = serializers.UUIDField()
    sessions = serializers.IntegerField()
    plays = serializers.IntegerField()


class PeriodSerializer(serializers.Serializer):
    start = serializers.DateField()
    end = serializers.DateField(help_text="Its last day.")
    parrot_sounds = serializers.IntegerField()
    mimics = serializers.IntegerField(help_text="Utterances of words. One clip may hold several.")
    words = WordCountSerializer(many=True)
    practice = PracticeCountSerializer(many=True)
    seconds_listened = serializers.IntegerField(help_text="By listeners. With none, silence says nothing of the bird.")
    best_clip = BestClipSerializer(allow_null=True)


class WordProgressSerializer(WordCountSerializer):
    bird = serializers.UUIDField()
    state = serializers.ChoiceField(STATES)
    state_title = serializers.CharField(help_text="In the request's language, like `state_text`.")
    state_text = serializers.CharField(help_text="What the state means, in a sentence.")
    state_since = serializers.DateTimeField(allow_null=True, help_text="Null until the bird has said the word.")
    first_mimic = FirstMimicSerializer(allow_null=True)
    best_clip = BestClipSerializer(allow_null=True)


class FirstWordSerializer(serializers.Serializer):
    bird = serializers.UUIDField()
    word = serializers.UUIDField(allow_null=True)
    word_text = serializers.CharField()
    clip = serializers.UUIDField()
    captured_at = serializers.DateTimeField()


class ProgressSerializer(serializers.Serializer):
    time_zone = serializers.CharField()
    period = serializers.ChoiceField(PERIODS)
    periods = PeriodSerializer(many=True, help_text="The oldest first, empty ones too.")
    words = WordProgressSerializer(many=True, help_text="For each bird, over all time.")
    first_words = FirstWordSerializer(many=True, help_text="The oldest first.")


class ProgressView(APIView):
    @extend_schema(parameters=[ProgressQuery], responses=ProgressSerializer)
    def get(self, request: Request) -> Response:
        """What your birds said by day, week or month in the household's time zone, and what they have learned."""
        household, query = household_of(request), queried(ProgressQuery, request)
        query["period"] = Period(query["period"])
        if query.get("since", date.min) > query.get("until", today_in(household)):
            raise serializers.ValidationError({"since": _("It must not be after the last day.")})
        return Response(ProgressSerializer(progress_with_practice(household=household, **query)).data)


class LearningEventSerializer(serializers.ModelSerializer):
    clip = serializers.UUIDField(source="clip_id", read_only=True, allow_null=True, help_text="Of a first word.")
    text = serializers.SerializerMethodField(help_text="A sentence, in the request's language.")

    class Meta:
        model = LearningEvent
        fields = ["id", "kind", "bird", "word_text", "clip", "happened_at", "text"]
        read_only_fields = ["kind", "bird", "word_text", "happened_at"]

    def get_text(self, event: LearningEvent) -> str:
        return event_text(event)


class LatestEvents(NewestFirst):
    time_field = "happened_at"


class LearningEventViewSet(mixins.ListModelMixin, HouseholdViewSet):
    """Each bird's first match of a word, and each change of a word's state, newest first."""

    pagination_class = LatestEvents
    queryset = LearningEvent.objects.select_related("bird")
    serializer_class = LearningEventSerializer
