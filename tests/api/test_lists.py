from datetime import timedelta

import pytest
from django.utils import timezone

from buddybird.households.changes import DELETIONS_KEPT, forget_cursors, forget_old_deletions
from buddybird.households.models import ChangeCounter, Clip, DeletedClip
from buddybird.labelling.labels import add_label
from buddybird.teaching import words
from tests.api.conftest import NOON_IN_SEOUL


def walk(api, query):
    url, seen = f"/api/v1/clips/?{query}", []
    while url:
        page = api.get(url).json()
        seen += [clip["id"] for clip in page["results"]]
        url = page["next"]
    return seen


def test_filters_combine_and_page(api, household, bird, word, judged, make_clip):
    other, mango = household.words.create(text="hello"), household.birds.create(name="Mango")
    hours = (NOON_IN_SEOUL + timedelta(hours=hour) for hour in range(9))
    clips = {
        "said": judged(scores={word: 0.7}, at=next(hours), named_word=word),
        "both": judged(scores={other: 0.8, word: 0.6}, at=next(hours)),
        "near": judged(scores={word: 0.3}, at=next(hours), named_word=word),
        "else": judged(scores={other: 0.3}, at=next(hours)),
        "mango": judged(scores={word: 0.9}, at=next(hours), bird=mango),
        "named": make_clip(captured_at=next(hours), named_word=word),
    }
    names = {str(clip.id): name for name, clip in clips.items()}
    expected = {
        f"word={word.id}": "named mango near both said",
        f"word={word.id}&outcome=mimic": "mango both said",
        f"word={word.id}&outcome=mimic&bird={bird.id}": "both said",
        f"word={other.id}&outcome=no_mimic": "else",
        f"bird={mango.id}": "mango",
        "outcome=no_mimic": "else near",
        "since=2025-03-05T13:00:00&until=2025-03-05T06:00:00Z": "near both",
        "since=2025-03-05T16:00:00+09:00": "named mango",
        "until=2025-03-05": "",
        "since=0001-01-01T00:00:00&until=9999-12-31T23:59:59&outcome=pending&bird=": "named",
    }

    assert {query: " ".join(names[key] for key in walk(api, f"{query}&limit=2")) for query in expected} == expected


def test_a_word_filter_gives_a_clip_once_however_often_it_holds_the_word(api, household, word, judged):
    other = household.words.create(text="hello")
    said = {
        "thrice": [(word, 0.6, at, at + 1) for at in range(3)],
        "doubt": [(word, 0.4, at, at + 1, "maybe") for at in range(3)],
        "beside": [(other, 0.6, 0, 1), (word, 0.4, 2, 3, "maybe")],
    }
    clips = {name: judged(said=said[name], at=NOON_IN_SEOUL - timedelta(age)) for age, name in enumerate(said)}
    older = judged(scores={word: 0.6}, at=NOON_IN_SEOUL - timedelta(9))
    names = {str(clip.id): name for name, clip in clips.items()} | {str(older.id): "older"}
    expected = {
        f"word={word.id}": "thrice doubt beside older",
        f"word={word.id}&outcome=mimic": "thrice older",
        f"word={word.id}&outcome=maybe": "doubt",
        "outcome=maybe": "doubt",
    }

    assert {query: " ".join(names[key] for key in walk(api, f"{query}&limit=1")) for query in expected} == expected


def test_a_thousand_clips_with_one_time_are_each_listed_once(api, household, bird):
    made = Clip.objects.bulk_create(
        Clip(household=household, bird=bird, duration=1, captured_at=NOON_IN_SEOUL) for _ in range(1300)
    )

    assert sorted(walk(api, "limit=200")) == sorted(str(clip.id) for clip in made)


@pytest.mark.parametrize("query", ["outcome=great", "since=yesterday", "bird=kiwi", "limit=0"])
def test_a_bad_filter_is_named_and_not_ignored(api, query):
    assert list(api.get(f"/api/v1/clips/?{query}").json()["fields"]) == [query.partition("=")[0]]


