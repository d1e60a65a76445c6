"""A prepared query must give what the ORM gives, whatever values it is called with."""

from datetime import UTC, datetime, timedelta
from uuid import uuid4

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from buddybird.households.models import Household, Word
from buddybird.prepared import prepared_select, prepared_update

pytestmark = pytest.mark.django_db
NOON = datetime(2026, 3, 1, 12, tzinfo=UTC)
TEXTS = ["hello", "안녕", "50%s", "it's; --"]


def words_since(most, *, household, since, other_than):
    words = Word.objects.filter(household=household, created_at__gte=since).exclude(text=other_than)
    return words.select_related("household")[:most]


prepared_words_since = prepared_select(words_since)


@prepared_update
def change_word(*, word, **changes):
    return Word.objects.filter(id=word), changes


@pytest.fixture
def homes():
    homes = [Household.objects.create(name=name) for name in "ab"]
    for home in homes:
        for hours, text in enumerate(TEXTS):
            Word.objects.create(household=home, text=text, created_at=NOON + timedelta(hours=hours))
    return homes


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], derandomize=True, deadline=None)
@given(st.integers(1, 4), st.integers(0, 1), st.integers(-1, 4), st.timezones(), st.sampled_from(TEXTS))
def test_a_select_gives_the_orms_rows(homes, most, home, hours, zone, text):
    values = {
        "household": homes[home].id,
        "since": (NOON + timedelta(hours=hours)).astimezone(zone),
        "other_than": text,
    }

    def seen(words):
        return [(word.id, word.created_at, word.household.name) for word in words]

    assert seen(prepared_words_since(most, **values)) == seen(words_since(most, **values))


def test_an_update_changes_the_rows_and_columns_of_each_call(homes):
    first, second, third = Word.objects.filter(household=homes[0])[:3]

    assert change_word(word=first.id, language="%s'") == 1
    assert change_word(word=second.id, household_id=None, created_at=NOON - timedelta(days=1)) == 1
    assert change_word(word=uuid4(), language="ko") == 0
    assert change_word(word=None, language="ko") == 0

    stored = [
        Word.objects.values_list("language", "household", "created_at").get(id=w.id) for w in (first, second, third)
    ]
    assert stored == [
        ("%s'", homes[0].id, NOON),
        ("", None, NOON - timedelta(days=1)),
        ("", homes[0].id, third.created_at),
    ]
