"""Celery tasks: speaking prompts and the references of words that have no recording, and comparing words."""

import time
from collections.abc import Callable
from typing import Any

from celery import Task
from django.conf import settings
from django.db import transaction

from buddybird.audio.decode import AudioError
from buddybird.celery import app
from buddybird.common.leases import Status
from buddybird.common.refusal import Refusal
from buddybird.enrolment.takes import find_missing_takes
from buddybird.households.locks import lock_household
from buddybird.households.models import Reference, Word
from buddybird.pipeline.tasks import waits_out_outages
from buddybird.teaching.likeness import compare_with_others
from buddybird.teaching.references import add_reference
from buddybird.voices.catalogue import voices_for
from buddybird.voices.errors import VoiceError, gettext_noop
from buddybird.voices.models import Prompt, ReferenceOrder, SpeechWork, Voice
from buddybird.voices.orders import wake_speaker
from buddybird.voices.prompts import make_prompt, spoken
from buddybird.voices.queue import SpeechTurns
from buddybird.voices.speaking import plan_references, pronunciation_for
from judging.reference_checks import check_reference

# It shares the clips' worker, where a verdict must not wait behind a flood of words.
SHIFT_SECONDS = 0.5

_turns = SpeechTurns()


def make_references(order: ReferenceOrder) -> None:
    """All appear together, so that no clip is judged by some of them, and none appears once the order is cancelled."""
    word, uploads = order.word, []

    def sounds_for(voice: Voice) -> str:
        return pronunciation_for(word.text, voice.language, word.pronunciation, voice.version.spec)

    for voice, sounds, delivery in plan_references(voices_for(word), sounds_for):
        uploads.append((voice, spoken(voice, sounds, delivery)))
        check_reference(uploads[-1][1].samples)
    with lock_household(word.household_id):
        order.finish()
        word.references.filter(origin=Reference.Origin.SYNTHETIC).delete()
        for voice, upload in uploads:
            source = f"{voice.version}, {voice}"
            add_reference(word=word, upload=upload, origin=Reference.Origin.SYNTHETIC, simulated=True, source=source)
    compare_with_others(word)


MAKERS: dict[Any, Callable[[Any], None]] = {Prompt: make_prompt, ReferenceOrder: make_references}


@app.task(name="pipeline.speak", bind=True)
@waits_out_outages
def speak(task: Task) -> None:
    """Woken by a request, and now and then by the clock, for work whose worker died or whose wake-up was lost."""
    deadline = time.monotonic() + SHIFT_SECONDS
    for model in MAKERS:
        model.requeue_overdue(fail=_fail)
    while work := _turns.next():
        if work.claim(worker=task.request.hostname or "", lease=settings.CLIP_LEASE):
            with work.attempt(fail=_fail, hopeless=(Refusal, AudioError)):
                MAKERS[type(work)](work)
        if time.monotonic() > deadline:
            return wake_speaker()


@app.task(name="pipeline.compare_word")
@waits_out_outages
def compare_word(word_id: str) -> None:
    if word := Word.objects.filter(id=word_id).first():
        find_missing_takes(word.references.all())
        compare_with_others(word)


@transaction.atomic
def _fail(work: SpeechWork, cause: Exception) -> None:
    error = _for_the_owner(cause)
    work.while_claimed().update(error_code=error.code, error=error.template, error_values=error.values)
    work.finish(Status.FAILED)
    if isinstance(work, ReferenceOrder):  # Any that it has were made before the word was changed.
        Reference.objects.filter(word=work.pk, origin=Reference.Origin.SYNTHETIC).delete()


def _for_the_owner(cause: Exception) -> VoiceError:
    if isinstance(cause, VoiceError):
        return cause
    if isinstance(cause, AudioError):
        return VoiceError(cause.code, gettext_noop("Spoken, that is too long or too quiet to serve as a word."))
    return VoiceError("failed", gettext_noop("The voice failed on this word at every attempt."))
