"""What our own encoder hears in a stretch: its timbre, and whose voice each frame is."""

import numpy as np

from buddybird.audio.level import power_by_frame
from buddybird.audio.segment import Segment
from buddybird.encoders.encoder import HOP, Encoder
from buddybird.encoders.features import ClipFeatures
from buddybird.encoders.heads import load_heads, log_probabilities
from buddybird.encoders.voice_classes import TALKERS, VoiceClass
from gating.probe import Probe

# Later layers were trained to forget the voice.
TIMBRE_LAYERS = 3
SYLLABLE_FRAMES = 8
# How likely a bird must be over a syllable for a stretch to be searched, and for a frame to join one.
STARTING, JOINING = 0.3, 0.17
LONGEST_GAP = 15
ROOM_SECONDS = 0.25
HEAD_VALUES = 2 * len(VoiceClass)


def summary(features: ClipFeatures, encoder: Encoder, stretch: tuple[float, float] | None) -> np.ndarray:
    """The early layers' mean and deviation; then each voice's clearest syllable, and its mean logit.

    Frames count by how surely and loudly they are talk, so that a squawk beneath a word does not speak for it.
    """
    states, frames = features.states(encoder), features.frames_within(encoder, stretch)
    power = power_by_frame(features.samples, HOP, states.shape[1])[frames]
    logits = load_heads(encoder).voice_logits(features.layers(encoder)[frames])
    likely = log_probabilities(logits)
    weights = (power + 1e-12) ** 0.25 * (np.exp(likely[:, TALKERS]).sum(axis=1) + 0.05)
    weights = (weights / weights.sum()).astype(np.float32)
    early = states[:TIMBRE_LAYERS, frames]
    mean = weights @ early
    deviation = np.sqrt(weights @ np.square(early - mean[:, None]))
    syllables = np.lib.stride_tricks.sliding_window_view(likely, min(SYLLABLE_FRAMES, len(likely)), axis=0)
    return np.concatenate([mean.ravel(), deviation.ravel(), syllables.mean(axis=2).max(axis=0), weights @ logits])


def bird_talk(features: ClipFeatures, encoder: Encoder) -> list[Segment]:
    """Where a bird may be talking, with room around it. It errs towards yes: the voice check comes later."""
    logits = load_heads(encoder).voice_logits(features.layers(encoder))
    voices = np.exp(log_probabilities(logits))
    birds = voices[:, VoiceClass.SMALL_BIRD] + voices[:, VoiceClass.LARGE_BIRD]
    smooth = np.convolve(birds, np.ones(SYLLABLE_FRAMES) / SYLLABLE_FRAMES)[SYLLABLE_FRAMES // 2 :]
    frames = np.flatnonzero(smooth > JOINING)
    runs = np.split(frames, np.flatnonzero(np.diff(frames) > LONGEST_GAP) + 1)
    edges = (
        (features.seconds(encoder, run[0]), features.seconds(encoder, run[-1]))
        for run in runs
        if smooth[run].max(initial=0) > STARTING
    )
    return [Segment(float(start), float(end)).widened(ROOM_SECONDS) for start, end in edges]


def head_probe() -> Probe:
    """The softmax of the talkers' mean logits, with which `summary` ends. A call counts for neither side."""
    classes = np.array(["human" if voice == VoiceClass.PERSON else "talk" for voice in TALKERS])
    return Probe(classes, np.eye(len(VoiceClass), dtype=np.float32)[:, TALKERS], np.zeros(len(TALKERS), np.float32))
