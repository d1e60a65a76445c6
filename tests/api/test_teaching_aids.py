"""Trying a word, words that sound alike, and telling birds apart, with the real models."""

from uuid import uuid4

import numpy as np

from buddybird.households.models import Clip, KnownVoice
from buddybird.labelling.answers import add_answer
from buddybird.manifests import read_examples
from buddybird.pipeline.naming import Speaker, closest_bird
from buddybird.practice import MANIFEST, QUIET_CLIP
from buddybird.practice.demo import demo_references
from buddybird.teaching.tasks import compare_word
from tests.sounds import as_file, tone

RECORDINGS = demo_references()


def teach(api, text, *recordings):
    word = api.post("/api/v1/words/", {"text": text}).json()["id"]
    for path in recordings:
        assert api.post(f"/api/v1/words/{word}/references/", {"audio": as_file(path.read_bytes())}).status_code == 201
    return word


def test_trying_a_word_says_what_would_be_heard_and_stores_nothing(api, live, bird):
    pretty, love = (teach(api, text, *RECORDINGS[text][:2]) for text in ("pretty bird", "사랑해"))

    def tried(word, audio):
        return api.post(f"/api/v1/words/{word}/try/", {"audio": as_file(audio)}).json()

    said = RECORDINGS["pretty bird"][2].read_bytes()
    right, other = tried(pretty, said), tried(love, said)
    assert (right["recognised"], right["word"], right["score"] >= 0.5) == (True, pretty, True)
    assert (other["recognised"], other["message"]) == (False, "That sounded more like “pretty bird”.")
    assert [tried(pretty, audio)["outcome"] for audio in (tone(), QUIET_CLIP.read_bytes())] == [
        "not_recognised",
        "too_quiet",
    ]
    assert tried(teach(api, "까꿍"), said)["outcome"] == "no_reference"
    assert tried(pretty, tone(16))["code"] == "too_long"
    assert not Clip.objects.exists()


def test_words_that_sound_alike_warn_of_each_other_until_one_changes(api):
    def warnings():
        return [[each["word"] for each in word["warnings"]] for word in api.get("/api/v1/words/").json()["results"]]

    first, second, _third = RECORDINGS["pretty bird"]
    pretty = teach(api, "pretty bird", first)
    teach(api, "사랑해", RECORDINGS["사랑해"][0])
    twin = teach(api, "pritty burd", second)
    assert warnings() == [[twin], [], [pretty]]

    [reference] = api.get(f"/api/v1/words/{twin}/references/").json()["results"]
    api.delete(f"/api/v1/words/{twin}/references/{reference['id']}/")
    compare_word(twin)
    assert warnings() == [[], [], []]


def test_a_voice_is_named_only_when_it_is_clearly_one_known_birds():
    rng, (kiwi, mango) = np.random.default_rng(0), (uuid4(), uuid4())
    first, second, stranger = rng.standard_normal((3, 300))

    def heard(voice, times=1):
        noisy = voice + 0.7 * rng.standard_normal((times, 300))
        return list(noisy / np.linalg.norm(noisy, axis=1, keepdims=True))

    known = {kiwi: heard(first, 2), mango: heard(second, 2)}
    [of_kiwi], [of_mango], [of_neither], [of_both] = map(heard, (first, second, stranger, first + second))

    assert [closest_bird(each, known) for each in (of_kiwi, of_mango, of_neither)] == [
        Speaker(kiwi, True),
        Speaker(mango, True),
        None,
    ]
    assert not closest_bird(of_both, known).sure
    assert closest_bird(of_kiwi, known | {mango: []}) == Speaker(kiwi, False)
    assert closest_bird(of_kiwi, {kiwi: heard(first, 10), mango: []}) == Speaker(kiwi, True)


def test_a_clip_is_named_once_answers_have_taught_the_voices(api, household, bird, taught, demo_mimic, make_clip, work):
    """Kiwi's clips are copies of the one to name, so that no model's accuracy is at stake."""
    mango, word = household.birds.create(name="Mango"), taught[demo_mimic.word]
    others = [each.path for each in read_examples(MANIFEST) if each.kind == "mimic" and each.household == "john"]

    sent = api.post("/api/v1/clips/", {"audio": as_file(demo_mimic.path.read_bytes())}).json()
    work()
    assert Clip.objects.values_list("outcome", "bird").get() == ("mimic", None)

    for whose, paths in ((bird, [demo_mimic.path] * 2), (mango, others[:2])):
        for path in paths:  # Not judged yet, so the engine is asked where the word is.
            answer, _is_new = add_answer(clip=make_clip(path, bird=whose), said="word", word=word)
            assert answer.end > answer.start
    work()

    named = api.get(f"/api/v1/clips/{sent['id']}/").json()
    assert (named["bird"], named["bird_source"], KnownVoice.objects.count()) == (str(bird.id), "voice", 4)
    assert named["matches"][0]["bird"] == str(bird.id)
