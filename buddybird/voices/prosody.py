"""Tracks pitch, and changes pitch, formants and duration each without the others (TD-PSOLA)."""

import numba
import numpy as np
import soxr

from buddybird.audio.decode import SAMPLE_RATE, Samples
from buddybird.audio.kernels import load_librosa
from buddybird.audio.level import with_peak
from buddybird.voices.mel import HOP, WINDOW

# The release starts at 80 Hz, above the ends of a low man's sentences.
LOWEST_HZ = 65
HIGHEST_HZ = 640
UNVOICED_GRAIN = 96


def track_pitch(samples: Samples) -> np.ndarray:
    """Hz for each mel frame by pYIN, and 0 where it is unvoiced."""
    hz, _, _ = load_librosa().pyin(
        samples,
        fmin=LOWEST_HZ,
        fmax=HIGHEST_HZ,
        sr=SAMPLE_RATE,
        frame_length=WINDOW * 3 // 4,
        hop_length=HOP,
        resolution=0.2,
        beta_parameters=(2, 6),  # The usual prior calls half of a low voice's vowels unvoiced.
        fill_na=0.0,
    )
    return hz.astype(np.float32)


def reshape(samples: Samples, hz: np.ndarray, pitch: float = 1, formants: float = 1, duration: float = 1) -> Samples:
    """Multiplies each by its factor and keeps the peak. `hz` is the pitch track of `samples`."""
    # Resampling moves all three together. Spacing its periods anew then sets pitch and duration.
    shifted = soxr.resample(samples, SAMPLE_RATE * formants, SAMPLE_RATE)
    frames = np.rint(np.arange(len(shifted)) * formants / HOP).astype(int).clip(max=len(hz) - 1)
    periods = np.divide(SAMPLE_RATE / formants, hz, out=np.zeros(len(hz)), where=hz > 0)[frames]
    marks = _pitch_marks(shifted, periods)
    joined = _overlap_add(shifted, periods, marks, pitch / formants, round(len(samples) * duration))
    return with_peak(joined, float(np.abs(samples).max()))


@numba.njit(cache=True)
def _pitch_marks(samples: np.ndarray, periods: np.ndarray) -> np.ndarray:
    """One mark a period, at the same point of each; evenly spaced marks where there is no pitch."""
    marks = [0]
    while marks[-1] + UNVOICED_GRAIN < len(samples):
        last = marks[-1]
        period = int(periods[last])
        half = period // 2
        if not period:
            mark = last + UNVOICED_GRAIN
            if periods[mark]:
                mark += int(np.argmax(np.abs(samples[mark : mark + int(periods[mark])])))
        elif last < half or last + 2 * period >= len(samples):
            mark = min(last + period, len(samples) - 1)
        else:
            mark, best = last + period, 0.0
            for candidate in range(last + period - period // 6, last + period + period // 6 + 1):
                correlation = 0.0
                for offset in range(-half, half):
                    correlation += samples[last + offset] * samples[candidate + offset]
                if correlation > best:
                    mark, best = candidate, correlation
        marks.append(mark)
    return np.array(marks)


@numba.njit(cache=True)
def _overlap_add(samples: np.ndarray, periods: np.ndarray, marks: np.ndarray, pitch: float, length: int) -> np.ndarray:
    joined = np.zeros(length, np.float32)
    place, nearest = 0.0, 0
    while place < length and len(marks) > 1:
        source = place * len(samples) / length
        while nearest + 2 < len(marks) and marks[nearest + 1] - source < source - marks[nearest]:
            nearest += 1
        mark = marks[nearest]
        period = marks[nearest + 1] - mark
        for offset in range(-min(period, mark, int(place)), min(period, length - int(place))):
            joined[int(place) + offset] += samples[mark + offset] * (0.5 + 0.5 * np.cos(np.pi * offset / period))
        place += period / pitch if periods[mark] else period
    return joined
