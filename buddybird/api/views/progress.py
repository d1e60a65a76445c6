from datetime import date
from typing import Any
from zoneinfo import ZoneInfo

from django.utils import timezone
from django.utils.translation import gettext as _
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from buddybird.api.access import household_of
from buddybird.api.fields import OwnedId
from buddybird.api.views.base import queried
from buddybird.households.models import Bird, Period
from buddybird.progress.learning import STATES
from buddybird.progress.report import USUAL_PERIODS, by_period, by_word, periods_between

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


class PeriodSerializer(serializers.Serializer):
    start = serializers.DateField()
    end = serializers.DateField(help_text="Its last day.")
    parrot_sounds = serializers.IntegerField()
    mimics = serializers.IntegerField(help_text="Utterances of words. One clip may hold several.")
    words = WordCountSerializer(many=True)
    best_clip = BestClipSerializer(allow_null=True)


class WordProgressSerializer(WordCountSerializer):
    bird = serializers.UUIDField()
    state = serializers.ChoiceField(STATES)
    first_mimic = FirstMimicSerializer(allow_null=True)
    best_clip = BestClipSerializer(allow_null=True)


class ProgressSerializer(serializers.Serializer):
    time_zone = serializers.CharField()
    period = serializers.ChoiceField(PERIODS)
    periods = PeriodSerializer(many=True, help_text="The oldest first, empty ones too.")
    words = WordProgressSerializer(many=True, help_text="For each bird, over all time.")


class ProgressView(APIView):
    @extend_schema(parameters=[ProgressQuery], responses=ProgressSerializer)
    def get(self, request: Request) -> Response:
        """What your birds said by day, week or month in the household's time zone, and what they have learned."""
        household, query = household_of(request), queried(ProgressQuery, request)
        period, since = Period(query["period"]), query.get("since")
        until = query.get("until") or timezone.localdate(timezone=ZoneInfo(household.time_zone))
        if since and since > until:
            raise serializers.ValidationError({"since": _("It must not be after the last day.")})
        birds = [query["bird"].id] if "bird" in query else list(household.birds.values_list("id", flat=True))
        words, zone = list(household.words.all()), ZoneInfo(household.time_zone)
        report = {
            "time_zone": household.time_zone,
            "period": period,
            "periods": by_period(birds=birds, words=words, period=period, spans=periods_between(period, since, until)),
            "words": [row for bird in birds for row in by_word(bird=bird, words=words, zone=zone)],
        }
        return Response(ProgressSerializer(report).data)
