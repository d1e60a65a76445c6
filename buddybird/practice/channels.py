"""What lies between a sound and its upload: the room, the microphone and the codec."""

import av
import numpy as np
import soxr
from scipy import fft

from buddybird.audio.decode import SAMPLE_RATE, Samples
from buddybird.audio.level import with_peak


def reverberated(sound: np.ndarray, rng: np.random.Generator, *, near: bool) -> np.ndarray:
    """With the room's and the microphone's uneven response."""
    decay = np.linspace(0, -6.9, int(rng.uniform(0.1, 0.75) * SAMPLE_RATE))
    response = rng.standard_normal(len(decay)) * np.exp(decay)
    response *= 10 ** (-rng.uniform(*((10, 30) if near else (-7, 16))) / 20) / np.linalg.norm(response)
    response[0] = 1
    size = fft.next_fast_len(len(sound) + len(response), real=True)
    decibels = np.interp(fft.rfftfreq(size, 1 / SAMPLE_RATE), np.geomspace(60, 8000, 9), rng.normal(0, 3.5, 9))
    return fft.irfft(fft.rfft(sound, size) * fft.rfft(response, size) * 10 ** (decibels / 20), size)[: len(sound)]


def transmitted(sound: np.ndarray, rng: np.random.Generator) -> Samples:
    """Now and then overdriven, sampled at 8 kHz, or compressed hard."""
    samples = with_peak(sound, 0.9)
    if rng.random() < 0.08:
        samples = (samples * rng.uniform(1.5, 8)).clip(-0.9, 0.9)
    if rng.random() < 0.08:
        samples = soxr.resample(soxr.resample(samples, SAMPLE_RATE, 8000), 8000, SAMPLE_RATE)
    if rng.random() < 0.15:
        samples = _through_opus(samples, int(rng.uniform(8000, 32000)))
    return with_peak(samples[: len(sound)], 10 ** rng.uniform(-1.7, 0))


def _through_opus(samples: Samples, bits_a_second: int) -> Samples:
    encoder, decoder = av.AudioCodecContext.create("libopus", "w"), av.AudioCodecContext.create("libopus", "r")
    encoder.sample_rate, encoder.layout, encoder.format, encoder.bit_rate = SAMPLE_RATE, "mono", "flt", bits_a_second
    encoder.options = {"compression_level": "2"}
    frame = av.AudioFrame.from_ndarray(np.pad(samples, (0, SAMPLE_RATE // 10))[None], format="flt", layout="mono")
    frame.sample_rate = SAMPLE_RATE
    packets = encoder.encode(frame)
    decoder.extradata = encoder.extradata
    blocks = [block for packet in packets for block in decoder.decode(packet)]
    decoded = np.concatenate([block.to_ndarray().ravel() for block in blocks]).astype(np.float32)
    return with_peak(soxr.resample(decoded, blocks[0].sample_rate, SAMPLE_RATE), 0.9)
