"""Running the models on a stored clip, and writing down what they said."""

import faulthandler
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.conf import settings

from buddybird.audio.decode import Samples
from buddybird.engine.engine import Enrolment
from buddybird.engine.results import Verdict
from buddybird.enrolment.vocabulary import Vocabulary, enrol, vocabulary_for
from buddybird.households.models import Clip, Outcome
from buddybird.households.recordings import samples_of
from buddybird.pipeline.models import Result
from buddybird.prepared import Update, prepared_update
from buddybird.registry.loading import LoadedModels
from gating.models import GateResult
from judging.models import Judgement, as_json

KEPT_RUNNERS_UP = 5
STDERR = 2


@dataclass(frozen=True)
class ModelInputs:
    """All that the models need, read from the database and the storage."""

    loaded: LoadedModels
    vocabulary: Vocabulary
    samples: Samples
    enrolment: Enrolment
    named: str | None


@dataclass(frozen=True)
class Assessment:
    verdict: Verdict
    loaded: LoadedModels
    vocabulary: Vocabulary
    seconds: float


def gather(clip: Clip, loaded: LoadedModels) -> ModelInputs:
    """Never call this or `assess` inside a transaction: on SQLite that would stop every other writer."""
    vocabulary = vocabulary_for(clip)
    named = next((entry.text for entry in vocabulary.words if entry.word_id == clip.named_word_id), None)
    return ModelInputs(loaded, vocabulary, samples_of(clip), enrol(vocabulary, loaded), named)


def assess(case: ModelInputs) -> Assessment:
    began = time.perf_counter()
    with _dying_if_stuck():
        verdict = case.loaded.engine.assess(case.samples, case.enrolment, case.named)
    return Assessment(verdict, case.loaded, case.vocabulary, time.perf_counter() - began)


@contextmanager
def _dying_if_stuck() -> Iterator[None]:
    """Native code cannot be interrupted, so a hang is turned into a crash, which fails its clip alone."""
    faulthandler.dump_traceback_later(settings.STUCK_SECONDS, exit=True, file=STDERR)
    try:
        yield
    finally:
        faulthandler.cancel_dump_traceback_later()


def record(clip: Clip, assessment: Assessment, **fields: Any) -> Result:
    """Add the result: the current one, unless `fields` say `state=Result.State.SHADOW`."""
    verdict, loaded = assessment.verdict, assessment.loaded
    gate = GateResult.objects.create(
        clip=clip,
        point=loaded.gate_point,
        loudness_dbfs=verdict.loudness_dbfs,
        score=verdict.gate_score,
        passed=verdict.outcome not in (Outcome.TOO_QUIET, Outcome.NOT_PARROT),
    )
    judgement = None
    if verdict.best:
        misses = [each for each in verdict.utterances if each.decision == "miss"]
        kept = [each for each in verdict.utterances if each.decision != "miss"] + misses[:KEPT_RUNNERS_UP]
        judgement = Judgement.objects.create(
            clip=clip, point=loaded.judge_point, score=verdict.best.score, candidates=list(map(as_json, kept))
        )
    said = {"outcome": verdict.outcome, "reason": verdict.reason}
    return add_result(clip, **said, gate=gate, judgement=judgement, seconds=assessment.seconds, **fields)


def add_result(clip: Clip, *, state: str = Result.State.CURRENT, **fields: Any) -> Result:
    if state == Result.State.CURRENT:
        _supersede(clip=clip.id)
    return Result.objects.create(clip=clip, state=state, **fields)


@prepared_update
def _supersede(*, clip: UUID) -> Update:
    return Result.objects.filter(clip=clip, state=Result.State.CURRENT), {"state": Result.State.SUPERSEDED}
