"""When an answer teaches something, the recent clips that it may decide are judged again."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from uuid import UUID

from django.db.models import F, Q, QuerySet
from django.utils import timezone

from buddybird.households.models import Clip, KnownVoice, Outcome, Reference
from buddybird.pipeline.naming import NEAR_MISS_SCORE
from buddybird.pipeline.queue import judge_again

RECENT = timedelta(days=3)
AROUND_AN_OLD_CLIP = timedelta(hours=12)
# Of each kind, so that one tap costs the workers a few seconds at most.
MOST_CLIPS = 30


@contextmanager
def judging_others_again(clip: Clip) -> Iterator[None]:
    """Around a change to what the clip teaches."""
    before = _lessons(clip)
    yield
    after = _lessons(clip)
    if not (birds := {bird for _id, bird in before ^ after}):
        return
    now, at = timezone.now(), clip.captured_at
    spans = [(now - RECENT, now + timedelta(days=1))]
    if at < now - RECENT:
        spans.append((at - AROUND_AN_OLD_CLIP, at + AROUND_AN_OLD_CLIP))
    others = Clip.objects.filter(household=clip.household_id).exclude(id=clip.id).exclude(audio="")
    if None not in birds:
        others = others.filter(Q(bird__in=birds) | Q(bird=None))
    # Praise may have rested on what was unlearned, or have gone to the person who is now known.
    praise_in_doubt = None in birds or bool(before - after)
    for span in spans:
        ids = _undecided(others.filter(captured_at__range=span), praise_in_doubt)
        judge_again(Clip.objects.filter(id__in=list(ids)))


def _lessons(clip: Clip) -> set[tuple[UUID, UUID | None]]:
    """The id of each voice and cut, and its bird, or None for a person."""
    voices, cuts = KnownVoice.objects.filter(clip=clip), Reference.objects.filter(cut_from=clip)
    return {*voices.values_list("id", "bird"), *cuts.values_list("id", "bird")}


def _undecided(clips: QuerySet[Clip], praise_in_doubt: bool) -> Iterator[UUID]:
    # By an expression, which has no index: the one on scores would walk all of the household's history.
    closest, newest = (F("score") + 0).desc(), "-captured_at"
    open_clips = clips.filter(reviewed=False, answered=False)
    matched = clips.filter(outcome=Outcome.MIMIC)
    for kind in (
        clips.filter(outcome=Outcome.MAYBE).order_by(closest),
        open_clips.filter(outcome=Outcome.NO_MIMIC)
        .alias(fit=F("score") + 0)
        .filter(fit__gte=NEAR_MISS_SCORE)
        .order_by(closest),
        open_clips.filter(outcome__in=[Outcome.NO_MIMIC, Outcome.NOT_PARROT], reason="person").order_by(newest),
        (matched if praise_in_doubt else matched.filter(bird=None)).order_by(newest),
    ):
        yield from kind.values_list("id", flat=True)[:MOST_CLIPS]
