"""Two listeners within earshot of one bird."""

from datetime import timedelta
from uuid import uuid4

import pytest

from buddybird.households.models import SoundTally
from tests.api.conftest import NOON_IN_SEOUL, assert_tallies_equal_a_recount

PHONE, LAPTOP = uuid4(), uuid4()
LATER = NOON_IN_SEOUL + timedelta(seconds=1)


@pytest.fixture
def counted(api, household):
    def count():
        listed = len(api.get("/api/v1/matches/").json()["results"])
        assert listed == sum(SoundTally.objects.filter(period="day").values_list("mimics", flat=True))
        assert_tallies_equal_a_recount(household)
        return listed

    return count


def test_what_both_heard_counts_once_however_often_it_is_judged(judged, judge_as, word, counted, get):
    one, other = [(word, 0.7, 2, 3)], [(word, 0.6, 1.3, 2.3), (word, 0.6, 2.4, 3.4)]
    first, second = judged(said=one, listener_id=PHONE), judged(said=other, at=LATER, listener_id=LAPTOP)
    assert counted() == 2 and len(get(second)["matches"]) == 2

    for clip, said in [(first, one), (second, other), (first, one)]:
        judge_as(clip, said=said)
        assert counted() == 2


@pytest.mark.parametrize("differs", ["word", "moment", "bird", "same listener", "no listener"])
def test_anything_else_counts_twice(judged, household, bird, word, hello, counted, differs):
    judged(said=[(word, 0.7, 2, 3)], listener_id=PHONE)
    start = 2.1 if differs == "moment" else 1

    judged(
        said=[(hello if differs == "word" else word, 0.6, start, start + 1)],
        at=LATER,
        bird=household.birds.create(name="Mango") if differs == "bird" else bird,
        listener_id={"same listener": PHONE, "no listener": None}.get(differs, LAPTOP),
    )

    assert counted() == 2
