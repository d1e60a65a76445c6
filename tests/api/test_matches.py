"""Matches: listing, hearing, seeing and keeping them."""

import io
from datetime import timedelta

import pytest
from django.db import connection
from django.utils import timezone
from PIL import Image

from buddybird.audio.decode import SAMPLE_RATE, decode
from buddybird.households.models import Clip, Maybe, Mimic
from buddybird.labelling.answers import add_answer, undo_answer
from buddybird.progress.matches import today_in
from buddybird.progress.tallies import recount
from tests.api.conftest import NOON_IN_SEOUL


def walk(api, url):
    url, rows = f"/api/v1/{url}&limit=2", []
    while url:
        page = api.get(url).json()
        rows, url = rows + page["results"], page["next"]
    return rows


def test_matches_and_clips_are_filtered_and_sorted(api, household, bird, word, judged, owner):
    hello, mango = household.words.create(text="hello"), household.birds.create(name="Mango")
    hours = (NOON_IN_SEOUL + timedelta(hours=4 * step) for step in range(9))  # The fourth begins a day in Seoul.
    both = judged(said=[(word, 0.7, 0, 1), (hello, 0.55, 2, 3)], at=next(hours))
    judged(scores={word: 0.9}, at=next(hours), bird=mango)
    add_answer(clip=judged(scores={word: 0.3}, at=next(hours)), said="word", word=word)
    judged(scores={hello: 0.6}, at=next(hours))
    near = judged(scores={word: 0.2}, at=next(hours))
    denied = judged(scores={word: 0.8}, at=next(hours))
    judged("not_parrot", at=next(hours))
    api.post(f"/api/v1/clips/{denied.id}/feedback/", {"right": False})
    api.patch(f"/api/v1/matches/{both.mimics.last().uid}/", {"favourite": True})
    for clip in (near, both):
        api.patch(f"/api/v1/clips/{clip.id}/", {"kept": True})
    expected = {
        "matches/?order=score": [0.9, 0.7, 0.6, 0.55, None],
        f"matches/?word={word.id}": [None, 0.9, 0.7],
        f"matches/?bird={bird.id}&day=2025-03-05&order=score": [0.7, 0.55, None],
        "matches/?since=2025-03-06": [0.6],
        "matches/?favourite=true": [0.55],
        "clips/?order=score": [0.9, 0.8, 0.7, 0.6, 0.2, None, None],
        f"clips/?order=score&word={word.id}&outcome=mimic&bird={bird.id}": [0.8, 0.7, None],
        "clips/?order=score&since=2025-03-06": [0.8, 0.6, 0.2, None],
        "clips/?kept=true": [0.2, 0.7],
        "clips/?kept=true&order=score": [0.7, 0.2],
        f"clips/?kept=false&word={hello.id}": [0.6],
    }

    assert {url: [row["score"] for row in walk(api, url)] for url in expected} == expected
    by_time = api.get("/api/v1/matches/?limit=1").json()["next"]
    assert api.get(by_time + "&order=score").json()["code"] == "bad_cursor"


def test_a_day_at_a_glance_has_each_words_best_first(api, household, word, judged):
    hello, longer = household.words.create(text="hello"), household.words.create(text="안녕하세요")
    judged(said=[(hello, score / 100, at, at + 0.5) for at, score in enumerate(range(90, 84, -1))])
    judged(said=[(longer, 0.6, 0, 1.5), (word, 0.7, 0, 0.7), (word, 0.55, 3, 4)])
    judged(scores={word: 0.99}, at=NOON_IN_SEOUL + timedelta(hours=12))

    day = api.get("/api/v1/today/?day=2025-03-05").json()

    assert (day["mimics"], [row["mimics"] for row in day["words"]]) == (8, [6, 2, 1])
    assert [match["score"] for match in day["best"]] == [0.9, 0.6, 0.55, 0.89, 0.88, 0.87]


