from collections.abc import Iterator, Sequence
from typing import Any

from django.db.models import QuerySet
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
from buddybird.api.paging import NewestFirst, Position
from buddybird.api.views.base import RecordingViewSet, queried, validated
from buddybird.households.models import Bird, Clip, Outcome, Word
from buddybird.labelling.feedback import give_feedback, mark_clip, withdraw_feedback


class ClipFilter(serializers.Serializer):
    bird = OwnedId(Bird, required=False)
    word = OwnedId(
        Word,
        required=False,
        help_text="Mimics and maybes of this word, and clips that are no mimic but named it or came closest to it.",
    )
    outcome = serializers.ChoiceField(Outcome.choices, required=False)
    since = LocalTime(required=False, help_text="Captured at or after this time.")
    until = LocalTime(required=False, help_text="Captured before this time.")


class FilteredClips(NewestFirst):
    """Finds a page's ids on indexes alone, and only then reads its rows."""

    time_field = "captured_at"
    page_size = 50

    def fetch(self, queryset: QuerySet, after: Position | None, count: int, view: Any) -> Sequence[Clip]:
        wanted = queried(ClipFilter, view.request)
        bounds = {"captured_at__gte": wanted.get("since"), "captured_at__lt": wanted.get("until")}
        during = {lookup: moment for lookup, moment in bounds.items() if moment}
        found: set[Position] = set()
        for rows in _sources(view.request, wanted.get("bird"), wanted.get("word"), wanted.get("outcome")):
            id_field = "id" if rows.model is Clip else "clip_id"
            positions = self.following(rows.filter(**during), after, id_field).values_list("captured_at", id_field)
            found.update(positions.distinct()[:count])  # A clip has a row for each utterance.
        ids = [clip_id for _moment, clip_id in sorted(found, reverse=True)[:count]]
        clips = SHOWN_CLIPS.in_bulk(ids)
        return [clips[clip_id] for clip_id in ids if clip_id in clips]


def _sources(request: Request, bird: Bird | None, word: Word | None, outcome: str | None) -> Iterator[QuerySet]:
    """Each is one range of one index. `bird` and `word` are known to be the household's."""
    if not word:
        clips = bird.clips.all() if bird else household_of(request).clips.all()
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


@extend_schema_view(list=extend_schema(parameters=[ClipFilter]))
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
        """Keep a clip's audio, or submit it to staff. Either can be taken back."""
        mark_clip(clip=self.get_object(), **validated(ClipChangeSerializer, request))
        return self.retrieve(request)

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
