"""A mimic that someone has confirmed becomes a reference for that bird, whose voice no person's recording has."""

import io
import logging
from uuid import UUID

from buddybird.audio.decode import SAMPLE_RATE, AudioError, to_wav
from buddybird.common.outages import StorageOutage
from buddybird.common.refusal import Refusal
from buddybird.common.spelling import word_key
from buddybird.enrolment.vocabulary import SERVED_CUTS
from buddybird.households.locks import lock_household
from buddybird.households.models import Bird, Clip, Household, Reference, Word
from buddybird.households.recordings import Upload, samples_of
from buddybird.pipeline.adaptation import drop_unconfirmed_cuts, place_of, was_played
from buddybird.pipeline.annotation import Said, annotate
from buddybird.teaching.references import add_reference

logger = logging.getLogger(__name__)

STORED_CUTS = 2 * SERVED_CUTS  # So that an older one steps back in after an undo.


def cut_confirmed_mimics(clip: Clip) -> None:
    """Call it after the transaction of the label or answer, which stands whether or not a cut can be made."""
    if clip.household.kind != Household.Kind.HOME:
        return
    annotation = annotate(clip)
    for places in (*annotation.labels.values(), *annotation.answers.values()):
        place, bird_id = places[0], places[0].bird_id or clip.bird_id
        if place in annotation.matches and place.confirmed and bird_id:
            try:
                if word := clip.household.words.filter(key=word_key(place.text)).first():
                    _cut(clip, word, place, bird_id)
            except (AudioError, FileNotFoundError, Refusal, StorageOutage) as error:
                logger.warning("No reference was cut from clip %s: %s", clip.id, error)


def _cut(clip: Clip, word: Word, place: Said, bird_id: UUID) -> None:
    if place.start is None or place.end is None or was_played(clip, place):
        return
    first, last = round(place.start * SAMPLE_RATE), round(place.end * SAMPLE_RATE)
    if clip.cuts.filter(word=word, cut_start=place.start, duration=(last - first) / SAMPLE_RATE).exists():
        return
    add_reference(
        word=word,
        upload=Upload(io.BytesIO(to_wav(samples_of(clip)[first:last]))),
        origin=Reference.Origin.MIMIC,
        cut_from=clip,
        bird=Bird(id=bird_id),
        cut_start=place.start,
        simulated=clip.simulated,
    )
    with lock_household(clip.household_id):
        if not (stored := Clip.objects.filter(id=clip.id).first()):
            return
        drop_unconfirmed_cuts(stored, annotate(stored))  # It may have been labelled again or moved meanwhile.
        for earlier in [cut for cut in clip.cuts.filter(word=word) if place.overlaps(place_of(cut))][:-1]:
            earlier.delete()
        cuts = Reference.objects.filter(word=word, bird=bird_id)
        surplus = cuts.order_by("-cut_from__captured_at").values_list("id", flat=True)[STORED_CUTS:]
        cuts.filter(id__in=list(surplus)).delete()
