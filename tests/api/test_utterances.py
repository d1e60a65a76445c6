"""Labels and feedback on clips that hold several utterances."""

import pytest

from buddybird.common.refusal import Refusal
from buddybird.households.models import Feedback
from buddybird.labelling.labels import add_label, undo_label
from buddybird.pipeline.publish import publishing


@pytest.fixture
def shown(get):
    def shown(clip):
        answer = get(clip)
        lists = (answer["matches"], answer["maybes"])
        return answer["outcome"], *([(each["word_text"], each["start"]) for each in found] for found in lists)

    return shown


def test_a_clip_lists_its_matches_and_maybes_in_time_order(clip, get, word, hello):
    answer = get(clip)

    assert (answer["outcome"], answer["word"], answer["score"], answer["reason"]) == ("mimic", str(hello.id), 0.8, None)
    assert [(each["word"], each["start"], each["end"]) for each in answer["matches"] + answer["maybes"]] == [
        (str(word.id), 0, 1),
        (str(hello.id), 2, 3),
        (str(word.id), 4, 5),
    ]


def test_a_person_who_says_the_word_shows_no_word_or_score(judged, word, get):
    clip = judged(scores={word: 0.2})
    with publishing(clip):
        clip.results.update(outcome="not_parrot", reason="person")

    shown = get(clip)
    assert (shown["word"], shown["word_text"], shown["score"], shown["reason"]["code"]) == (None, "", None, "person")


def test_a_miss_and_a_maybe_say_why_in_plain_words(judged, word, get):
    missed, doubted = get(judged(scores={word: 0.2})), get(judged(said=[(word, 0.4, 0, 1, "maybe")]))

    assert missed["reason"] == {"code": "unlike_word", "message": "It did not sound like the word."}
    assert (doubted["outcome"], doubted["matches"], doubted["reason"]["code"]) == ("maybe", [], "unsure_voice")
    assert doubted["maybes"][0]["reason"] == doubted["reason"]


@pytest.mark.parametrize(
    ("label", "expected"),
    [
        ({"kind": "mimic", "word": "hello"}, ("mimic", [("안녕", 0), ("hello", 2)], [("안녕", 4)])),
        ({"kind": "human", "start": 2, "end": 3.2}, ("mimic", [("안녕", 0)], [("안녕", 4)])),
        (
            {"kind": "mimic", "word": "안녕", "start": 4, "end": 5},
            ("mimic", [("안녕", 0), ("hello", 2), ("안녕", 4)], []),
        ),
        ({"kind": "mimic", "word": "hi", "start": 0.9, "end": 3}, ("mimic", [("안녕", 0), ("hi", 0.9)], [("안녕", 4)])),
        ({"kind": "non_speech", "start": 0, "end": 3}, ("maybe", [], [("안녕", 4)])),
        ({"kind": "non_speech", "start": 0, "end": 6}, ("no_mimic", [], [])),
        ({"kind": "human"}, ("not_parrot", [], [])),
        ({"kind": "mimic", "word": "microwave"}, ("mimic", [("microwave", None)], [])),
    ],
)
def test_a_label_changes_only_what_it_is_about_until_it_is_undone(clip, shown, label, expected):
    by_model = shown(clip)

    given = add_label(clip=clip, **label)
    assert shown(clip) == expected

    undo_label(label=given)
    assert shown(clip) == by_model


def test_labels_on_different_utterances_stand_together(clip, shown):
    add_label(clip=clip, kind="mimic", word="안녕")
    add_label(clip=clip, kind="mimic", word="hello", inaccurate=True)
    assert list(clip.mimics.values_list("reviewed", "inaccurate")) == [(True, False), (True, True)]

    add_label(clip=clip, kind="unsure", start=2, end=3)
    assert list(clip.mimics.values_list("reviewed", "inaccurate")) == [(True, False), (False, False)]

    add_label(clip=clip, kind="human")
    add_label(clip=clip, kind="mimic", word="hello", start=2, end=3)
    assert shown(clip) == ("mimic", [("hello", 2)], [])


def test_naming_another_word_corrects_the_utterance_where_it_came_closest(judged, word, hello, shown):
    clip = judged(said=[(word, 0.6, 0, 1), (word, 0.7, 3, 4), (hello, 0.2, 3.1, 3.9)])

    add_label(clip=clip, kind="mimic", word="hello")

    assert shown(clip) == ("mimic", [("안녕", 0), ("hello", 3.1)], [])


def test_a_person_in_one_stretch_says_nothing_of_the_rest(judged, word, get):
    clip = judged(said=[(word, 0.2, 0, 1)])

    add_label(clip=clip, kind="human", start=3, end=4)
    assert get(clip)["outcome"] == "no_mimic"

    add_label(clip=clip, kind="human")
    assert (get(clip)["outcome"], get(clip)["reason"]["code"]) == ("not_parrot", "reviewed")


@pytest.mark.parametrize("stretch", [(1, None), (None, 1), (2, 1), (-1, 1), (5, 7), (1, 1.01), (float("nan"), 1)])
def test_a_stretch_that_is_not_in_the_clip_is_refused(clip, stretch):
    with pytest.raises(Refusal, match="within the recording"):
        add_label(clip=clip, kind="human", start=stretch[0], end=stretch[1])


def test_feedback_stays_with_the_verdict_that_it_was_about(api, judged, judge_as, word, hello, get):
    clip = judged(scores={word: 0.3})

    def state():
        return get(clip)["feedback"], api.get("/api/v1/progress/?until=2025-03-05").json()["periods"][-1]["mimics"]

    wrong = {"right": False, "note": ""}
    api.post(f"/api/v1/clips/{clip.id}/feedback/", {"right": False})  # "It did say it."
    judge_as(clip, scores={word: 0.7})
    assert state() == (None, 1)

    api.post(f"/api/v1/clips/{clip.id}/feedback/", {"right": False})  # "It did not."
    assert state() == (wrong, 0)
    judge_as(clip, scores={hello: 0.7})
    assert state() == (None, 1)
    judge_as(clip, said=[(word, 0.6, 0, 0.2), (hello, 0.7, 0.3, 0.5)])
    assert state() == (wrong, 1)
    judge_as(clip, scores={word: 0.3})
    assert state() == (None, 0)
    assert not Feedback.objects.get().disputes


def test_staff_outrank_the_owner(api, judged, word):
    clip = judged(scores={word: 0.7})
    api.post(f"/api/v1/clips/{clip.id}/feedback/", {"right": False})

    add_label(clip=clip, kind="mimic", word=word.text)

    assert api.get("/api/v1/progress/").json()["words"][0]["mimics"] == 1
