"""Simulated birds, as the learning rule sees them. `python -m tests.api.birds` prints the table in docs/progress.md."""

from dataclasses import fields
from statistics import NormalDist

import numpy as np

from buddybird.progress.learning import MAX_MARGIN, REMEMBERED_DAYS, STATES, Days, learning_state

CAPS = {"non_speech": 0.01, "wrong_word": 0.03}
CALLS = 8
# Words tried, the share recognised, and their mean slack past the threshold in deviations of a squawk's value.
NAMED, UNNAMED = (1, 0.35, 0.78), (6, 0.11, 0.55)
WRONG_WORD_SLACK = 0.55


def margins(slack):
    """Of the clips that pass. This is the judge's own map from slack to score."""
    return np.minimum(0.5 * np.tanh(slack[slack >= 0] / 4), MAX_MARGIN)


def simulate(
    rng, *, days, sounds, mimics=0.0, others=0.0, habit=0.0, passing=CAPS["non_speech"], heard=NAMED, asked=0, yes=0.0
):
    """`mimics` and `others` are the shares of sounds that are this word and another.

    Over all birds, `passing` of the squawks are praised, all as this word. Each bird has a few calls that it repeats:
    `habit` is the share of a squawk's variance that its call fixes for good, and a tenth more changes by the day.
    The owner is `asked` about this word so many times a day, and that share of the answers is `yes`.
    """
    calls, weights = rng.standard_normal(CALLS), rng.dirichlet(np.ones(CALLS))
    mood, (tried, recall, mimic_slack) = 0.1 if habit else 0, heard
    rows = []
    for _ in range(days):
        said, other, squawks = rng.multinomial(sounds, [mimics, others, 1 - mimics - others])
        today = habit**0.5 * calls + mood**0.5 * rng.standard_normal(CALLS)
        values = rng.normal(np.repeat(today, rng.multinomial(squawks, weights)), (1 - habit - mood) ** 0.5)
        slack = np.r_[
            values - NormalDist().inv_cdf(1 - passing),
            rng.exponential(mimic_slack, rng.binomial(said, recall)),
            rng.exponential(WRONG_WORD_SLACK, rng.binomial(other, CAPS["wrong_word"])),
        ]
        praised = margins(slack)
        judged = sounds, rng.binomial(other, recall), len(praised), tried * len(praised), praised.sum()
        agreed = rng.binomial(asked, yes) if asked else 0
        rows.append((*judged, 0, 0, agreed, asked - agreed, 0))
    return Days(*np.array(rows).T)


def first_days(days):
    """The first day on which the owner is told `emerging` or better, and `learned`; infinity for never."""
    shown = np.array(
        [STATES.index(learning_state(_window(days, end), **CAPS)) for end in range(1, len(days.sounds) + 1)]
    )
    return [np.argmax(shown >= level) + 1 if (shown >= level).any() else np.inf for level in (1, 2)]


def flock(birds, seed=0, **bird):
    """[birds, 2] of first days."""
    rng = np.random.default_rng(seed)
    return np.array([first_days(simulate(rng, **bird)) for _ in range(birds)])


def _window(days, end):
    return Days(*(getattr(days, field.name)[max(0, end - REMEMBERED_DAYS) : end] for field in fields(Days)))


HABIT = {"days": 56, "sounds": 1000, "habit": 0.5}
LEARNER = HABIT | {"mimics": 1 / 26, "passing": 0.002}
UNNAMED_LEARNER = LEARNER | {"heard": UNNAMED, "passing": 0.0001}
CASES = {
    "Squawks for one day": HABIT | {"days": 1},
    "Squawks, each unlike the last": HABIT | {"habit": 0},
    "Squawks": HABIT,
    "Squawks, nearly identical": HABIT | {"habit": 0.8},
    "Squawks, 200 a day": HABIT | {"sounds": 200},
    "Squawks, and a fifth another word": HABIT | {"others": 0.2},
    "Squawks, unnamed, six words sharing the cap": HABIT | {"heard": UNNAMED, "passing": 0.01 / 6},
    "Squawks, unnamed, the whole cap on one of six": HABIT | {"heard": UNNAMED},
    "Squawks, one question a day, one answer in ten wrong": HABIT | {"asked": 1, "yes": 0.1},
    "Squawks, five questions a day, one answer in ten wrong": HABIT | {"asked": 5, "yes": 0.1},
    "Learner": LEARNER,
    "Learner, 300 sounds a day": LEARNER | {"sounds": 300},
    "Learner, 100 sounds a day": LEARNER | {"sounds": 100},
    "Learner, 100 sounds and two questions a day, 60% yes": LEARNER | {"sounds": 100, "asked": 2, "yes": 0.6},
    "Learner, squawks praised at the cap": LEARNER | {"passing": 0.01},
    "Learner, unnamed": UNNAMED_LEARNER,
    "Learner, unnamed, 300 sounds a day": UNNAMED_LEARNER | {"sounds": 300},
}

if __name__ == "__main__":
    for name, bird in CASES.items():
        cells = [
            f"{np.isfinite(days).mean():.1%}" + (f", day {half:.0f}" if np.isfinite(half := np.median(days)) else "")
            for days in flock(1000, seed=1, **bird).T
        ]
        print(f"| {name} | {' | '.join(cells)} |")
