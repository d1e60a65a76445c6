from collections.abc import Iterator, Sequence
from typing import Any

from django.db.models import Exists, OuterRef, QuerySet
from django.http import HttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import mixins, parsers, serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from buddybird.accounts.erasure import erase_clip
from buddybird.api import rates
from buddybird.api.access import household_of, user_of
from buddybird.api.clips import SHOWN_CLIPS, ClipSerializer, ClipUploadSerializer, FeedbackSerializer, receive_clip
from buddybird.api.fields import LocalTime, OwnedId, StatedBoolean
from buddybird.api.paging import Position
from buddybird.api.sorting import NewestOrBest, OrderQuery
from buddybird.api.views.base import RecordingViewSet, queried, validated
from buddybird.households.models import Bird, Clip, Household, Outcome, Word
from buddybird.households.moments import draw_clip
from buddybird.labelling.answers import move_clip
from buddybird.labelling.feedback import give_feedback, mark_clip, withdraw_feedback


class ClipFilter(serializers.Serializer):
    bird = OwnedId(Bird, required=False)
    word = OwnedId(
        Word,
        required=False,
        help_text="Mimics and maybes of this word, and clips that are no mimic but named it or came closest to it. "
        "By `score`, only clips whose best word it is.",
    )
    outcome = serializers.ChoiceField(Outcome.choices, required=False)
    since = LocalTime(required=False, help_text="Captured at or after this time.")
    until = LocalTime(required=False, help_text="Captured before this time.")
    kept = StatedBoolean(required=False)


class FilteredClips(NewestOrBest):
    """Finds a page's ids on indexes alone, and only then reads its rows."""

    def fetch(self, queryset: QuerySet, after: Position | None, count: int, view: Any) -> Sequence[Clip]:
        wanted = queried(ClipFilter, view.request)
        bounds = {"captured_at__gte": wanted.get("since"), "captured_at__lt": wanted.get("until")}
        during = {lookup: moment for lookup, moment in bounds.items() if moment}
        kept = wanted.get("kept")
        chosen = household_of(view.request), wanted.get("bird"), wanted.get("word"), wanted.get("outcome")
        found: set[Position] = set()
        for rows in (_sources_by_score if self.by_score else _sources)(*chosen):
            id_field = "id" if rows.model is Clip else "clip_id"
            if kept:  # They are few, so the query starts from their own index.
                same = rows.filter(captured_at=OuterRef("captured_at"), **{id_field: OuterRef("id")})
                # Any bound on the time makes SQLite prefer that index to the household's others.
                rows, id_field = chosen[0].clips.filter(Exists(same), kept=True, captured_at__year__gt=1), "id"
            elif kept is not None:
                rows = rows.filter(kept=False) if rows.model is Clip else rows.filter(clip__kept=False)
            few = bool(kept) or "since" in wanted
            found.update(self.positions(rows.filter(**during), after, count, id_field, few=few))
        ids = [clip_id for _key, clip_id in sorted(found, reverse=True)[:count]]
        clips = SHOWN_CLIPS.in_bulk(ids)
        return [clips[clip_id] for clip_id in ids if clip_id in clips]


def _sources_by_score(
    household: Household, bird: Bird | None, word: Word | None, outcome: str | None
) -> Iterator[QuerySet]:
    """A clip's score is its best word's, so that is the word that counts."""
    clips = bird.clips.all() if bird else Clip.objects.all() if word else household.clips.all()
    for each in [outcome] if outcome else Outcome.values:
        yield clips.filter(outcome=each, word=word) if word else clips.filter(outcome=each)


def _sources(household: Household, bird: Bird | None, word: Word | None, outcome: str | None) -> Iterator[QuerySet]:
    """Each is one range of one index. `bird` and `word` are known to be the household's."""
    if not word:
        clips = bird.clips.all() if bird else household.clips.all()
        yield clips.filter(outcome=outcome) if outcome else clips
        return
    clips = bird.clips.all() if bird else Clip.objects.all()
    for each in [outcome] if outcome else Outcome.values:
        if each == Outcome.MIMIC:
            yield word.mimics.filter(bird=bird) if bird else word.mimics.all()
        else:
            yield clips.filter(named_word=word, outcome=each)
        if each == Outcome.MAYBE:
            maybes = word.maybes.filter(bird=bird) if bird else word.maybes.all()
            yield maybes.filter(clip__outcome=outcome) if outcome else maybes
        if each == Outcome.NO_MIMIC:
            yield clips.filter(word=word, outcome=each)


class ClipChangeSerializer(serializers.Serializer):
    kept = StatedBoolean(required=False, help_text="Its audio never expires.")
    submitted = StatedBoolean(required=False, help_text="Staff may hear it, whatever `research` says.")
    bird = OwnedId(Bird, required=False, help_text="Move it to this bird.")


@extend_schema_view(list=extend_schema(parameters=[ClipFilter, OrderQuery]))
class ClipViewSet(mixins.ListModelMixin, mixins.RetrieveModelMixin, mixins.DestroyModelMixin, RecordingViewSet):
    """Sounds from beside the cage, and what they turned out to be."""

    pagination_class = FilteredClips
    queryset = SHOWN_CLIPS
    serializer_class = ClipSerializer

    def get_parsers(self) -> list[parsers.BaseParser]:
        return super().get_parsers() if self.detail else [parsers.MultiPartParser()]

    @extend_schema(request=ClipUploadSerializer, responses={201: ClipSerializer, 200: ClipSerializer})
    def create(self, request: Request) -> Response:
        """Queue a clip. The same audio under the same `client_id` answers 200 with the first clip."""
        rates.CLIPS.spend(household_of(request).id)
        status, clip = receive_clip(request.data, request)
        return Response(clip, status)

    def perform_destroy(self, instance: Any) -> None:
        erase_clip(instance)

    @extend_schema(request=ClipChangeSerializer, responses=ClipSerializer)
    def partial_update(self, request: Request, **_: Any) -> Response:
        """Keep a clip's audio, submit it to staff, or move it to another bird. Each can be taken back."""
        clip, changes = self.get_object(), validated(ClipChangeSerializer, request)
        bird = changes.pop("bird", None)
        mark_clip(clip=clip, **changes)
        if bird:
            move_clip(clip=clip, bird=bird)
        return self.retrieve(request)

    @extend_schema(responses={(200, "image/png"): OpenApiTypes.BINARY})
    @action(detail=True)
    def picture(self, request: Request, **_: Any) -> HttpResponse:
        """A spectrogram of all of it, on the mel scale up to 8 kHz."""
        return draw_clip(self.get_object())

    @extend_schema(request=FeedbackSerializer, responses=ClipSerializer)
    @action(detail=True, methods=["post"])
    def feedback(self, request: Request, **_: Any) -> Response:
        """Say whether the outcome is right. It stays as it is, but a mimic that is wrong is not counted."""
        give_feedback(clip=self.get_object(), user=user_of(request), **validated(FeedbackSerializer, request))
        return self.retrieve(request)

    @extend_schema(responses={204: None})
    @feedback.mapping.delete
    def delete_feedback(self, request: Request, **_: Any) -> Response:
        """Take the feedback back."""
        withdraw_feedback(clip=self.get_object())
        return Response(status=204)
