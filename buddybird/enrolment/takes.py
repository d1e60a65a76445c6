"""Where the word is in each of its recordings. They are searched together, so a new one can move the others' takes."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Self
from uuid import UUID

from django.db.models import QuerySet

from buddybird.audio.decode import AudioError, Samples
from buddybird.audio.segment import Segment
from buddybird.common.refusal import Refusal
from buddybird.engine.takes import Takes, find_takes
from buddybird.households.locks import lock_household
from buddybird.households.models import Reference, Word
from buddybird.households.pool import fill_pool
from buddybird.households.recordings import samples_of
from buddybird.registry.loading import limit_threads

logger = logging.getLogger(__name__)

_FOUND_WARNINGS = ("unlike_others", "word_not_found")


@dataclass(frozen=True)
class Take:
    """One saying of a word: a stretch of a reference, or all of it. Its `str` is what results and encodings store."""

    reference_id: UUID
    segment: Segment | None = None

    def __str__(self) -> str:
        stretch = f" {self.segment.start} {self.segment.end}" if self.segment else ""
        return f"{self.reference_id}{stretch}"

    @classmethod
    def named(cls, name: str) -> Self:
        reference_id, *seconds = name.split()
        return cls(UUID(reference_id), Segment(*map(float, seconds)) if seconds else None)

    def cut(self, samples: Samples) -> Samples:
        return self.segment.cut(samples) if self.segment else samples


def takes_of(reference_id: UUID, stored: Sequence[Sequence[float]] | None) -> list[Take]:
    """From `Reference.takes`. Where that has none, the whole recording serves."""
    return [Take(reference_id, Segment(start, end)) for start, end in stored or ()] or [Take(reference_id)]


def recordings_of(word: Word) -> QuerySet[Reference]:
    return Reference.objects.filter(word=word, origin=Reference.Origin.RECORDED)


def readable_samples(reference: Reference) -> Samples | None:
    try:
        return samples_of(reference)
    except (FileNotFoundError, AudioError) as error:
        logger.error("Reference %s cannot be used: %s", reference.id, error)
        return None


def search(recordings: Sequence[Reference], *uploads: Samples) -> list[Takes | None]:
    """For each recording and then each upload; None where the audio is lost. It runs a model, so hold no lock."""
    limit_threads()
    audio = [*map(readable_samples, recordings), *uploads]
    readable = {index: samples for index, samples in enumerate(audio) if samples is not None}
    known = {
        position: [Segment(start, end) for start, end in recordings[index].takes or ()]
        for position, index in enumerate(readable)
        if index < len(recordings) and recordings[index].corrected
    }
    found = dict(zip(readable, find_takes(list(readable.values()), known) if readable else (), strict=True))
    return [found.get(index) for index in range(len(audio))]


def as_stored(segments: Sequence[Segment]) -> list[list[float]]:
    return [[round(float(each.start), 3), round(float(each.end), 3)] for each in segments]


def warnings_of(found: Takes) -> list[str]:
    return ["word_not_found"] if not found.segments else [] if found.agrees else ["unlike_others"]


def store_takes(word: Word, recordings: Sequence[Reference], found: Sequence[Takes | None]) -> bool:
    """False, with nothing stored, if the word's recordings or their corrections have changed since the search."""

    def searched(rows: Sequence[Reference]) -> dict[UUID, object]:
        return {row.id: row.corrected and row.takes for row in rows}

    with lock_household(word.household_id):
        if searched(list(recordings_of(word))) != searched(recordings):
            return False
        for recording, takes in zip(recordings, found, strict=True):
            kept = [code for code in recording.warnings if code not in _FOUND_WARNINGS]
            stretches = recording.takes if recording.corrected else as_stored(takes.segments if takes else ())
            if stretches != recording.takes:
                recording.encodings.all().delete()
            recording.takes, recording.warnings = stretches, kept + (warnings_of(takes) if takes else [])
            Reference.objects.filter(id=recording.id).update(takes=recording.takes, warnings=recording.warnings)
        fill_pool(word.key, word.spoken_in)
    return True


def refresh_takes(word: Word) -> None:
    while True:
        recordings = list(recordings_of(word))
        if store_takes(word, recordings, search(recordings)):
            return


def find_missing_takes(references: QuerySet[Reference]) -> None:
    """Of recordings that were stored unsearched: by an import, by staff, or by an earlier release."""
    unsearched = references.filter(origin=Reference.Origin.RECORDED, takes__isnull=True)
    for word in Word.objects.filter(id__in=unsearched.values("word")):
        with suppress(Refusal):  # Its household is being erased.
            refresh_takes(word)
