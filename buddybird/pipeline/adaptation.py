"""What labels and answers teach a household: how its birds and its people sound, and how a bird says a word."""

from collections.abc import Iterator
from uuid import UUID

from buddybird.common.spelling import word_key
from buddybird.households.models import Clip, Household, KnownVoice, Label, Reference, Sound
from buddybird.pipeline.annotation import Annotation, Said

Speech = tuple[UUID | None, float, float]  # The bird, or None for a person, and the stretch.


def learn_from(clip: Clip, annotation: Annotation) -> bool:
    """Learn the voices, and unlearn what nothing in force says. Call it under the household's lock.

    True if an answer teaches a voice.
    """
    drop_unconfirmed_cuts(clip, annotation)
    teaches = clip.household.kind == Household.Kind.HOME and clip.audio
    answered, labelled = (
        {each for each in heard if teaches and not was_played(clip, Said(start=each[1], end=each[2]))}
        for heard in (_by_answers(clip, annotation), _by_labels(clip, annotation))
    )
    wanted = answered | labelled
    known = {(voice.bird_id, voice.start, voice.end): voice.id for voice in clip.voices.all()}
    clip.voices.filter(id__in=[known[voice] for voice in known.keys() - wanted]).delete()
    KnownVoice.objects.bulk_create(
        KnownVoice(clip=clip, household=clip.household, bird_id=bird, start=start, end=end)
        for bird, start, end in wanted - known.keys()
    )
    return bool(answered)


def drop_unconfirmed_cuts(clip: Clip, annotation: Annotation) -> None:
    """The others go with their utterances to whichever bird has them now."""
    confirmed = [said for said in annotation.matches if said.confirmed]
    for cut in clip.cuts.select_related("word"):
        held = (said for said in confirmed if word_key(said.text) == cut.word.key and said.overlaps(place_of(cut)))
        if not (bird_id := next((said.bird_id or clip.bird_id for said in held), None)):
            cut.delete()
        elif bird_id != cut.bird_id:
            Reference.objects.filter(id=cut.id).update(bird=bird_id)


def was_played(clip: Clip, place: Said) -> bool:
    """Models hear silence where we played something, so nothing can be learned there."""
    return any(place.overlaps(Said(start=start, end=end)) for start, end in clip.played)


def place_of(cut: Reference) -> Said:
    return Said() if cut.cut_start is None else Said(start=cut.cut_start, end=cut.cut_start + cut.duration)


def _by_labels(clip: Clip, annotation: Annotation) -> Iterator[Speech]:
    for label, (place, *_others) in annotation.labels.items():
        if label.kind == Label.Kind.HUMAN and (place.start is not None or len(annotation.labels) == 1):
            yield _speech(None, place, clip)
        elif label.kind == Label.Kind.MIMIC and (bird_id := place.bird_id or clip.bird_id):
            yield _speech(bird_id, place, clip)


def _by_answers(clip: Clip, annotation: Annotation) -> Iterator[Speech]:
    """An answer about the whole clip teaches from what sounded like a word, since the rest may be another's."""
    wordlike = (each for each in annotation.utterances if each.decision != "miss" or each.reason == "person")
    likeliest = next((Said(start=each.start, end=each.end) for each in wordlike), Said())
    for answer, (place, *_others) in annotation.answers.items():
        if place.start is None and len(annotation.answers) + len(annotation.labels) > 1:
            continue
        where = likeliest if place.start is None else place
        if answer.said == Sound.PERSON:
            yield _speech(None, where, clip)
        elif answer.said in (Sound.WORD, Sound.OTHER_WORD) and (bird_id := place.bird_id or clip.bird_id):
            yield _speech(bird_id, where, clip)


def _speech(bird_id: UUID | None, place: Said, clip: Clip) -> Speech:
    return bird_id, place.start or 0.0, place.end or clip.duration
