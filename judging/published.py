"""The study's recipe, kept as the baseline: one layer, normalised over the clip, and plain DTW.

A trial's score is the mean of `alignment.dtw_scores` over the word's references.
"""

import numpy as np

from buddybird.encoders.encoder import Encoder
from buddybird.encoders.features import ClipFeatures
from judging.alignment import unit_rows


def normalised(frames: np.ndarray) -> np.ndarray:
    """Each dimension to mean 0 and deviation 1 over the clip (CMVN), then each frame to unit length."""
    centred = frames - frames.mean(axis=0, dtype=np.float32)
    return unit_rows(centred / (np.sqrt(np.square(centred).mean(axis=0)) + 1e-8))


def published_frames(features: ClipFeatures, encoder: Encoder) -> np.ndarray:
    """[frames, values]"""
    return normalised(features.states(encoder)[-1])
