"""Running the models on a stored clip."""

import faulthandler
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from django.conf import settings

from buddybird.engine.results import Verdict
from buddybird.enrolment.vocabulary import Vocabulary, enrol, vocabulary_for
from buddybird.households.models import Clip
from buddybird.households.recordings import samples_of
from buddybird.registry.loading import LoadedModels

STDERR = 2


@dataclass(frozen=True)
class Detection:
    """A verdict, and what it was reached with."""

    verdict: Verdict
    loaded: LoadedModels
    vocabulary: Vocabulary
    seconds: float


def detect(clip: Clip, loaded: LoadedModels) -> Detection:
    """Never call it inside a transaction: on SQLite that would stop every other writer."""
    vocabulary = vocabulary_for(clip)
    named = next((word.text for word in vocabulary.words if word.word_id == clip.named_word_id), None)
    samples, enrolment = samples_of(clip), enrol(vocabulary, loaded)
    began = time.perf_counter()
    with _dying_if_stuck():
        verdict = loaded.engine.assess(samples, enrolment, named)
    return Detection(verdict, loaded, vocabulary, time.perf_counter() - began)


@contextmanager
def _dying_if_stuck() -> Iterator[None]:
    """Native code cannot be interrupted, so a hang is turned into a crash, which fails its clip alone."""
    faulthandler.dump_traceback_later(settings.STUCK_SECONDS, exit=True, file=STDERR)
    try:
        yield
    finally:
        faulthandler.cancel_dump_traceback_later()
