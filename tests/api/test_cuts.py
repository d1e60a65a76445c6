"""What labels teach: a bird's confirmed mimics as its references, and its voice and people's."""

from datetime import timedelta

import pytest

from buddybird.enrolment.vocabulary import choose_vocabulary, enrol
from buddybird.households.models import KnownVoice, Reference
from buddybird.labelling.labels import add_label, undo_label
from judging.models import Encoding
from tests.api.conftest import NOON_IN_SEOUL


def served_from(clip):
    """The clips whose cuts judge this one; None for a person's recording."""
    [entry] = choose_vocabulary(clip).words
    return [Reference.objects.get(id=take.reference_id).cut_from for take in (*entry.references, *entry.confirmed)]


def voices(clip):
    """The stretches that tell how this clip's bird sounds, and how people do."""
    vocabulary = choose_vocabulary(clip)
    known = {voice.id: (voice.clip, voice.start, voice.end) for voice in KnownVoice.objects.all()}
    return tuple([known[each] for each in of if each in known] for of in (vocabulary.bird, vocabulary.people))


@pytest.fixture
def confirm(word):
    return lambda clip, **fields: add_label(clip=clip, kind="mimic", word=word.text, **fields)


def test_the_newest_five_serve_that_birds_other_clips(household, word, judged, make_clip, make_reference, confirm):
    make_reference(word)
    mimics = [judged(scores={word: 0.3}, at=NOON_IN_SEOUL - timedelta(day)) for day in range(12)]
    labels = [confirm(clip) for clip in mimics]

    assert served_from(make_clip()) == [None, *mimics[:5]]
    assert served_from(mimics[0]) == [None, *mimics[1:6]]
    assert served_from(make_clip(bird=household.birds.create(name="Mango"))) == [None]
    assert [cut.duration for cut in Reference.objects.filter(origin="mimic")] == [0.4] * 10

    undo_label(label=labels[0])
    add_label(clip=mimics[1], kind="unsure")
    confirm(mimics[2], inaccurate=True)
    mimics[3].delete()
    assert served_from(make_clip()) == [None, *mimics[4:9]]


def test_undoing_a_later_label_brings_the_cut_back(word, judged, confirm):
    clip = judged(scores={word: 0.6})
    confirm(clip)
    confirm(clip)
    assert clip.cuts.count() == 1

    slip = add_label(clip=clip, kind="human")
    assert clip.cuts.count() == 0
    undo_label(label=slip)
    assert clip.cuts.count() == 1


def test_a_label_stands_where_nothing_can_be_cut(word, judged, confirm):
    unmatched, lost = judged("not_parrot"), judged(scores={word: 0.6})
    lost.audio.storage.delete(lost.audio.name)

    assert [confirm(clip).clip.outcome for clip in (unmatched, lost)] == ["mimic", "mimic"]
    assert not Reference.objects.exists()


def test_a_cut_is_never_shared(api, word, judged, confirm, outsider, make_clip):
    confirm(judged(scores={word: 0.6}))
    api.patch("/api/v1/household/", {"sharing": True})
    outsider.membership.household.words.create(text=word.text)

    assert served_from(make_clip(bird=outsider.membership.household.birds.create(name="Mango"))) == []


def test_a_cut_goes_when_its_utterance_turns_out_to_be_a_person(word, judged, confirm):
    clip = judged(said=[(word, 0.8, 0, 1), (word, 0.6, 2, 3)])
    confirm(clip)
    assert [cut.cut_start for cut in clip.cuts.all()] == [0]

    add_label(clip=clip, kind="human", start=0, end=1)
    assert [cut.cut_start for cut in clip.cuts.all()] == [2]

    confirm(clip, start=2.1, end=3.2)
    assert [(cut.cut_start, cut.duration) for cut in clip.cuts.all()] == [(2.1, 1.1)]


def test_labels_teach_voices_to_that_bird_and_household_alone(household, word, judged, make_clip, confirm, outsider):
    clip, short = judged(said=[(word, 0.6, 2, 3)]), judged("not_parrot")
    labels = [confirm(clip), add_label(clip=clip, kind="human", start=0, end=1.5)]
    labels.append(add_label(clip=short, kind="mimic", word="never taught"))
    person = [(clip, 0, 1.5)]

    assert voices(make_clip()) == ([(short, 0, 0.6), (clip, 2, 3)], person)
    assert voices(clip) == ([(short, 0, 0.6)], [])
    assert voices(make_clip(bird=household.birds.create(name="Mango"))) == ([], person)
    assert voices(make_clip(bird=outsider.membership.household.birds.create(name="Rio"))) == ([], [])

    for label in labels:
        undo_label(label=label)
    assert voices(make_clip()) == ([], [])


def test_what_was_learned_from_a_clip_is_erased_with_it(api, word, judged, make_clip, confirm, live):
    clip = judged(said=[(word, 0.6, 2, 3)])
    confirm(clip)
    add_label(clip=clip, kind="human", start=0, end=1)
    elsewhere = judged("not_parrot")
    add_label(clip=elsewhere, kind="mimic", word="never taught")
    enrol(choose_vocabulary(make_clip()), live)
    assert Encoding.objects.count() == 4  # The word, the person's voice, and the bird's twice.

    api.delete(f"/api/v1/clips/{clip.id}/")
    api.delete(f"/api/v1/clips/{elsewhere.id}/")

    assert [model.objects.count() for model in (Encoding, KnownVoice, Reference)] == [0, 0, 0]
