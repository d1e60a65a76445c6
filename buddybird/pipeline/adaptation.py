"""What staff's labels teach a household: how its bird and its people sound, and how the bird says a word."""

from uuid import UUID

from buddybird.common.spelling import word_key
from buddybird.households.models import Clip, Household, KnownVoice, Label, Reference
from buddybird.pipeline.annotation import Annotation, Said


def follow_labels(clip: Clip, annotation: Annotation) -> None:
    """Learn the voices, and unlearn what no label in force says. Call it under the household's lock."""
    drop_unconfirmed_cuts(clip, annotation)
    wanted = _voices(clip, annotation)
    known = {(voice.bird_id, voice.start, voice.end): voice.id for voice in clip.voices.all()}
    clip.voices.filter(id__in=[known[voice] for voice in known.keys() - wanted]).delete()
    KnownVoice.objects.bulk_create(
        KnownVoice(clip=clip, household=clip.household, bird_id=bird, start=start, end=end)
        for bird, start, end in wanted - known.keys()
    )


def drop_unconfirmed_cuts(clip: Clip, annotation: Annotation) -> None:
    confirmed = [said for said in annotation.matches if said.label and not said.label.inaccurate]
    for cut in clip.cuts.select_related("word"):
        if not any(word_key(said.text) == cut.word.key and said.overlaps(place_of(cut)) for said in confirmed):
            cut.delete()


def place_of(cut: Reference) -> Said:
    return Said() if cut.cut_start is None else Said(start=cut.cut_start, end=cut.cut_start + cut.duration)


def _voices(clip: Clip, annotation: Annotation) -> set[tuple[UUID | None, float, float]]:
    """The bird, or None for a person, and the stretch."""
    if clip.household.kind != Household.Kind.HOME or not clip.audio:
        return set()
    voices: set[tuple[UUID | None, float, float]] = set()
    for label, (place, *_others) in annotation.labels.items():
        stretch = (place.start or 0.0, place.end or clip.duration)
        if label.kind == Label.Kind.HUMAN and (place.start is not None or len(annotation.labels) == 1):
            voices.add((None, *stretch))
        elif label.kind == Label.Kind.MIMIC and clip.bird_id:
            voices.add((clip.bird_id, *stretch))
    return voices
