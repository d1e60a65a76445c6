"""The screens that run the real models."""

import re

import numpy as np
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from buddybird.audio.decode import SAMPLE_RATE, decode, to_wav
from buddybird.audio.level import trim, with_peak
from buddybird.households.models import Clip, Reference, Word
from buddybird.practice.demo import demo_clips, demo_references
from buddybird.staff.cards import card_of_clip
from buddybird.staff.explaining import STAGES, Stage
from tests.sounds import tone


def file(audio):
    return SimpleUploadedFile("sound", audio if isinstance(audio, bytes) else audio.read_bytes())


def test_every_verdict_explains_itself(research, all_taught, make_clip, work, staff_client):
    for demo in demo_clips():
        make_clip(demo.path, named_word=demo.word and research.words.get_or_create(text=demo.word)[0])
    work()

    for clip in Clip.objects.all():
        card = card_of_clip(clip)
        assert clip.queue_item.state == "waiting" and card.sentence
        assert bool(card.best) == clip.judgements.exists()
        for shown in card.shown:
            assert {stage.name for stage in shown.stages} <= STAGES.keys()
            assert all(stage.passed for stage in shown.stages) == (shown.utterance.decision == "match")
            assert shown.reference and shown.why


def lines_of(picture):
    """[n, 2] of percentages of the figure's width: where each line starts above, and where it ends below."""
    return np.array(re.findall(r"M([\d.]+) 0L([\d.]+) 10", picture), float)


def in_a_room(path, before, after):
    """The recording's own speech, that many seconds into a hum."""
    samples = decode(path)
    speech = samples[trim(samples)]
    padded = np.pad(with_peak(speech, 0.5), (round(before * SAMPLE_RATE), round(after * SAMPLE_RATE)))
    hum = 0.01 * np.sin(2 * np.pi * 120 * np.arange(len(padded)) / SAMPLE_RATE)
    return to_wav((padded + hum).astype(np.float32)), (before, before + len(speech) / SAMPLE_RATE)


@pytest.mark.parametrize("takes", ["found", "none, as in old results"])
def test_alignment_lines_join_the_utterance_to_the_spoken_word(
    research, make_reference, make_clip, demo_mimic, work, staff_client, takes
):
    recording, spoken = in_a_room(demo_references()[demo_mimic.word][0], 1.5, 0.5)
    word = research.words.create(text=demo_mimic.word)
    make_reference(word, recording, takes=None if takes == "found" else [])
    clip = make_clip(in_a_room(demo_mimic.path, 2, 1)[0], named_word=word)
    work()

    shown = card_of_clip(clip).best
    above, below = lines_of(staff_client.get(shown.alignment).text)[[0, -1]].T

    assert shown.utterance.start > 1.8
    assert above / 100 * clip.duration == pytest.approx([shown.utterance.start, shown.utterance.end], abs=0.2)
    assert (below - shown.reference.left) / shown.reference.width * shown.reference.seconds == pytest.approx(
        spoken, abs=0.2
    )


def test_a_submitted_clip_does_not_open_its_households_references(taught, make_clip, demo_mimic, work, staff_client):
    clip = make_clip(demo_mimic.path, submitted=True)
    work()

    card = card_of_clip(clip)

    assert card.sound and not card.best.reference and "withheld" in card.best.missing
    assert staff_client.get(reverse("review:alignment", args=[clip.id, 0])).status_code == 404


def test_a_tried_file_gets_the_served_verdict_and_is_not_kept(
    research, taught, make_clip, demo_mimic, work, staff_client
):
    word = taught[demo_mimic.word]

    card = staff_client.post(reverse("review:try"), {"audio": file(demo_mimic.path), "word": word.id}).context["card"]

    assert not Clip.objects.exists()
    make_clip(demo_mimic.path, named_word=word)
    work()
    assert (card.outcome, card.best.utterance.score) == ("mimic", pytest.approx(Clip.objects.get().score))
    assert card.best.alignment.startswith("data:image/svg+xml")


@pytest.mark.parametrize("against", ["the word", "a lone recording"])
def test_a_person_who_says_the_word_gets_its_score_and_the_reason(research, taught, live, staff_client, against):
    [word] = taught.values()
    spoken = demo_references()[word.text][0]
    model = {"word": word.id} if against == "the word" else {"reference": file(spoken)}

    response = staff_client.post(reverse("review:try"), {"audio": file(spoken), **model})

    best = response.context["card"].best
    assert best.word_score > 0.5 and best.utterance.decision != "match"
    assert [stage.name for stage in best.stages if not stage.passed] == ["parrot_voice"]
    assert f"{best.word_score:.2f}" in response.text and "It was the word, but" in response.text


def test_trying_names_what_is_wrong(staff_client, word):
    def errors(**fields):
        return staff_client.post(reverse("review:try"), fields).context["form"].errors

    assert "not audio" in errors(audio=file(b"words, not sounds"))["audio"][0]
    assert "Choose a word" in errors(audio=file(tone()))["word"][0]
    assert "valid choice" in errors(audio=file(tone()), word=word.id)["word"][0]  # No research consent.
    assert "are live" in errors(audio=file(tone()), reference=file(tone()))["__all__"][0]
    assert staff_client.get(reverse("review:try"), {"word": "nonsense"}).status_code == 200


def test_a_reviewers_preset_serves_a_household(staff_client, household, make_clip, demo_mimic, work):
    add = reverse("admin:review_presetword_add")
    recording = demo_references()[demo_mimic.word][0]
    clip = make_clip(demo_mimic.path, named_word=household.words.create(text=demo_mimic.word))

    assert "not audio" in staff_client.post(add, {"text": demo_mimic.word, "recording": file(b"text")}).text
    staff_client.post(add, {"text": demo_mimic.word, "recording": file(recording)})
    assert "already exists" in staff_client.post(add, {"text": demo_mimic.word.upper()}).text
    work()

    preset = Word.objects.get(household=None)
    assert clip.judgements.get().best.reference.startswith(str(preset.references.get().id))
    assert "<audio" in staff_client.get(reverse("admin:review_presetword_change", args=[preset.pk])).text


@pytest.mark.parametrize("whole_word", [False, True])
def test_deleting_from_a_preset_erases_the_audio(
    staff_client, make_reference, django_capture_on_commit_callbacks, whole_word
):
    preset = Word.objects.create(text="hello")
    reference = make_reference(preset)
    row = {"TOTAL_FORMS": 1, "INITIAL_FORMS": 1, "0-id": reference.id, "0-word": preset.id, "0-DELETE": "on"}
    page = reverse(f"admin:review_presetword_{'delete' if whole_word else 'change'}", args=[preset.pk])

    with django_capture_on_commit_callbacks(execute=True):
        staff_client.post(page, {f"references-{name}": value for name, value in row.items()})

    assert (Word.objects.exists(), Reference.objects.exists()) == (not whole_word, False)
    assert not reference.audio.storage.exists(reference.audio.name)


def test_a_narrow_miss_never_reads_as_a_tie():
    assert Stage("parrot", 0.97949, 0.9801).figures == ("0.979", "0.980")


def test_a_failed_test_reads_as_a_failure(research, staff_client, judged):
    page = staff_client.get(reverse("review:clip", args=[judged(0.1).id]), follow=True).text

    assert "No more than a squawk" in page and "More than a squawk" not in page
