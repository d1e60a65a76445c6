"""The spectrogram that voices are made in. Its bands are SpeechT5's, so that vocoder would fit too."""

import functools

import numpy as np

from buddybird.audio.decode import SAMPLE_RATE, Samples
from buddybird.audio.kernels import load_librosa

WINDOW = 1024
HOP = 256
BANDS = 80
LOWEST_HZ = 80
HIGHEST_HZ = 7600
FLOOR = 1e-5


@functools.cache
def mel_filters() -> np.ndarray:
    librosa = load_librosa()
    return librosa.filters.mel(sr=SAMPLE_RATE, n_fft=WINDOW, n_mels=BANDS, fmin=LOWEST_HZ, fmax=HIGHEST_HZ)


def mel_spectrogram(samples: Samples) -> np.ndarray:
    """[bands, 1 + samples // HOP], as (ln magnitude + 5) / 2."""
    librosa = load_librosa()
    magnitudes = np.abs(librosa.stft(samples, n_fft=WINDOW, hop_length=HOP, pad_mode="reflect"))
    return (np.log(np.maximum(mel_filters() @ magnitudes, FLOOR)) + 5) / 2


def log_magnitudes(mel: np.ndarray) -> np.ndarray:
    return 2 * mel - 5


def energy(mel: np.ndarray) -> np.ndarray:
    """[frames], about 0.75 in speech."""
    return (log_magnitudes(mel).mean(axis=0) + 20) / 20


def griffin_lim(mel: np.ndarray) -> Samples:
    """The vocoder that needs no training: intelligible, and metallic."""
    librosa = load_librosa()
    magnitudes = librosa.util.nnls(mel_filters(), np.exp(log_magnitudes(mel)))
    # From zero phase, which converges as well as a random one and needs no seed.
    return librosa.griffinlim(magnitudes, n_iter=60, hop_length=HOP, init=None)
