from datetime import timedelta
from uuid import uuid4
from zoneinfo import ZoneInfo

import numpy as np
import pytest
from django.utils import timezone
from hypothesis import given, settings
from hypothesis import strategies as st

from buddybird.households.models import SoundTally, WordTally
from buddybird.progress.learning import MAX_MARGIN, Days, learning_state
from buddybird.progress.states import learning_states
from buddybird.registry.models import ModelVersion, Promotion, ThresholdPolicy
from tests.api.birds import CAPS, HABIT, LEARNER, UNNAMED, UNNAMED_LEARNER, flock


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.lists(st.tuples(st.integers(0, 5000), st.floats(0, MAX_MARGIN)), max_size=2))
def test_two_days_prove_nothing_however_they_are_judged(days):
    praised, mean_margin = np.array(days).reshape(-1, 2).T
    none = np.zeros(len(days))

    assert (
        learning_state(Days(praised, none, praised, praised, praised * mean_margin, *[none] * 5), **CAPS) == "not_yet"
    )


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


def test_a_promotion_changes_no_state_that_earlier_days_gave(bird):
    def promote(non_speech, days_ago):
        caps = {"non_speech": non_speech, "wrong_word": 0.03}
        policy = ThresholdPolicy.objects.create(kind="judge", name=str(days_ago), caps=caps)
        point = version.points.create(policy=policy, values={}, plain={}, proven=True)
        Promotion.objects.create(kind="judge", point=point, created_at=now - timedelta(days_ago))
        return learning_states(bird.id, ZoneInfo("UTC"))["hello"]

    now = timezone.now()
    version = ModelVersion.objects.create(kind="judge", servable=True, calibrated=True, spec={})
    clips = {"first_clip": uuid4(), "first_at": now, "best_clip": uuid4(), "best_at": now, "best_rank": 0}
    for days_ago in range(8):
        day = {"bird": bird, "period": "day", "start": now.date() - timedelta(days_ago), "mimics": 10}
        SoundTally.objects.create(**day, parrot_sounds=1000)
        WordTally.objects.create(**day, **clips, key="hello", praised=10, tried=10, margin=1.2)

    assert promote(0.01, days_ago=30) == "learned"
    assert promote(0.1, days_ago=0) == "learned"
    Promotion.objects.filter(point__policy__name="30").delete()
    assert promote(0.01, days_ago=-1) == "not_yet"  # Under the lax cap, chance explains as much.
