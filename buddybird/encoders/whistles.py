"""Tells a whistle from a voice, by the spectrum that the encoders are given."""

import numpy as np

from buddybird.audio.decode import Samples
from buddybird.encoders.spectra import whisper_power

# In bins of 40 Hz. People whistle between about 650 and 4,000 Hz.
WHISTLE_BINS = range(16, 110)
HUM_BINS = 3
PEAK_BINS = 3
PURE_SHARE = 0.93


def is_whistled(samples: Samples) -> bool:
    """Whether its loud moments are mostly one pure tone."""
    power = whisper_power(samples, tail=400)[:, HUM_BINS:]
    total = power.sum(axis=1)
    loud = power[total >= total.max() / 10]
    peaks = loud.argmax(axis=1)
    near = np.abs(np.arange(loud.shape[1]) - peaks[:, None]) <= PEAK_BINS
    pure = ((loud * near).sum(axis=1) >= PURE_SHARE * loud.sum(axis=1)) & np.isin(peaks + HUM_BINS, WHISTLE_BINS)
    return bool(pure.mean() > 0.6)
