"""A file or an array, as the blocks that the engine listens to."""

from collections.abc import Iterator
from os import PathLike
from pathlib import Path

import numpy as np
import soxr
from numpy.typing import ArrayLike

from buddybird.audio.channels import liveliest_channel
from buddybird.audio.containers import MAX_CHANNELS, MAX_SOURCE_RATE, MIN_SOURCE_RATE
from buddybird.audio.decode import BLOCK_SECONDS, MIN_SECONDS, SAMPLE_RATE, Samples, stream
from buddybird.audio.errors import AudioError

Sound = str | PathLike[str] | ArrayLike


def path_of(sound: Sound) -> Path | None:
    return Path(sound) if isinstance(sound, str | PathLike) else None


def blocks_of(sound: Sound, sample_rate: int = SAMPLE_RATE) -> Iterator[Samples]:
    """`sample_rate` is an array's. A file states its own."""
    if path := path_of(sound):
        return stream(path)
    if not MIN_SOURCE_RATE <= sample_rate <= MAX_SOURCE_RATE:
        raise ValueError(f"sample_rate must lie between {MIN_SOURCE_RATE} and {MAX_SOURCE_RATE} Hz.")
    samples = np.atleast_2d(np.asarray(sound))
    # librosa puts channels first, and soundfile last.
    samples = samples.T if samples.shape[0] > samples.shape[1] > 0 else samples
    if (
        samples.ndim > 2
        or len(samples) > MAX_CHANNELS
        or not (samples.dtype.kind == "f" or samples.dtype in ("i2", "i4"))
    ):
        expected = f"floats, int16 or int32, in up to {MAX_CHANNELS} channels"
        raise ValueError(f"Give a file, or an array of {expected}; not {samples.dtype} {samples.shape}.")
    if samples.shape[1] < MIN_SECONDS * sample_rate:
        raise AudioError("too_short", f"The audio is too short: it must last at least {MIN_SECONDS} s.")
    return _resampled(samples, sample_rate)


def _resampled(samples: np.ndarray, rate: int) -> Iterator[Samples]:
    scale = 1 if samples.dtype.kind == "f" else -float(np.iinfo(samples.dtype).min)
    resampler, size = soxr.ResampleStream(rate, SAMPLE_RATE, len(samples)), round(BLOCK_SECONDS * rate)

    def blocks() -> Iterator[Samples]:
        for first in range(0, samples.shape[1], size):
            block = np.ascontiguousarray(samples[:, first : first + size].T / scale, np.float32)
            if not np.isfinite(block).all():
                raise AudioError("not_finite", "The audio holds samples that are not finite numbers.")
            if rate != SAMPLE_RATE:
                block = resampler.resample_chunk(block, last=first + size >= samples.shape[1])
            if len(block):
                yield block.T

    for block in liveliest_channel(blocks()):
        yield block / max(1.0, float(np.abs(block).max()))