def test_a_match_plays_just_its_moment_and_has_a_picture(api, client, judged, word):
    clip = judged(said=[(word, 0.7, 2, 3)])
    [match] = api.get("/api/v1/matches/").json()["results"]
    path = f"/api/v1/matches/{match['id']}/"

    whole = api.get(path + "audio/").content
    assert len(decode(io.BytesIO(whole))) == 1.5 * SAMPLE_RATE
    part = client.get(match["audio_url"], headers={"Range": "bytes=10-19"})
    assert (part.status_code, part.content) == (206, whole[10:20])
    for download in (client.get(match["download_url"]), api.get(path + "audio/?download=true")):
        assert download["Content-Disposition"] == (
            "attachment; filename*=utf-8''kiwi-%EC%95%88%EB%85%95-2025-03-05-1200.wav"
        )
    pictures = [
        api.get(path + "picture/"),
        client.get(match["picture_url"]),
        api.get(f"/api/v1/clips/{clip.id}/picture/"),
    ]
    assert [Image.open(io.BytesIO(each.content)).size for each in pictures] == [(375, 128), (375, 128), (800, 128)]

    api.delete(f"/api/v1/clips/{clip.id}/")
    assert [api.get(path).status_code, client.get(match["audio_url"]).status_code] == [404, 404]


def test_an_id_survives_judging_again_and_a_favourite_survives_a_miss(api, judged, judge_as, word):
    clip = judged(said=[(word, 0.4, 2, 3, "maybe")])
    uid = str(clip.maybes.get().uid)

    def listed():
        return [(each["id"], each["score"], each["favourite"]) for each in walk(api, "matches/?")]

    judge_as(clip, said=[(word, 0.7, 2.1, 3.1)])
    assert api.patch(f"/api/v1/matches/{uid}/", {"favourite": True}).json()["favourite"]
    judge_as(clip, said=[(word, 0.8, 2, 3)])
    assert listed() == [(uid, 0.8, True)]

    judge_as(clip, "not_parrot")
    assert (listed(), clip.outcome, clip.expires_at) == ([(uid, 0.7, True)], "mimic", None)
    slip, _is_new = add_answer(clip=clip, said="person")
    assert listed() == []
    undo_answer(answer=slip)
    assert listed() == [(uid, 0.7, True)]

    assert api.patch(f"/api/v1/matches/{uid}/", {"favourite": False}).status_code == 200
    assert listed() == []


@pytest.mark.skipif(connection.vendor != "sqlite", reason="It counts the steps of SQLite's virtual machine.")
def test_no_list_does_more_work_for_a_longer_history(api, household, bird, word):
    now, today = timezone.now(), today_in(household)
    unsaid, silent = household.words.create(text="hello"), household.birds.create(name="Mango")

    def add_days(ages):
        clips = [
            Clip(
                **{"household": household, "bird": bird, "word": word, "word_text": word.text, "duration": 1},
                outcome=("mimic", "maybe", "no_mimic")[number % 3],
                score=(number * 37 + age) % 100 / 100,
                kept=age == number == 0,
                audio="gone",
                captured_at=now - timedelta(age, number),
            )
            for age in ages
            for number in range(6)
        ]
        Clip.objects.bulk_create(clips)
        for model, outcome in ((Mimic, "mimic"), (Maybe, "maybe")):
            names = ("household", "bird", "word", "word_text", "score", "captured_at")
            rows = (model(clip=clip, **{name: getattr(clip, name) for name in names}) for clip in clips)
            model.objects.bulk_create(row for row in rows if row.clip.outcome == outcome)
        household.mimics.filter(clip__kept=True).update(favourite=True)
        recount(household)

    def steps(url):
        counted = []
        connection.connection.set_progress_handler(lambda: counted.append(1), 10)
        assert api.get(f"/api/v1/{url}&limit=3").status_code == 200
        connection.connection.set_progress_handler(None, 0)
        return len(counted)

    of = [f"bird={bird.id}", f"word={word.id}", f"bird={silent.id}&word={word.id}", f"word={unsaid.id}"]
    filters = ["", *of, *(f"since={today}&{each}" for each in ["", *of[:2]])]
    lists = [f"matches/?{each}" for each in (*filters, f"day={today}", "favourite=true", f"favourite=true&{of[0]}")]
    lists += [f"clips/?{each}" for each in (*filters, "kept=true", f"kept=true&{of[1]}", "kept=true&outcome=mimic")]
    urls = [f"{url}&order={order}" for url in lists for order in ("newest", "score")]
    urls += ["today/?", "questions/?", "progress/events/?", f"progress/?since={today - timedelta(6)}", "words/?"]

    add_days(range(7))
    week = {url: steps(url) for url in urls}
    add_days(range(7, 120))

    grown = [f"{url}: {few} to {many}" for url, few in week.items() if (many := steps(url)) > 1.5 * few]
    assert not grown, "\n".join(grown)
