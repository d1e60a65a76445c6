from datetime import timedelta

import pytest

from buddybird.households.models import LearningEvent, WordState
from buddybird.labelling.answers import add_answer, undo_answer
from buddybird.listening.history import add_past_listening, add_past_practice
from buddybird.progress.tallies import recount
from tests.api.conftest import NOON_IN_SEOUL


@pytest.fixture
def state(api):
    return lambda: api.get("/api/v1/progress/").json()["words"][0]


def events():
    return list(LearningEvent.objects.order_by("created_at").values_list("kind", "news"))


def test_each_change_is_an_event_and_only_the_first_of_its_kind_is_news(api, judged, word, state):
    assert (state()["state_text"], state()["state_since"]) == ("We have not heard Kiwi say this yet.", None)
    clips = [judged(scores={word: 0.7}, at=NOON_IN_SEOUL + timedelta(day)) for day in range(6)]
    assert events() == [("first_word", True), ("emerging", True), ("learned", True)]
    assert (state()["state_title"], state()["state_since"]) == ("Learned", "2025-03-10T03:00:00Z")

    undo_answer(answer=add_answer(clip=clips[0], said="squawk")[0])

    assert events()[3:] == [("emerging", False), ("learned", False)]
    assert api.get("/api/v1/progress/events/").json()["results"][-1]["text"] == "Kiwi said “안녕” for the first time."


def test_a_first_word_follows_the_first_match_and_goes_with_the_last(api, judged, word):
    first, second = (judged(scores={word: 0.6}, at=NOON_IN_SEOUL + timedelta(day)) for day in range(2))

    add_answer(clip=first, said="person")
    assert LearningEvent.objects.get().clip_id == second.id
    assert [row["clip"] for row in api.get("/api/v1/progress/").json()["first_words"]] == [str(second.id)]

    api.delete(f"/api/v1/clips/{second.id}/")
    assert (events(), WordState.objects.count()) == ([], 0)


def test_what_an_upgrade_finds_is_no_news(household, judged, word):
    judged(scores={word: 0.6})
    WordState.objects.all().delete(), LearningEvent.objects.all().delete()

    recount(household)

    assert events() == [("first_word", False)]


@pytest.mark.parametrize(("noes_a_day", "expected"), [(0, "learned"), (2, "not_yet")])
def test_an_owners_yes_counts_unless_most_answers_are_no(judged, word, state, noes_a_day, expected):
    for day in range(6):
        for said in ["word"] + ["squawk"] * noes_a_day:
            clip = judged(said=[(word, 0.4, 0, 1, "maybe")], at=NOON_IN_SEOUL + timedelta(day))
            add_answer(clip=clip, said=said, word=word)

    assert (state()["mimics"], state()["state"]) == (6, expected)


def test_practice_and_listening_stand_beside_results(api, household, bird, word):
    for day in (0, 1, 7):
        add_past_practice(word=word, bird=bird, started_at=NOON_IN_SEOUL + timedelta(day), plays=10)
    add_past_listening(household=household, began_at=NOON_IN_SEOUL, ended_at=NOON_IN_SEOUL + timedelta(hours=1))

    weeks = api.get("/api/v1/progress/?period=week&since=2025-03-05&until=2025-03-12").json()["periods"]

    assert [(week["practice"], week["seconds_listened"]) for week in weeks] == [
        ([{"word": str(word.id), "sessions": 2, "plays": 20}], 3600),
        ([{"word": str(word.id), "sessions": 1, "plays": 10}], 0),
    ]