class FeedCopy:
    """Keeps a copy of the clips from the feed alone."""

    def __init__(self, api):
        self.api, self.cursor, self.clips = api, "", {}

    def sync(self):
        fetched, more = 0, True
        while more:
            page = self.api.get("/api/v1/clips/changes/", {"cursor": self.cursor, "limit": 2}).json()
            self.clips |= {
                clip["id"]: (clip["outcome"], clip["kept"], clip["word"], clip["named_word"])
                for clip in page["results"]
            }
            self.clips = {key: clip for key, clip in self.clips.items() if key not in page["deleted"]}
            self.cursor, more = page["cursor"], page["more"]
            fetched += len(page["results"]) + len(page["deleted"])
        stored = Clip.objects.values_list("id", "outcome", "kept", "word", "named_word")
        assert self.clips == {
            str(key): (outcome, kept, *(id and str(id) for id in ids)) for key, outcome, kept, *ids in stored
        }
        return fetched


def test_the_feed_carries_each_change_and_nothing_else(api, household, make_clip, judge_as):
    phone, mango = FeedCopy(api), household.birds.create(name="Mango")
    assert phone.sync() == 0
    clips = [make_clip() for _ in range(5)] + [make_clip(bird=mango) for _ in range(3)]
    assert [phone.sync(), phone.sync()] == [8, 0]

    judge_as(clips[0], "not_parrot")
    api.delete(f"/api/v1/clips/{clips[1].id}/")
    add_label(clip=clips[2], kind="human")
    api.delete(f"/api/v1/birds/{mango.id}/")
    api.patch(f"/api/v1/clips/{clips[3].id}/", {"kept": True})

    assert [phone.sync(), phone.sync()] == [7, 0]


def test_only_a_phone_that_missed_a_forgotten_deletion_must_start_again(api, make_clip):
    gone, *_kept = [make_clip() for _ in range(8)]
    away, near = FeedCopy(api), FeedCopy(api)
    away.sync()
    for _ in range(2):
        api.patch(f"/api/v1/clips/{gone.id}/", {"kept": True})
    api.delete(f"/api/v1/clips/{gone.id}/")
    near.sync()

    forget_old_deletions(timezone.now() + DELETIONS_KEPT - timedelta(hours=1))
    assert DeletedClip.objects.count() == 1
    forget_old_deletions(timezone.now() + DELETIONS_KEPT)

    assert not DeletedClip.objects.exists()
    assert api.get("/api/v1/clips/changes/", {"cursor": away.cursor}).json()["code"] == "bad_cursor"
    assert (near.sync(), FeedCopy(api).sync()) == (
        0,
        7,
    )  # The new one takes several pages, all older than the deletion.


def test_a_cursor_from_elsewhere_is_refused_and_not_taken_for_up_to_date(api, client_for, outsider):
    theirs, mine = (client.get("/api/v1/clips/changes/").json()["cursor"] for client in (client_for(outsider), api))

    for cursor in (theirs, mine + "99", "junk"):
        assert api.get("/api/v1/clips/changes/", {"cursor": cursor}).json()["code"] == "bad_cursor"


def test_a_cursor_from_before_a_restore_is_refused_even_once_the_numbers_have_caught_up(api, make_clip):
    make_clip()
    phone = FeedCopy(api)
    phone.sync()
    ChangeCounter.objects.all().delete()  # As in a backup from before the household's first change.
    forget_cursors()
    make_clip(), make_clip()

    assert api.get("/api/v1/clips/changes/", {"cursor": phone.cursor}).json()["code"] == "bad_cursor"
    assert FeedCopy(api).sync() == 3


def test_a_word_deleted_and_taught_again_loses_and_regains_its_clips(api, word, judged, make_clip, monkeypatch):
    monkeypatch.setattr(words, "BATCH", 3)
    mimics = [judged(scores={word: 0.7}) for _ in range(5)]
    near, doubt = judged(scores={word: 0.2}), judged(said=[(word, 0.4, 0, 1, "maybe")])
    label = add_label(clip=mimics[0], kind="mimic", word=word.text)
    make_clip(named_word=word), make_clip()
    phone = FeedCopy(api)
    phone.sync()

    assert api.delete(f"/api/v1/words/{word.id}/").status_code == 204
    assert phone.sync() == 8
    again = api.post("/api/v1/words/", {"text": f"{word.text}!"}).json()["id"]
    assert phone.sync() == 7

    assert set(walk(api, f"word={again}")) == {str(clip.id) for clip in (*mimics, near, doubt)}
    assert [(row["word"], row["mimics"]) for row in api.get("/api/v1/progress/").json()["words"]] == [(again, 5)]
    label.refresh_from_db()
    assert str(label.word_id) == again
