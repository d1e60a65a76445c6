import io
from datetime import UTC, date, datetime, time, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import pytest

from buddybird.audio.decode import SAMPLE_RATE, decode
from buddybird.households.models import Clip, Reference
from buddybird.households.recordings import Upload, storing
from buddybird.listening.history import PracticeDay, add_past_practice, practice_by_day
from buddybird.listening.models import Playback, PracticeSession, Schedule
from buddybird.listening.schedules import due_at
from buddybird.listening.tasks import watch
from tests.sounds import tone

SESSIONS, SCHEDULES = "/api/v1/practice/sessions/", "/api/v1/practice/schedules/"


@pytest.fixture
def recorded(device, word):
    """A word whose one recording has a take of 1 s and one of 2 s, margins included, and a listener that is on."""
    with storing(reference := Reference(word=word, takes=[[0.2, 1.0], [2.1, 3.9]]), Upload(io.BytesIO(tone(5)))):
        reference.save()
    device.beat()
    return word


@pytest.fixture
def start(api, recorded):
    return lambda **fields: api.post(SESSIONS, {"word": recorded.id, **fields}, format="json").json()


@pytest.fixture
def schedule(api, recorded):
    return lambda **fields: api.post(SCHEDULES, {"word": recorded.id, "rounds": 1, **fields}, format="json").json()


@pytest.fixture
def obey(device, clock):
    """Beats and plays for that many seconds. Gives the second at which each play began, by its cue's id."""

    def run(seconds, device=device):
        began, played, due = clock.time, {}, {}
        while (clock.time - began).total_seconds() < seconds:
            answer = device.beat(played=list(played)[-3:]).json()
            due = {cue["id"]: datetime.fromisoformat(cue["starts_at"]) for cue in answer["cues"]}
            clock.advance(seconds=answer["next_in"])
            played |= {cue: round((at - began).total_seconds(), 2) for cue, at in due.items() if at <= clock.time}
        return played

    return run


def test_a_session_plays_each_take_for_a_round_with_pauses_and_rests(start, obey, api, device, household, recorded):
    session = start(rounds=3, repeats=2, pause=3, rest=20)

    played = obey(90)

    assert session["state"] == "waiting" and list(played.values()) == [2, 6, 27, 32, 54, 58]
    lengths = [len(decode(io.BytesIO(device.get(f"/api/v1/listener/cues/{cue}/audio/").content))) for cue in played]
    assert np.divide(lengths, SAMPLE_RATE).tolist() == [1, 1, 2, 2, 1, 1]
    shown = api.get(f"{SESSIONS}{session['id']}/").json()
    assert (shown["state"], shown["plays"]) == ("ended", 6)
    day = date(2025, 3, 5)
    assert practice_by_day(household=household, since=day, until=day) == [PracticeDay(day, recorded.id, 1, 6)]


def test_another_listener_neither_fetches_nor_reports_a_cue(start, device, pair_device):
    start()
    other, cue = pair_device(), device.beat().json()["cues"][0]["id"]

    assert other.get(f"/api/v1/listener/cues/{cue}/audio/").status_code == 404
    assert other.beat(played=[cue]).json()["cues"] == [] and PracticeSession.objects.get().plays == 0


def test_a_session_is_refused_with_its_cause(start, api, device, household, clock):
    unrecorded = household.words.create(text="hello")
    codes = [start(word=unrecorded.id)["code"], start(sounds="prompts")["code"], start(rounds=0)["code"]]
    for report in ({"can_play": False}, {"state": "silent"}):
        device.beat(**report)
        codes.append(start()["code"])
    clock.advance(hours=11)
    device.beat()

    assert codes == ["nothing_to_play", "nothing_to_play", "invalid", "no_listener", "no_listener"]
    assert start()["code"] == "quiet_hours"
    api.patch("/api/v1/practice/quiet-hours/", {"start": "07:00"})
    assert start()["state"] == "waiting"


