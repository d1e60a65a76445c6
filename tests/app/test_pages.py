"""What the pages say, given the rows."""

import random
import re
from datetime import UTC, datetime, timedelta
from html import unescape

import pytest
from django.utils import timezone

from buddybird.app.filters import PAGE_SIZE
from buddybird.households.models import Outcome
from buddybird.listening.history import add_past_listening, add_past_practice
from buddybird.progress.tallies import recount
from tests.app.browsing import log_in

NOON_IN_SEOUL = datetime(2025, 3, 10, 3, tzinfo=UTC)


@pytest.fixture
def read(client, owner):
    log_in(client, owner)

    def get(path, **query):
        response = client.get(path, query or None)
        assert response.status_code == 200
        return response.text

    return get


@pytest.fixture
def say(bird, word):
    def add(at, times=1, bird=bird, word=word):
        about = {"household": bird.household, "bird": bird, "captured_at": at, "word": word, "word_text": word.text}
        clip = bird.clips.create(duration=9, outcome=Outcome.MIMIC, **about)
        return [clip.mimics.create(score=0.7, start=2 * turn, end=2 * turn + 1, **about) for turn in range(times)]

    return add


def listed(page):
    return re.findall(r'<li id="match-([\w-]+)"', page)


def test_a_day_is_the_households_own(read, say):
    [late], [early] = say(NOON_IN_SEOUL + timedelta(hours=11, minutes=59)), say(NOON_IN_SEOUL + timedelta(hours=12))

    monday, tuesday = read("/", day="2025-03-10"), read("/", day="2025-03-11")

    assert (listed(monday), listed(tuesday)) == ([str(late.uid)], [str(early.uid)])
    assert "Kiwi said 1 word" in monday and "11:59 p.m." in monday


def test_a_day_that_nobody_listened_to_is_not_a_quiet_bird(read, household, bird, word):
    add_past_listening(household=household, began_at=NOON_IN_SEOUL, ended_at=NOON_IN_SEOUL + timedelta(hours=1))

    assert "We heard no words" in read("/", day="2025-03-10")
    assert "Nothing listened on this day" in read("/", day="2025-03-11")


def test_today_tells_a_dead_listener_from_a_live_one(read, owner, household, bird, word):
    seen = {"member": owner.membership, "reported": "listening"}
    household.listeners.create(name="Old phone", digest="1", seen_at=timezone.now() - timedelta(minutes=7), **seen)
    page = read("/")
    assert "Old phone has been offline for 7\xa0minutes" in page and "all ears" not in page

    household.listeners.create(name="Laptop", digest="2", seen_at=timezone.now(), **seen)
    assert "Laptop is listening" in read("/")


@pytest.mark.parametrize("seed", range(3))
def test_following_earlier_shows_each_match_once(read, say, seed):
    chance = random.Random(seed)
    moments = [NOON_IN_SEOUL + timedelta(milliseconds=chance.randrange(30)) for _ in range(PAGE_SIZE + 10)]
    said = [str(match.uid) for moment in moments for match in say(moment, chance.randint(1, 4))]

    seen = listed(page := read("/", day="2025-03-10"))
    while link := re.search(r'href="(?:/moments/)?(\?[^"]*)">Earlier', page):
        seen += listed(page := read("/moments/" + unescape(link[1])))

    assert sorted(seen) == sorted(said)


def test_a_word_within_a_longer_one_is_listed_once(read, say, household):
    [part] = say(timezone.now())
    about = {"household": household, "bird": part.bird, "captured_at": part.captured_at}
    whole = part.clip.mimics.create(word_text="안녕하세요", start=0, end=1.8, **about)

    assert listed(read("/")) == [str(whole.uid)]
    assert listed(read("/moments/", word=part.word_id)) == [str(part.uid)]


def test_one_bird_can_be_shown_alone(read, say, household):
    mango = household.birds.create(name="Mango")
    say(timezone.now())
    [match] = say(timezone.now(), bird=mango)

    assert "Your birds said 2 words" in read("/")
    assert listed(read("/", bird=mango.id)) == [str(match.uid)]


@pytest.mark.parametrize("value", ["", "x", "\0", "0001-01-01", "9999-12-31", "9999-12-31T23:59:59-12:00", "9" * 5000])
def test_an_address_that_makes_no_sense_still_opens(read, bird, value):
    query = dict.fromkeys(["bird", "word", "day", "outcome", "favourite", "before", "page"], value)

    assert all("<h1>" in read(path, **query) for path in ("/", "/moments/", "/sounds/", "/progress/", "/recordings/"))


def test_names_stay_text(read, say, household, bird):
    markup = "\"'><img src=x>"
    household.birds.update(name=markup)
    household.birds.create(name=markup, species=markup)
    word = household.words.create(text=markup)
    [match] = say(timezone.now(), word=word)
    match.clip.maybes.create(household=household, bird=bird, word=word, word_text=markup, captured_at=match.captured_at)
    recount(household)

    for path in ("/", "/words/", f"/words/{word.id}/", f"/sounds/{match.clip_id}/", "/progress/", "/settings/"):
        page = read(path)
        assert "&lt;img src=x&gt;" in page and "<img src=x" not in page, path


def test_progress_puts_practice_beside_results(read, say, household, bird, word):
    now, last_week = timezone.now(), timezone.now() - timedelta(days=7)
    say(now, times=3)
    say(last_week)
    add_past_practice(word=word, bird=bird, started_at=last_week, plays=30)
    recount(household)

    charts = read("/progress/").split("<table")[1:]

    quiet = [0] * 6
    overall, of_the_word = ([int(count) for count in re.findall(r"<span>(\d+)</span>", chart)] for chart in charts)
    assert overall[:8] == [*quiet, 1, 3]
    assert of_the_word == [*quiet, 1, 3, *quiet, 30, 0]


def test_a_housemate_is_offered_nothing_that_only_an_owner_may_do(client, read, housemate, bird):
    owners_only = ["household/invitations/", "household/delete/", "Make an owner"]
    assert all(text in read("/settings/") for text in owners_only)

    log_in(client, housemate)
    assert [text for text in owners_only if text in read("/settings/")] == []


def test_korean_reaches_pages_dates_and_scripts(client, read, say):
    say(NOON_IN_SEOUL)
    client.cookies["django_language"] = "ko"

    page = read("/", day="2025-03-10")

    assert '<html lang="ko">' in page and "Kiwi, 1번 말했어요" in page and "3월 10일 월요일" in page
    assert '"Undo": "\\ub418\\ub3cc\\ub9ac\\uae30"' in page
