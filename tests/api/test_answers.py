"""Owners' answers: what they change, what they teach, and what they leave alone."""

import random
from datetime import timedelta

import pytest
from django.utils import timezone

from buddybird.accounts.erasure import erase_clip
from buddybird.enrolment.vocabulary import choose_vocabulary
from buddybird.households.models import Answer, Clip, KnownVoice, Label, Reference
from buddybird.labelling.answers import add_answer, move_clip, undo_answer
from buddybird.labelling.labels import add_label, undo_label
from buddybird.pipeline.annotation import labels_in_force
from buddybird.review.models import Comparison
from judging.scores import MAYBE_SCORE
from tests.api.conftest import NOON_IN_SEOUL, assert_tallies_equal_a_recount
from tests.sounds import as_file, tone


@pytest.fixture
def mango(household, bird):
    return household.birds.create(name="Mango")


@pytest.fixture
def answer(api):
    def post(clip, said, status=201, **fields):
        fields = {name: getattr(value, "id", value) for name, value in fields.items()}
        response = api.post(f"/api/v1/clips/{clip.id}/answers/", {"said": said} | fields, format="json")
        assert response.status_code == status, response.text
        return response.json()

    return post


@pytest.fixture
def undo(api):
    return lambda given: api.delete(f"/api/v1/clips/{given['clip']['id']}/answers/{given['id']}/").status_code


def shown(clip):
    lists = (clip["matches"], clip["maybes"])
    return clip["outcome"], *([(each["word_text"], each["start"]) for each in found] for found in lists)


def counts(api, *birds):
    return [
        [row["mimics"] for row in api.get("/api/v1/progress/", {"bird": bird.id}).json()["words"]] for bird in birds
    ]


def test_an_answer_changes_only_what_it_is_about_until_it_is_undone(clip, answer, undo, get, word, hello):
    before = get(clip)
    both, doubt = [("안녕", 0), ("hello", 2)], [("안녕", 4)]
    cases = [
        (("word", {"word": word, "start": 4, "end": 5}), ("mimic", [*both, ("안녕", 4)], [])),
        (("word", {"word": hello, "start": 4, "end": 5}), ("mimic", [*both, ("hello", 4)], [])),
        (("word", {"word": word}), ("mimic", both, doubt)),
        (("word", {"word": hello, "start": 5.2, "end": 5.9}), ("mimic", [*both, ("hello", 5.2)], doubt)),
        (("person", {"start": 2, "end": 3}), ("mimic", [("안녕", 0)], doubt)),
        (("person", {"word": hello}), ("mimic", [("안녕", 0)], doubt)),
        (("other_word", {"start": 0, "end": 3}), ("maybe", [], doubt)),
        (("squawk", {}), ("no_mimic", [], [])),
        (("noise", {}), ("not_parrot", [], [])),
    ]
    for (said, fields), expected in cases:
        given = answer(clip, said, **fields)
        assert (shown(given["clip"]), given["clip"]["answered"], given["clip"]["reviewed"]) == (expected, True, False)

        assert [undo(given), undo(given)] == [204, 204]
        assert (get(clip)["matches"], get(clip)["maybes"]) == (before["matches"], before["maybes"])
    assert [each["undone"] for each in get(clip)["answers"]] == [True] * len(cases)
    assert not KnownVoice.objects.exists() and not Reference.objects.exists()


def test_staff_outrank_an_answer_whichever_comes_first_and_it_outranks_the_model(clip, answer, get, judge_as, word):
    label = add_label(clip=clip, kind="human", start=4, end=5)
    answer(clip, "word", word=word, start=4, end=5)
    answer(clip, "squawk", start=0, end=1)
    assert shown(get(clip)) == ("mimic", [("hello", 2)], [])
    assert not Reference.objects.exists()

    add_label(clip=clip, kind="mimic", word=word.text, start=0, end=1)
    undo_label(label=label)
    judge_as(clip, said=[(word, 0.1, 4, 5)])
    assert shown(get(clip)) == ("mimic", [("안녕", 0), ("안녕", 4)], [])


def test_the_later_answer_wins_and_a_double_tap_is_one(clip, answer, undo, get, word):
    answer(clip, "squawk")
    given = answer(clip, "word", word=word, start=4, end=5)
    assert answer(clip, "word", 200, word=word, start=4, end=5)["id"] == given["id"]
    assert shown(get(clip)) == ("mimic", [("안녕", 4)], [])

    undo(given)
    assert (shown(get(clip)), get(clip)["reason"]["code"]) == (("no_mimic", [], []), "answered")


