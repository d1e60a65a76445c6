"""Each take and each known voice is encoded once for each version."""

import logging
import threading
from collections import OrderedDict
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypeVar
from uuid import UUID

from django.core.exceptions import ObjectDoesNotExist
from django.db import IntegrityError
from django.db.models import QuerySet

from buddybird.audio.decode import AudioError, Samples
from buddybird.audio.segment import Segment
from buddybird.common.refusal import Refusal
from buddybird.enrolment.takes import Take, find_missing_takes, takes_of
from buddybird.fitting.examples import Progress, quietly
from buddybird.households.locks import lock_household, require
from buddybird.households.models import KnownVoice, Reference
from buddybird.households.recordings import samples_of
from buddybird.registry.loading import LoadedJudge, LoadedModels
from buddybird.registry.models import ModelVersion
from gating.voices import VoiceSample
from judging.models import Encoding
from judging.words import EncodedReference

logger = logging.getLogger(__name__)

Excerpt = Take | UUID  # A take, or the id of a KnownVoice.
Wanted = TypeVar("Wanted", bound=Excerpt)
Encoded = TypeVar("Encoded", EncodedReference, VoiceSample)

KEPT_IN_MEMORY = 8000  # About 60 MB: the takes and voices of 200 households that have taught six words.
_recent: OrderedDict[tuple[str, Excerpt], Any] = OrderedDict()
_using_recent = threading.Lock()  # A web process has threads. No model runs under it.


@dataclass(frozen=True)
class Source:
    """An excerpt's audio, and the row whose erasure takes the encoding with it."""

    samples: Samples
    household_id: UUID | None
    reference: Reference | None = None
    voice: KnownVoice | None = None


def encoded_takes(takes: Collection[Take], judge: LoadedJudge) -> dict[Take, EncodedReference]:
    def encode(source: Source) -> EncodedReference:
        is_mimic = source.reference and source.reference.origin == Reference.Origin.MIMIC
        return (judge.model.encode_mimic if is_mimic else judge.model.encode_reference)(source.samples)

    return _encoded(takes, judge.version, encode, EncodedReference)


def encoded_voices(excerpts: Collection[Excerpt], loaded: LoadedModels) -> dict[Excerpt, VoiceSample]:
    engine = loaded.engine

    def encode(source: Source) -> VoiceSample:
        samples, voice = source.samples, source.voice
        if voice and voice.bird_id and voice.end - voice.start >= voice.clip.duration:
            # Nobody said where the bird spoke, and the clip may also hold whoever prompted it.
            samples = engine.locate(samples, engine.enrol([]), "").cut(samples)
        return engine.gate.encode_voice(samples)

    return _encoded(excerpts, loaded.gate_point.version, encode, VoiceSample)


def encode_ahead(reference_id: UUID, loaded: LoadedModels) -> None:
    """With its word's others, whose takes it may have moved."""
    references = Reference.objects.filter(word__references=reference_id)
    find_missing_takes(references)
    encoded_takes(_takes_in(references), loaded.judge)
    encoded_voices(_takes_in(references.exclude(origin=Reference.Origin.MIMIC).exclude(word__household=None)), loaded)


def encode_active_references(judge: LoadedJudge, progress: Progress | None = None) -> None:
    """`progress(done, total)` is called after each reference, and may raise to stop."""
    lacking = list(Reference.objects.active().exclude(encodings__version=judge.version).values_list("id", flat=True))
    for done, reference_id in enumerate(lacking, 1):
        reference = Reference.objects.filter(id=reference_id)
        find_missing_takes(reference)
        encoded_takes(_takes_in(reference), judge)
        (progress or quietly)(done, len(lacking))


def _takes_in(references: QuerySet[Reference]) -> list[Take]:
    return [take for row in references.values_list("id", "takes") for take in takes_of(*row)]


def _encoded(
    wanted: Collection[Wanted], version: ModelVersion, encode: Callable[[Source], Encoded], kind: type[Encoded]
) -> dict[Wanted, Encoded]:
    """From memory, else from the database, else encoded now. One whose audio is lost is left out."""
    with _using_recent:
        found = {each: _recent[version.digest, each] for each in wanted if (version.digest, each) in _recent}
    if lacking := {str(each): each for each in wanted if each not in found}:
        stored = dict(Encoding.objects.filter(version=version, name__in=lacking).values_list("name", "data"))
        for name, excerpt in lacking.items():
            # A new one is read back too, so that the first clip is scored against exactly what later ones are.
            if data := stored.get(name) or _encode(excerpt, version, encode):
                found[excerpt] = kind.from_bytes(bytes(data))
    with _using_recent:
        for excerpt, encoded in found.items():
            _recent[version.digest, excerpt] = encoded
            _recent.move_to_end((version.digest, excerpt))
        while len(_recent) > KEPT_IN_MEMORY:
            _recent.popitem(last=False)
    return found


def _encode(excerpt: Excerpt, version: ModelVersion, encode: Callable[[Source], Encoded]) -> bytes | None:
    try:
        source = _source_of(excerpt)
    except ObjectDoesNotExist:
        return None
    except (FileNotFoundError, AudioError) as error:
        logger.error("The audio of %s cannot be used: %s", excerpt, error)
        return None
    data = encode(source).to_bytes()
    # Under the lock, so that a deletion which has collected its cascade does not trip over this row.
    with suppress(Refusal, IntegrityError), lock_household(source.household_id):
        require(source.reference, source.voice)
        row = Encoding(name=str(excerpt), version=version, reference=source.reference, voice=source.voice, data=data)
        Encoding.objects.bulk_create([row], ignore_conflicts=True)
    return data


def _source_of(excerpt: Excerpt) -> Source:
    if isinstance(excerpt, Take):
        reference = Reference.objects.select_related("word").get(id=excerpt.reference_id)
        return Source(excerpt.cut(samples_of(reference)), reference.word.household_id, reference=reference)
    voice = KnownVoice.objects.select_related("clip").get(id=excerpt)
    return Source(Segment(voice.start, voice.end).cut(samples_of(voice.clip)), voice.household_id, voice=voice)
