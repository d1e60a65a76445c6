"""Batches drawn on the device. Each depends on its step alone, so a resumed run sees the same ones."""

import numpy as np
import torch
from torch import Tensor

from buddybird.voices.radmmm.model import Batch
from buddybird.voices.training.features import VARIANTS, Features

AUGMENTED_SHARE = 0.5
BUCKET_RATIO = 1.25
# cuDNN plans each new shape at length, so its batches come in few shapes. On a CPU the padding costs more.
PAD_TO = {"cuda": 16, "cpu": 4}


class Batches:
    def __init__(self, features: Features, device: str) -> None:
        self._device = device
        self._speaker_count = len(features.speakers)
        self._host = features.arrays
        flat = ("tokens", "mel", "hz", "energy")
        self._flat = {name: self._tensor(features.arrays[name]) for name in flat}
        counts = self._host["frame_counts"]
        self._token_starts = self._host["token_counts"].cumsum() - self._host["token_counts"]
        self._frame_starts = counts.cumsum().reshape(counts.shape) - counts
        self._lengths = counts[:, 0]
        self._buckets = np.ceil(np.log(self._lengths) / np.log(BUCKET_RATIO))

    def utterances(self, step: int, frames: int) -> Batch:
        """About that many frames, in utterances of like length."""
        random = np.random.default_rng(step)
        # Short utterances are drawn more than their share of the audio, as owners type short things.
        weights = np.sqrt(self._lengths)
        bucket = random.choice(self._buckets, p=weights / weights.sum())
        alike = np.flatnonzero(self._buckets == bucket)
        chosen = random.permutation(alike)[: max(int(frames / BUCKET_RATIO**bucket), 2)]
        augmented = random.random(len(chosen)) < AUGMENTED_SHARE
        variants = random.integers(1, len(VARIANTS), len(chosen)) * augmented
        token_counts, frame_counts = self._host["token_counts"][chosen], self._host["frame_counts"][chosen, variants]
        at = self._spans(self._frame_starts[chosen, variants], frame_counts)
        return Batch(
            tokens=self._flat["tokens"][self._spans(self._token_starts[chosen], token_counts)],
            token_counts=self._tensor(token_counts),
            mel=self._flat["mel"][at].float().mT,
            hz=self._flat["hz"][at][:, None],
            energy=self._flat["energy"][at][:, None],
            frame_counts=self._tensor(frame_counts),
            speakers=self._tensor(self._host["speakers"][chosen] + variants * self._speaker_count),
            accents=self._tensor(self._host["accents"][chosen]),
        )

    def every_pitch(self) -> tuple[Tensor, Tensor]:
        """Each frame's pitch and speaker."""
        speakers = self._host["speakers"][:, None] + self._speaker_count * np.arange(len(VARIANTS))
        return self._flat["hz"], self._tensor(np.repeat(speakers.ravel(), self._host["frame_counts"].ravel()))

    def _spans(self, starts: np.ndarray, counts: np.ndarray) -> Tensor:
        """[batch, longest] places in a flat array. Padding repeats a span's last place."""
        offsets = np.arange(counts.max() + -counts.max() % PAD_TO[self._device])
        return self._tensor(starts[:, None] + np.minimum(offsets, counts[:, None] - 1))

    def _tensor(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array).to(self._device)