def test_a_bad_answer_says_what_is_wrong_and_stores_nothing(clip, answer, word, outsider, make_clip):
    theirs = outsider.membership.household
    refused = [
        answer(clip, "word", 400),
        answer(clip, "other_word", 400, word=word),
        answer(clip, "squawk", 400, start=1),
        answer(clip, "squawk", 400, start=5, end=9),
        answer(make_clip(tone(9)), "word", 400, word=word, start=0, end=9),
        answer(clip, "song", 400),
        answer(clip, "word", 400, word=theirs.words.create(text="hi")),
        answer(clip, "squawk", 400, bird=theirs.birds.create(name="Rio")),
    ]

    assert [each["code"] for each in refused] == ["word_required", "word_not_allowed"] + ["bad_stretch"] * 3 + [
        "invalid"
    ] * 3
    assert not Answer.objects.exists()


def test_answers_teach_that_bird_alone_and_are_no_research_labels(clip, answer, word, mango, make_clip, household):
    answer(clip, "word", word=word, start=4, end=5)
    answer(clip, "other_word", start=2, end=3)
    answer(clip, "person", start=0, end=1)

    def taught(clip):
        vocabulary = choose_vocabulary(clip)
        return len(vocabulary.words[0].confirmed), len(vocabulary.bird), len(vocabulary.people)

    assert [taught(make_clip()), taught(make_clip(bird=mango)), taught(clip)] == [(1, 2, 1), (0, 0, 1), (0, 0, 0)]
    assert not household.research and not Clip.objects.audible_to_staff().exists()
    assert (Label.objects.count(), labels_in_force(clip), Comparison.objects.count()) == (0, [], 0)


def test_a_person_is_learned_from_the_word_and_not_forgotten_with_the_audio(judged, answer, word):
    clip = judged(said=[(word, 0.45, 2, 3, "maybe")])

    given = answer(clip, "person")
    assert list(clip.voices.values_list("bird", "start", "end")) == [(None, 2, 3)]
    assert (given["clip"]["outcome"], given["clip"]["expires_at"]) == ("not_parrot", None)

    assert answer(clip, "noise")["clip"]["expires_at"] and not clip.voices.exists()


def test_nothing_is_learned_from_what_we_played(judged, answer, word):
    clip = judged(said=[(word, 0.2, 4, 5)], played=[[0, 2]])

    assert shown(answer(clip, "word", word=word, start=0.5, end=1.5)["clip"])[0] == "mimic"
    assert not KnownVoice.objects.exists() and not Reference.objects.exists()


def test_what_an_answer_may_decide_is_judged_again(judged, answer, undo, word, mango):
    now = timezone.now()
    doubt = [(word, 0.4, 0, 1, "maybe")]
    clips = {
        "maybe": judged(said=doubt, at=now),
        "near": judged(scores={word: 0.3}, at=now),
        "match": judged(scores={word: 0.7}, at=now),
        "far": judged(scores={word: 0.05}, at=now),
        "old": judged(said=doubt, at=now - timedelta(days=4)),
        "mango": judged(said=doubt, at=now, bird=mango),
    }
    asked = judged(said=doubt, at=now)

    def queued():
        waiting = set(Clip.objects.filter(status="queued").values_list("id", flat=True))
        Clip.objects.update(status="done")
        return " ".join(name for name, clip in clips.items() if clip.id in waiting)

    answer(asked, "squawk")
    assert queued() == ""
    given = answer(asked, "word", word=word)
    assert queued() == "maybe near"
    undo(given)
    assert queued() == "maybe near match"
    answer(asked, "person")
    assert queued() == "maybe near match mango"


def test_an_answer_can_give_one_utterance_or_the_clip_to_another_bird(
    api, clip, answer, undo, get, bird, mango, word, hello
):
    one = answer(clip, "word", word=hello, bird=mango)
    assert [each["bird"] for each in one["clip"]["matches"]] == [str(bird.id), str(mango.id)]
    assert (one["clip"]["bird"], counts(api, bird, mango)) == (str(bird.id), [[1, 0], [0, 1]])

    both = answer(clip, "word", word=word, bird=mango)
    assert (both["clip"]["bird"], counts(api, bird, mango)) == (str(mango.id), [[0, 0], [1, 1]])

    undo(both)
    assert (get(clip)["bird"], get(clip)["bird_source"]) == (str(bird.id), "named")
    api.delete(f"/api/v1/birds/{mango.id}/")
    assert (shown(get(clip))[1], counts(api, bird)) == ([("안녕", 0), ("hello", 2)], [[1, 1]])


def test_a_moved_clip_takes_its_counts_and_its_lessons_along(api, clip, answer, bird, mango, word):
    answer(clip, "word", word=word, bird=bird)

    moved = api.patch(f"/api/v1/clips/{clip.id}/", {"bird": mango.id}).json()

    assert {each["bird"] for each in [moved, *moved["matches"], *moved["maybes"]]} == {str(mango.id)}
    assert counts(api, bird, mango) == [[0, 0], [1, 1]]
    assert (Reference.objects.get().bird, KnownVoice.objects.get().bird) == (mango, mango)


