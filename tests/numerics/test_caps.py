import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import binomtest, norm

from buddybird.fitting.caps import threshold_for_cap, wilson_interval
from judging.rejection import Likelihoods, likelihood_ratios, rejection_curve


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.integers(-20, 20), min_size=1, max_size=500), st.floats(0.001, 0.3))
def test_a_cut_holds_its_cap_on_its_own_data_even_with_ties(negatives, cap):
    threshold = threshold_for_cap(np.array(negatives), cap)
    assert np.mean(np.array(negatives) >= threshold.plain) <= cap + 1e-9
    assert threshold.bounded >= threshold.plain


def test_one_percent_takes_299_negatives_to_prove():
    unproven = threshold_for_cap(np.arange(298.0), 0.01)
    assert not unproven.proven
    assert 297 < unproven.bounded < 297.001
    assert threshold_for_cap(np.arange(299.0), 0.01).proven


@pytest.mark.parametrize("shared", [0.0, 0.9])
def test_the_bound_holds_on_new_data_when_a_clips_trials_are_alike(shared):
    rng = np.random.default_rng(0)
    held = []
    for _ in range(80):
        scores = shared**0.5 * rng.standard_normal((200, 1)) + (1 - shared) ** 0.5 * rng.standard_normal((200, 4))
        held.append(norm.sf(threshold_for_cap(scores, 0.05).bounded))
    assert np.mean(np.array(held) <= 0.05) >= 0.9
    assert np.median(held) > 0.015


def likelihoods(models, labels):
    return Likelihoods(np.array(models, dtype=float), np.zeros_like(models, dtype=float), np.array(labels))


def test_the_three_anti_models():
    inputs = likelihoods([[5, 3, 1]], [0])
    assert likelihood_ratios(inputs, "second_best")[0] == pytest.approx([2, -2, -4])
    assert likelihood_ratios(inputs, "others", 1.0)[0, 0] == pytest.approx(5 - np.log((np.e**3 + np.e) / 2))
    assert likelihood_ratios(inputs, "others", 1e4)[0] == pytest.approx([2, -2, -4], abs=1e-3)
    assert likelihood_ratios(inputs, "anti_hmm")[0] == pytest.approx([5, 3, 1])


def test_class_thresholds_keep_a_weak_class_and_reject_a_strong_ones_impostor():
    training, test = likelihoods([[10, 0], [0, 2]], [0, 1]), likelihoods([[9, 0], [0, 1.8], [4, 0]], [0, 1, -1])
    by_class = rejection_curve(training, test, "second_best")
    shared = rejection_curve(training, test, "second_best", by_class=False)
    half = np.searchsorted(by_class.alpha, 0.5)
    assert (by_class.rejection[half], by_class.error[half], by_class.reliability[half]) == pytest.approx((1 / 3, 0, 1))
    assert (shared.rejection[half], shared.error[half], shared.reliability[half]) == pytest.approx((1 / 3, 1 / 3, 0.5))


@pytest.mark.parametrize(("hits", "cases"), [(0, 1), (0, 350), (9, 350), (40, 40)])
def test_wilsons_interval_is_scipys(hits, cases):
    assert wilson_interval(hits, cases) == pytest.approx(
        binomtest(hits, cases).proportion_ci(method="wilson"), abs=1e-9
    )


def test_scoring_the_same_clips_again_proves_no_lower_cap():
    scores = np.random.default_rng(0).standard_normal((350, 3))
    assert threshold_for_cap(scores, 0.01).proven
    assert not threshold_for_cap(scores, 0.005).proven
