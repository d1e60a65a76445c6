"""Where a clip holds what we played: by its waveform, whatever the clocks show, or else by the timetable."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta

from django.db.models import Max, Q
from django.utils import timezone

from buddybird.audio.decode import MAX_SECONDS, SAMPLE_RATE, AudioError, Samples
from buddybird.audio.echoes import find_echoes
from buddybird.audio.segment import Segment
from buddybird.households.locks import lock_household
from buddybird.households.models import Household, Reference
from buddybird.listening.models import Playback
from buddybird.listening.sounds import PracticeSound, sound_of
from buddybird.voices.models import Prompt

PLAYBACKS_KEPT = timedelta(days=7)
LATELY = timedelta(minutes=10)
MOST_SOUNDS = 24
# Seconds before and after a sound. A room rings on, and a time by the clock is less sure than one that was heard.
HEARD_MARGINS, TIMED_MARGINS = (0.05, 0.3), (0.4, 0.7)
LONGEST_DELAY = 2.5  # Of a camera's stream, or a wireless speaker.


def note_playback(*, household: Household, seconds: float) -> None:
    """Something in the home has begun to play one of its clips or recordings aloud."""
    starts_at = timezone.now() - timedelta(seconds=0.5)  # The request was that long on its way, at most.
    with lock_household(household.id):
        household.playbacks.create(starts_at=starts_at, end=seconds + 0.5)


def forget_old_playbacks() -> None:
    Playback.objects.filter(starts_at__lt=timezone.now() - PLAYBACKS_KEPT).delete()


def played_in(*, household: Household, samples: Samples, began_at: datetime | None = None) -> list[list[float]]:
    """For `Clip.played`. Give `began_at` only if it is meant to be by the server's clock."""
    duration = len(samples) / SAMPLE_RATE
    heard = {sound: starts for sound in _suspects(household, began_at) if (starts := _starts(sound, samples))}
    stretches = [
        _with_margins(start, sound.stretch.end - sound.stretch.start, HEARD_MARGINS)
        for sound, starts in heard.items()
        for start in starts
    ]
    if began_at:
        during = (began_at - timedelta(seconds=MAX_SECONDS + 2), began_at + timedelta(seconds=duration + 1))
        for playback in household.playbacks.filter(starts_at__range=during).select_related("reference", "prompt"):
            due, sound = (playback.starts_at - began_at).total_seconds(), sound_of(playback)
            if not (sound and any(abs(start - due) < LONGEST_DELAY for start in heard.get(sound, ()))):
                stretches.append(_with_margins(due, playback.seconds, TIMED_MARGINS))
    inside = (each for each in stretches if each.start < duration and each.end > 0)
    return sorted([round(max(each.start, 0), 3), round(min(each.end, duration), 3)] for each in inside)


def _suspects(household: Household, began_at: datetime | None) -> Iterator[PracticeSound]:
    """A clip that arrives when it says it was heard can hold only what was played lately."""
    now, playbacks = timezone.now(), household.playbacks.exclude(reference=None, prompt=None)
    if began_at and abs(now - began_at) < LATELY / 2:
        playbacks = playbacks.filter(starts_at__gt=now - LATELY)
    then = Q(starts_at__range=((began_at or now) - LATELY, (began_at or now) + LATELY))
    sounds = playbacks.values_list("reference", "prompt", "start", "end")
    latest = sounds.annotate(then=Max("starts_at", filter=then), last=Max("starts_at"))
    rows = sorted(latest, key=lambda row: (row[-2] is not None, row[-1]), reverse=True)[:MOST_SOUNDS]
    references = Reference.objects.in_bulk({row[0] for row in rows} - {None})
    prompts = Prompt.objects.in_bulk({row[1] for row in rows} - {None})
    for reference, prompt, start, end, *_times in rows:
        if recording := references.get(reference) or prompts.get(prompt):
            yield PracticeSound(recording, Segment(start, end))


def _starts(sound: PracticeSound, samples: Samples) -> list[float]:
    with suppress(FileNotFoundError, AudioError):
        return find_echoes(samples, sound.samples())
    return []


def _with_margins(start: float, seconds: float, margins: tuple[float, float]) -> Segment:
    return Segment(start - margins[0], start + seconds + margins[1])
