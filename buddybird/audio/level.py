"""Loudness, silent edges, peaks and speed."""

import numpy as np
import soxr

from buddybird.audio.decode import SAMPLE_RATE, Samples

LOUDNESS_WINDOW = SAMPLE_RATE // 10
SILENCE_DBFS = -120.0
MIN_DBFS = -39.0
TRIM_DB = 30
TRIM_FRAME = 512
TRIM_HOP = 128


def loudness_dbfs(samples: np.ndarray) -> float:
    """The largest RMS among back-to-back 100 ms windows; a last, shorter one is filled with zeros."""
    return float(loudness_by_window(samples).max(initial=SILENCE_DBFS))


def loudness_by_window(samples: np.ndarray) -> np.ndarray:
    windows = np.pad(samples, (0, -len(samples) % LOUDNESS_WINDOW)).reshape(-1, LOUDNESS_WINDOW)
    power = np.einsum("ws,ws->w", windows, windows).astype(np.float64) / LOUDNESS_WINDOW
    return 10 * np.log10(power.clip(10 ** (SILENCE_DBFS / 10)))


def trim(samples: Samples, below_peak_db: float = TRIM_DB) -> slice:
    """The stretch from the first to the last frame within `below_peak_db` of the loudest."""
    power = _frame_power(samples)
    loud = np.flatnonzero(power >= power.max() * 10 ** (-below_peak_db / 10))
    return slice(int(loud[0]) * TRIM_HOP, min(len(samples), (int(loud[-1]) + 1) * TRIM_HOP))


def spoken_part(samples: Samples) -> slice:
    """A recording of one word without what `trim` would keep: a room's hum, and the clicks of the record button."""
    power = _frame_power(samples - samples.mean())
    frames_a_second = SAMPLE_RATE / TRIM_HOP
    background = 4 * np.quantile(power, 0.1)
    loud = np.flatnonzero(power >= np.clip(background, power.max() / 10 ** (TRIM_DB / 10), power.max() / 20))
    bursts = np.split(loud, np.flatnonzero(np.diff(loud) > 0.25 * frames_a_second) + 1)
    speech = np.concatenate([burst for burst in bursts if len(burst) > 0.1 * frames_a_second] or bursts)
    # Soft consonants at the word's edges can lie below the background.
    margin = SAMPLE_RATE // 10
    return slice(max(0, int(speech[0]) * TRIM_HOP - margin), min(len(samples), int(speech[-1]) * TRIM_HOP + margin))


def _frame_power(samples: Samples) -> np.ndarray:
    energy = np.concatenate([[0], np.cumsum(np.square(np.pad(samples, TRIM_FRAME // 2), dtype=np.float64))])
    return (energy[TRIM_FRAME:] - energy[:-TRIM_FRAME])[::TRIM_HOP]


def power_by_frame(samples: Samples, hop: int, frames: int) -> np.ndarray:
    """Around each multiple of `hop`."""
    centred = np.pad(samples, (hop // 2, max(0, frames * hop - len(samples))))[: frames * hop]
    return np.square(centred).reshape(frames, hop).mean(axis=1)


def with_peak(samples: np.ndarray, peak: float = 1.0) -> Samples:
    return (samples * (peak / max(float(np.abs(samples).max()), 1e-9))).astype(np.float32)


def rms(samples: np.ndarray) -> float:
    return max(float(np.sqrt(np.mean(np.square(samples, dtype=np.float64)))), 1e-9)


def sped_up(samples: Samples, factor: float) -> Samples:
    """Pitch and formants rise by the factor, and the length falls by it."""
    return samples if factor == 1 else soxr.resample(samples, SAMPLE_RATE * factor, SAMPLE_RATE)
