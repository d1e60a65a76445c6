"""Running the models on a stored clip."""

import faulthandler
import time
from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass, replace
from uuid import UUID

from django.conf import settings

from buddybird.audio.decode import Samples
from buddybird.engine.results import Verdict
from buddybird.enrolment.vocabulary import Vocabulary, enrol, vocabulary_for
from buddybird.households.models import Clip, Outcome
from buddybird.households.recordings import samples_of
from buddybird.pipeline.naming import Speaker, speaker_in
from buddybird.pipeline.reasons import PLAYED
from buddybird.registry.loading import LoadedModels

STDERR = 2


@dataclass(frozen=True)
class Detection:
    """A verdict, and what it was reached with."""

    verdict: Verdict
    loaded: LoadedModels
    vocabulary: Vocabulary
    seconds: float
    speaker: Speaker | None = None  # Where the clip names no bird: the one whose voice and references were used.


def detect(clip: Clip, loaded: LoadedModels) -> Detection:
    """Never call it inside a transaction: on SQLite that would stop every other writer."""
    samples, bird_id = samples_of(clip), given_bird(clip)
    first = _assess(as_spoken_by(clip, bird_id), samples, loaded)
    if bird_id or not (speaker := speaker_in(clip, samples, first.verdict, loaded)):
        return first
    second = _assess(as_spoken_by(clip, speaker.bird_id), samples, loaded)
    return replace(second, speaker=speaker, seconds=first.seconds + second.seconds)


def given_bird(clip: Clip) -> UUID | None:
    """A bird that was told by its voice is told afresh with each result."""
    return None if clip.bird_source == Clip.BirdSource.VOICE else clip.bird_id


def as_spoken_by(clip: Clip, bird_id: UUID | None) -> Clip:
    supposed = copy(clip)
    supposed.bird_id = bird_id
    return supposed


def _assess(clip: Clip, samples: Samples, loaded: LoadedModels) -> Detection:
    vocabulary = vocabulary_for(clip)
    named = next((word.text for word in vocabulary.words if word.word_id == clip.named_word_id), None)
    enrolment = enrol(vocabulary, loaded)
    began = time.perf_counter()
    with _dying_if_stuck():
        verdict = loaded.engine.assess(samples, enrolment, named)
    if clip.played and verdict.outcome in (Outcome.TOO_QUIET, Outcome.NOT_PARROT):
        verdict = replace(verdict, outcome=Outcome.NOT_PARROT, reason=PLAYED)
    return Detection(verdict, loaded, vocabulary, time.perf_counter() - began)


@contextmanager
def _dying_if_stuck() -> Iterator[None]:
    """Native code cannot be interrupted, so a hang is turned into a crash, which fails its clip alone."""
    faulthandler.dump_traceback_later(settings.STUCK_SECONDS, exit=True, file=STDERR)
    try:
        yield
    finally:
        faulthandler.cancel_dump_traceback_later()