def test_a_clip_need_not_name_its_bird(api, household, bird, judge_as, answer, word):
    def upload():
        return Clip.objects.get(id=api.post("/api/v1/clips/", {"audio": as_file(tone())}).json()["id"])

    assert upload().bird == bird
    mango = household.birds.create(name="Mango")
    clip = judge_as(upload(), scores={word: 0.7})

    [question] = api.get("/api/v1/questions/").json()["results"]
    assert (question["kind"], question["bird"], question["text"]) == ("which_bird", None, "Which bird said “안녕”?")
    assert (api.get("/api/v1/today/").json()["mimics"], counts(api, bird, mango)) == (1, [[0], [0]])

    assert answer(clip, "word", word=word, bird=mango)["clip"]["bird"] == str(mango.id)
    assert (api.get("/api/v1/questions/").json()["results"], counts(api, bird, mango)) == ([], [[0], [1]])


def test_questions_are_few_and_the_most_useful_come_first(api, judged, answer, undo, word, hello):
    now = timezone.now()

    def maybe(word, score, age=0):
        return judged(said=[(word, score, 0, 1, "maybe"), (word, 0.36, 2, 3, "maybe")], at=now - timedelta(age))

    def asked():
        return [(each["word_text"], each["score"]) for each in api.get("/api/v1/questions/").json()["results"]]

    clips = [maybe(word, score / 100) for score in range(49, 43, -1)]
    maybe(hello, 0.42), maybe(hello, 0.49, age=4)
    assert asked() == [("안녕", 0.49), ("hello", 0.42), ("안녕", 0.48), ("안녕", 0.47), ("안녕", 0.46)]

    question = api.get("/api/v1/questions/").json()["results"][1]
    assert (question["kind"], question["text"]) == ("maybe", "Did Kiwi say “hello”?")
    assert api.get(question["audio_url"])["Content-Type"] == "audio/wav"
    assert api.delete(f"/api/v1/questions/{question['id']}/").status_code == 204
    assert ("hello", 0.42) not in asked()

    given = [answer(clip, "word", word=word) for clip in clips[:5]]
    assert (asked(), api.get("/api/v1/questions/").json()["answered_today"]) == ([], 5)
    undo(given[0])
    assert len(asked()) == 1
    Answer.objects.update(created_at=now - timedelta(1))
    assert len(asked()) == 5


def test_an_owner_who_keeps_saying_no_is_asked_only_about_the_clearest(api, judged, answer, word):
    scores = [MAYBE_SCORE + 0.05] * 3 + [0.49]
    clips = [judged(said=[(word, score, 0, 1, "maybe")], at=timezone.now()) for score in scores]

    for clip in clips[:2]:
        answer(clip, "squawk")

    assert [each["score"] for each in api.get("/api/v1/questions/").json()["results"]] == [0.49]


@pytest.mark.parametrize("seed", range(2))
def test_running_tallies_equal_a_recount_after_any_answers(seed, household, bird, mango, word, hello, judged, judge_as):
    rng, birds, words = random.Random(seed), [bird, mango], [word, hello]

    def utterances():
        kinds = [(0.6, None), (0.7, None), (0.4, "maybe"), (0.2, None)]
        chosen = [(rng.choice(words), *rng.choice(kinds)) for _ in range(rng.randint(1, 3))]
        return [(each, score, at, at + 0.5, decision) for at, (each, score, decision) in enumerate(chosen)]

    def new():
        return judged(said=utterances(), at=NOON_IN_SEOUL + timedelta(rng.randrange(2)), bird=rng.choice(birds))

    clips = [new() for _ in range(4)]
    for _ in range(40):
        action, clip, at = rng.randrange(10), rng.choice(clips), rng.randrange(3)
        if action < 5:
            said = rng.choice(["word", "word", "word", "other_word", "squawk", "person"])
            about = {"start": at, "end": at + 0.5} if said == "word" or rng.random() < 0.5 else {}
            about["bird"] = rng.choice([*birds, None])
            add_answer(clip=clip, said=said, word=rng.choice(words) if said == "word" else None, **about)
        elif action < 7 and (given := list(clip.answers.all())):
            undo_answer(answer=rng.choice(given))
        elif action == 7:
            move_clip(clip=clip, bird=rng.choice(birds))
        elif action == 8:
            judge_as(clip, said=utterances())
        else:
            erase_clip(clip)
            clips[clips.index(clip)] = new()
        confirmed = set(household.mimics.filter(answered=True).values_list("clip", "bird", "word"))
        assert set(Reference.objects.values_list("cut_from", "bird", "word")) == confirmed

    assert_tallies_equal_a_recount(household)
