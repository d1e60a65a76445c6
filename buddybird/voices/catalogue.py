"""Which voices owners may choose from, and how one comes to be among them."""

import hashlib
import io
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from typing import Any

from django.core.files.base import ContentFile
from django.db import transaction

from buddybird.audio.decode import Samples, to_wav
from buddybird.audio.level import with_peak
from buddybird.common.outages import read_stored, using_storage
from buddybird.encoders.download import ModelError
from buddybird.households.models import Word
from buddybird.households.recordings import Upload, storing
from buddybird.registry.models import Kind, ModelVersion
from buddybird.registry.versions import arrays_of, register_version
from buddybird.voices.assessment.hearing import Hearing
from buddybird.voices.assessment.recordings import Recorded, pack_recordings, unpack_recordings
from buddybird.voices.bundle import Bundle
from buddybird.voices.contract import Synthesiser
from buddybird.voices.models import HeldOutSet, SpokenSample, Voice
from buddybird.voices.orders import retry_failed_orders
from buddybird.voices.shipped import NAMES, shipped_bundle, shipped_hearings
from buddybird.voices.speaking import clearest_first, no_voice


def register_bundle(bundle: Bundle, **fields: Any) -> ModelVersion:
    """None of its voices is offered until it has been heard."""
    return register_version(kind=Kind.VOICE, model=bundle, **fields)


def register_shipped_voices(say: Callable[[str], None]) -> None:
    """Clips can be judged without a voice, so one that will not download waits for the next start."""
    for name in NAMES:
        if not Voice.objects.filter(version__spec__name=name).exists():
            say(f"Preparing the voice {name}. This is done once.")
            try:
                record_hearings(register_bundle(shipped_bundle(name)), shipped_hearings(name))
            except ModelError as error:
                say(f"{error} Until then, {name} speaks no typed words.")


@transaction.atomic
def record_hearings(version: ModelVersion, hearings: Iterable[Hearing]) -> None:
    for hearing in hearings:
        found = {name: getattr(hearing, name) for name in ("phrases_cer", "held_out_cer", "vocoded_cer", "passed")}
        version.voices.update_or_create(
            speaker=hearing.speaker, language=hearing.language, accent=hearing.accent, defaults=found
        )
    retry_failed_orders()


def voices_for(word: Word) -> list[Voice]:
    """The clearest first. Raises VoiceError if its language has none."""
    language = word.spoken_in
    if voices := clearest_first(list(Voice.objects.offered().filter(language=language))):
        return voices
    raise no_voice(language)


def synthesiser_of(version: ModelVersion) -> Synthesiser:
    return _synthesiser(version.digest)


@lru_cache(maxsize=len(NAMES))
def _synthesiser(digest: str) -> Synthesiser:
    version = ModelVersion.objects.get(digest=digest)
    return Bundle(version.spec, arrays_of(version)).synthesiser()


def keep_recordings(name: str, recordings: Sequence[Recorded]) -> HeldOutSet:
    digest = hashlib.sha256(b"".join(each.text.encode() + each.samples.tobytes() for each in recordings)).hexdigest()
    if known := HeldOutSet.objects.filter(digest=digest).first():
        return known
    kept = HeldOutSet(name=name[-200:], digest=digest)
    with using_storage():
        kept.recordings.save(f"{digest}.npz", ContentFile(pack_recordings(recordings)), save=False)
    kept.save()
    return kept


def recordings_of(kept: HeldOutSet | None) -> list[Recorded]:
    return unpack_recordings(read_stored(kept.recordings)) if kept else []


def keep_sample(version: ModelVersion, samples: Samples) -> SpokenSample:
    upload = Upload(io.BytesIO(to_wav(with_peak(samples, 0.8))))
    if known := SpokenSample.objects.filter(version=version, sha256=upload.sha256).first():
        return known
    with storing(sample := SpokenSample(version=version, simulated=True), upload):
        sample.save(force_insert=True)
    return sample
