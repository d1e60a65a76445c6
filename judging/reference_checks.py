"""Recordings that cannot serve as a word's reference."""

import numpy as np

from buddybird.audio.decode import AudioError, Samples
from buddybird.audio.level import MIN_DBFS, loudness_dbfs, spoken_part


def check_reference(samples: Samples) -> None:
    if loudness_dbfs(samples) < MIN_DBFS:
        raise AudioError(
            "too_quiet", f"The recording is too quiet (below {MIN_DBFS:.0f} dBFS). Record closer to the microphone."
        )


def is_clipped(samples: Samples) -> bool:
    """Whether the microphone was overdriven: clean speech spends under 1% of its time so near its peak."""
    levels = np.abs(samples[spoken_part(samples)])
    return bool(levels.max() > 0.9 and np.mean(levels > 0.85 * min(levels.max(), 1.0)) > 0.02)
