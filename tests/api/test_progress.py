import random
from datetime import UTC, datetime, timedelta

import pytest

from buddybird.accounts.erasure import erase_clip
from buddybird.households.models import WordTally
from buddybird.labelling.feedback import give_feedback
from buddybird.labelling.labels import add_label, undo_label
from tests.api.conftest import NOON_IN_SEOUL, assert_tallies_equal_a_recount


@pytest.fixture
def report(api):
    return lambda **query: api.get("/api/v1/progress/", {"since": "2025-02-28", "until": "2025-03-05"} | query).json()


def counts(report):
    return {row["start"]: (row["parrot_sounds"], row["mimics"]) for row in report["periods"] if row["parrot_sounds"]}


def test_periods_follow_the_households_time_zone_even_when_it_changes(api, report, judged, word):
    judged(scores={word: 0.6}, at=datetime(2025, 2, 28, 15, tzinfo=UTC))  # Midnight in Seoul: Saturday, 1 March.
    judged("no_mimic", at=datetime(2025, 2, 28, 14, 59, tzinfo=UTC))
    for outcome in ("no_reference", "not_parrot", "too_quiet", "failed"):
        judged(outcome)

    assert len(report()["periods"]) == 6
    assert counts(report()) == {"2025-02-28": (1, 0), "2025-03-01": (1, 1), "2025-03-05": (1, 0)}
    assert counts(report(period="week")) == {"2025-02-24": (2, 1), "2025-03-03": (1, 0)}
    assert counts(report(period="month")) == {"2025-02-01": (1, 0), "2025-03-01": (2, 1)}
    assert [row["end"] for row in report(period="month")["periods"]] == ["2025-02-28", "2025-03-31"]

    api.patch("/api/v1/household/", {"time_zone": "America/Los_Angeles"})
    assert counts(report()) == {"2025-02-28": (2, 1), "2025-03-04": (1, 0)}


def test_first_and_best_follow_labels_feedback_and_deletion(api, report, judged, word):
    first, best, last = (
        judged(scores={word: score}, at=NOON_IN_SEOUL + timedelta(days))
        for days, score in [(-40, 0.55), (-1, 0.8), (0, 0.6)]
    )

    def shown():
        [row] = report()["words"]
        return row["mimics"], row["first_mimic"]["id"], row["best_clip"]["id"]

    assert shown() == (3, str(first.id), str(best.id))
    api.post(f"/api/v1/clips/{best.id}/feedback/", {"right": False})
    assert shown() == (2, str(first.id), str(last.id))
    api.delete(f"/api/v1/clips/{best.id}/feedback/")
    add_label(clip=first, kind="human")
    assert shown() == (2, str(best.id), str(best.id))
    api.delete(f"/api/v1/clips/{best.id}/")
    assert shown() == (1, str(last.id), str(last.id))


def test_a_mimic_that_its_owner_calls_wrong_is_neither_counted_nor_first_nor_best(report, judged, word, owner):
    wrong = judged(scores={word: 0.9}, at=NOON_IN_SEOUL - timedelta(hours=1))
    give_feedback(clip=wrong, user=owner, right=False)

    [row], today = report()["words"], report()["periods"][-1]
    assert (row["mimics"], row["first_mimic"], row["best_clip"]) == (0, None, None)
    assert (today["parrot_sounds"], today["mimics"], today["words"], today["best_clip"]) == (1, 0, [], None)

    right = judged(scores={word: 0.6})
    [row] = report()["words"]
    assert (row["mimics"], row["first_mimic"]["id"], row["best_clip"]["id"]) == (1, str(right.id), str(right.id))


def test_each_utterance_counts_and_no_maybe_does(report, household, judged, word):
    longer = household.words.create(text="안녕하세요")
    judged(said=[(word, 0.6, 0, 1), (word, 0.7, 2, 3), (word, 0.4, 4, 5, "maybe")])
    judged(said=[(longer, 0.6, 0, 1.5), (word, 0.6, 0, 0.7)])
    judged(said=[(word, 0.45, 0, 1, "maybe")])

    today = report()["periods"][-1]
    assert (today["parrot_sounds"], today["mimics"]) == (2, 3)
    assert [row["mimics"] for row in today["words"]] == [row["mimics"] for row in report()["words"]] == [3, 1]


def test_a_daily_burst_is_no_more_evidence_than_one_call(report, judged, word):
    for day in range(7):
        judged(said=[(word, 0.62, at / 2, at / 2 + 0.4) for at in range(10)], at=NOON_IN_SEOUL + timedelta(day))

    [row] = report()["words"]
    assert (row["mimics"], row["state"]) == (70, "not_yet")


