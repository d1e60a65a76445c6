import librosa
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.signal import chirp

from buddybird.audio.decode import SAMPLE_RATE
from buddybird.encoders.spectra import mel_bands
from gating.modulations import MODULATION_VALUES, POOLS, RATES, modulations

TIME = np.arange(2 * SAMPLE_RATE) / SAMPLE_RATE


def by_rate(samples):
    """The mean pool, summed over scales and regions."""
    means = np.exp(modulations(samples.astype(np.float32))).reshape(POOLS, len(RATES), -1)[0]
    return dict(zip(RATES.tolist(), means.sum(axis=1), strict=True))


def test_the_bands_are_librosas():
    expected = librosa.filters.mel(sr=SAMPLE_RATE, n_fft=400, n_mels=64, fmin=100, norm=1)
    triangles, _ = mel_bands(64, 100)
    assert triangles / triangles.sum(axis=0) == pytest.approx(expected.T, abs=1e-6)


@pytest.mark.parametrize("rate", [4, 12, 30])
def test_a_trill_shows_at_its_own_rate(rate):
    hiss = np.random.default_rng(0).standard_normal(len(TIME))
    steady, trilled = by_rate(hiss), by_rate(hiss * np.exp(np.sin(2 * np.pi * rate * TIME)))
    assert max((4, 12, 30), key=lambda each: trilled[each] / steady[each]) == rate


def test_rising_and_falling_sweeps_show_at_opposite_rates():
    rising = chirp(TIME % 0.25, 800, 0.25, 5000, "logarithmic")
    up, down = by_rate(rising), by_rate(rising[::-1])
    assert up[12] > 3 * up[-12]
    assert down[-12] > 3 * down[12]


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.integers(0, 6000), st.floats(0.01, 100))
def test_any_length_gives_as_many_values_whatever_the_level(length, gain):
    samples = np.random.default_rng(length).standard_normal(length, np.float32)
    values = modulations(samples)
    assert values.shape == (MODULATION_VALUES,)
    assert modulations(gain * samples) == pytest.approx(values, abs=0.01)
