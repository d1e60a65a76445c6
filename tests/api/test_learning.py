import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from buddybird.progress.learning import MAX_MARGIN, Days, learning_state
from tests.api.birds import CAPS, HABIT, LEARNER, UNNAMED, UNNAMED_LEARNER, flock


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.lists(st.tuples(st.integers(0, 5000), st.floats(0, MAX_MARGIN)), max_size=2))
def test_two_days_prove_nothing_however_they_are_judged(days):
    praised, mean_margin = np.array(days).reshape(-1, 2).T
    none = np.zeros(len(days))

    assert learning_state(Days(praised, none, praised, praised, praised * mean_margin, none, none), **CAPS) == "not_yet"


@pytest.mark.parametrize(
    ("bird", "most"),
    [
        ({"habit": 0}, 0),
        ({"habit": 0, "passing": 0.05}, 0),
        ({}, 1),
        ({"others": 0.2}, 1),
        ({"heard": UNNAMED, "passing": 0.01 / 6}, 1),
    ],
)
def test_six_weeks_of_a_thousand_squawks_a_day_are_not_learning(bird, most):
    emerging = flock(100, **HABIT | {"days": 42} | bird)[:, 0]

    assert np.isfinite(emerging).sum() <= most


@pytest.mark.parametrize(("bird", "weeks"), [(LEARNER, (1, 2)), (UNNAMED_LEARNER, (2, 4))], ids=["named", "unnamed"])
def test_a_learner_is_noticed_and_then_believed(bird, weeks):
    emerging, learned = np.median(flock(60, **bird | {"days": 35}), axis=0) / 7

    assert emerging <= weeks[0]
    assert learned <= weeks[1]