def test_stopping_calls_off_what_was_cued_and_a_new_session_ends_the_old(start, obey, api, clock):
    start()
    second = start()
    assert len(obey(4)) == 1

    for _ in range(2):
        assert api.post(f"{SESSIONS}{second['id']}/stop/").json()["state"] == "ended"

    assert obey(30) == {} and Playback.objects.count() == 1
    assert [each["state"] for each in api.get(SESSIONS).json()["results"]] == ["ended", "ended"]


def test_the_quiet_hours_cut_a_session_short(start, obey, clock, device):
    clock.advance(hours=10, minutes=59, seconds=48)
    device.beat()
    start()

    assert list(obey(40).values()) == [2, 7]


def test_a_listener_that_was_away_goes_on_unless_it_was_away_long(start, obey, clock, device):
    start(rounds=1)
    device.beat()
    clock.advance(minutes=2)
    assert min(obey(6).values()) == 2

    clock.advance(minutes=6)
    watch()

    assert obey(20) == {} and PracticeSession.objects.get().state == "ended"


def test_a_clip_from_a_session_names_its_word_also_when_it_comes_a_day_late(start, obey, device, pair_device, clock):
    elsewhere, began = pair_device(), clock.time
    start(rounds=1, repeats=2)
    obey(20)
    clock.advance(days=1)

    for second in (-5, 4, 20, 40):
        device.send(began + timedelta(seconds=second), client_id=f"at {second}")
    elsewhere.send(began + timedelta(seconds=4), client_id="another room")

    assert set(Clip.objects.exclude(named_word=None).values_list("client_id", flat=True)) == {"at 4", "at 20"}


def test_schedules_start_once_a_day_one_after_the_other_on_their_weekdays(schedule, obey, clock, pair_device):
    other = pair_device()
    schedule(at="09:30", repeats=1)  # Passed today.
    schedule(at="10:01", repeats=2, weekdays=["2"])
    schedule(at="10:01", repeats=3)
    schedule(at="10:01", repeats=4, enabled=False)

    def sessions_in(seconds):
        known = list(PracticeSession.objects.values_list("id", flat=True))
        obey(seconds)
        other.beat()
        return sorted(PracticeSession.objects.exclude(id__in=known).values_list("plays", flat=True))

    assert (sessions_in(50), sessions_in(80), sessions_in(30)) == ([], [2, 3], [])
    clock.advance(days=1)
    assert sessions_in(60) == [1, 3]
    clock.advance(days=1, hours=2)
    assert sessions_in(20) == []


def test_a_schedule_keeps_out_of_the_quiet_hours(schedule, obey, api):
    assert schedule(at="06:59")["code"] == "quiet_hours"
    added = schedule(at="10:01")
    api.patch("/api/v1/practice/quiet-hours/", {"start": "10:00", "end": "12:00"})

    assert obey(100) == {} and not PracticeSession.objects.exists()
    assert api.patch(f"{SCHEDULES}{added['id']}/", {"enabled": False}, format="json").json()["enabled"] is False


@pytest.mark.parametrize("day, expected", [(date(2025, 3, 30), time(1, 30)), (date(2025, 10, 26), time(0, 30))])
def test_a_schedule_comes_once_on_a_night_when_the_clocks_change(day, expected):
    now = datetime.combine(day, time(), UTC) - timedelta(hours=3)
    each, starts = Schedule(at=time(2, 30), done_until=now), []
    for _ in range(48):
        if due_at(each, now := now + timedelta(minutes=10), ZoneInfo("Europe/Berlin")):
            starts.append(now.time())
            each.done_until = now

    assert starts == [expected]


def test_past_practice_is_counted_by_the_households_days_and_birds(household, word, bird):
    mango, late = household.birds.create(name="Mango"), datetime(2025, 3, 5, 15, 30, tzinfo=UTC)
    for each, plays in [(bird, 10), (bird, 10), (mango, 20), (None, 5)]:
        add_past_practice(word=word, bird=each, started_at=late, plays=plays)

    found = practice_by_day(household=household, since=date(2025, 3, 5), until=date(2025, 3, 6), bird=bird)

    assert found == [PracticeDay(date(2025, 3, 6), word.id, 2, 15)]
