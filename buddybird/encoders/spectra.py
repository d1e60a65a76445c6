"""The inputs that encoders take, computed without torch."""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from buddybird.audio.decode import SAMPLE_RATE, Samples
from buddybird.audio.kernels import load_librosa
from buddybird.encoders.spec import HOP

WINDOW = 400
WHISPER_HOP = 160
_HANN = np.hanning(WINDOW + 1)[:-1].astype(np.float32)


def whisper_power(samples: Samples, tail: int) -> np.ndarray:
    """[steps, 201] of the clip and its tail of zeros, two steps a frame."""
    padded = np.pad(np.pad(samples, (0, tail)), WINDOW // 2, mode="reflect")
    spectrum = np.fft.rfft(sliding_window_view(padded, WINDOW)[::WHISPER_HOP][:-1] * _HANN)
    return np.square(spectrum.real) + np.square(spectrum.imag)


def levelled_mel(samples: Samples) -> np.ndarray:
    """[steps, 80]: Whisper's input, with the level set by the nearest half second and not by the whole clip."""
    from scipy.ndimage import maximum_filter1d, uniform_filter1d

    bels = np.log10(whisper_power(samples, tail=-len(samples) % HOP) @ _whisper_bands() + 1e-12)
    level = uniform_filter1d(maximum_filter1d(bels.max(axis=1).clip(-3.5), 41), 15)
    return (bels - level[:, None]).clip(-7) / 4 + 1.3


@cache
def mel_bands(count: int, lowest_hertz: float) -> tuple[np.ndarray, np.ndarray]:
    """[bins, bands] of triangles on Slaney's scale, and their edges. librosa would cost a worker 2 s and 135 MB."""
    # The scale is linear up to mel 15, which is 1 kHz, and then takes 27 mels to rise 6.4 times.
    mels = np.linspace(lowest_hertz * 15 / 1000, 15 + 27 * np.log(SAMPLE_RATE / 2000) / np.log(6.4), count + 2)
    edges = 1000 * np.where(mels < 15, mels / 15, 6.4 ** ((mels - 15) / 27))
    hertz = np.fft.rfftfreq(WINDOW, 1 / SAMPLE_RATE)
    return np.column_stack([np.interp(hertz, edges[band : band + 3], [0, 1, 0]) for band in range(count)]), edges


@cache
def _whisper_bands() -> np.ndarray:
    triangles, edges = mel_bands(80, 0)
    return (triangles * 2 / (edges[2:] - edges[:-2])).astype(np.float32)


def whisper_frames(samples: Samples) -> int:
    """How many of Whisper's frames belong to the clip and not to its tail."""
    return -(-len(samples) // HOP)


def mfcc_states(samples: Samples) -> np.ndarray:
    """[1, frames, 26]: 13 MFCC and their deltas."""
    librosa = load_librosa()
    cepstra = librosa.feature.mfcc(y=samples, sr=SAMPLE_RATE, n_mfcc=13, n_fft=512, hop_length=HOP, n_mels=40)
    return np.concatenate([cepstra, librosa.feature.delta(cepstra, width=5, mode="nearest")]).T[None]