def test_birds_are_reported_together_or_apart(report, household, bird, judged, word):
    mango, hello = household.birds.create(name="Mango"), household.words.create(text="hello")
    judged(scores={word: 0.6})
    best = judged(scores={word: 0.6, hello: 0.7}, bird=mango)
    add_label(clip=judged(), kind="mimic", word="Untaught")

    today = report()["periods"][-1]
    assert (today["parrot_sounds"], today["mimics"]) == (3, 3)
    assert [tuple(row.values()) for row in today["words"]] == [
        (str(word.id), "안녕", 2),
        (None, "Untaught", 1),
        (str(hello.id), "hello", 1),
    ]
    assert report(bird=mango.id)["periods"][-1]["best_clip"]["id"] == str(best.id)
    assert [(row["word_text"], row["mimics"]) for row in report(bird=bird.id)["words"]] == [
        ("안녕", 1),
        ("hello", 0),
        ("Untaught", 1),
    ]


def test_clear_mimics_make_a_word_learned_over_days_unless_the_owner_denies_them(report, judged, word, owner):
    states, clips = [], []
    for day in range(6):
        clips += [judged(scores={word: 0.68}, at=NOON_IN_SEOUL + timedelta(day)) for _ in range(2)]
        states.append(report()["words"][0]["state"])
    assert states == ["not_yet"] * 2 + ["emerging"] * 3 + ["learned"]

    for clip in clips[::2]:
        give_feedback(clip=clip, user=owner, right=False)
    assert report()["words"][0]["state"] == "not_yet"


def test_a_clip_that_was_tried_for_six_words_needs_less_of_a_margin(report, household, judged, word):
    others = {household.words.create(text=str(number)): 0.1 for number in range(5)}
    mango = household.birds.create(name="Mango")
    for day in range(5):
        for _ in range(8):
            judged(scores={word: 0.565} | others, at=NOON_IN_SEOUL + timedelta(day))
            judged(scores={word: 0.565}, at=NOON_IN_SEOUL + timedelta(day), bird=mango)

    assert [row["state"] for row in report()["words"] if row["mimics"]] == ["emerging", "not_yet"]


def test_staff_can_confirm_what_the_judge_missed(report, judged, word):
    states = []
    for day, inaccurate in enumerate([True, False, False, False]):
        add_label(clip=judged(at=NOON_IN_SEOUL + timedelta(day)), kind="mimic", word=word.text, inaccurate=inaccurate)
        states.append(report()["words"][0]["state"])

    assert states == ["emerging"] * 3 + ["learned"]


@pytest.mark.parametrize("seed", range(3))
def test_running_tallies_equal_a_recount_after_any_history(seed, household, bird, word, owner, judged, judge_as):
    rng, clips = random.Random(seed), []
    birds, words = [bird, household.birds.create(name="Mango")], [word, household.words.create(text="hello")]

    def verdict():
        scores = {each: rng.randrange(3, 9) / 10 for each in rng.sample(words, rng.randrange(3))}
        return rng.choice(["not_parrot", "no_reference"]), scores

    def utterances():
        kinds = [(0.6, None), (0.7, None), (0.4, "maybe")]
        chosen = [(rng.choice(words), *rng.choice(kinds)) for _ in range(rng.randrange(4))]
        return [(each, score, at, at + 0.5, decision) for at, (each, score, decision) in enumerate(chosen)]

    for _ in range(60):
        action, clip = rng.randrange(8) if clips else 0, clips and rng.choice(clips)
        if action < 4:
            clips.append(
                judged(*verdict(), NOON_IN_SEOUL + timedelta(hours=rng.randrange(-150, 20, 9)), bird=rng.choice(birds))
            )
        elif action == 4:
            judge_as(clip, *verdict(), utterances())
        elif action == 5:
            about = rng.choice([{}, {"start": 0.1, "end": 0.5}]) | {"word": rng.choice(words).text}
            label = add_label(clip=clip, kind=rng.choice(["mimic", "noise", "unsure"]), **about)
            if rng.random() < 0.3:
                undo_label(label=label)
        elif action == 6:
            give_feedback(clip=clip, user=owner, right=rng.random() < 0.3)
        else:
            gone, clips = clips[:2], clips[2:]
            for clip in gone:
                erase_clip(clip)

    assert_tallies_equal_a_recount(household)
    assert WordTally.objects.exists()


@pytest.mark.parametrize(
    ("query", "code"),
    [
        ({"since": "2020-01-01"}, "too_many_periods"),
        ({"since": "2025-03-06"}, "invalid"),
        ({"period": "ever"}, "invalid"),
    ],
)
def test_a_report_that_cannot_be_made_says_why(report, query, code):
    assert report(**query)["code"] == code
