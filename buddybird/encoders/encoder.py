"""The one contract that every speech encoder meets."""

import math
from collections.abc import Iterator
from itertools import pairwise
from typing import Self

import numpy as np

from buddybird.audio.decode import SAMPLE_RATE, Samples
from buddybird.audio.level import sped_up
from buddybird.encoders.download import current_revision
from buddybird.encoders.presets import PAIRED, PRESETS, SHIPPED, parse_encoder
from buddybird.encoders.runtime import load
from buddybird.encoders.spec import HOP, SLOW_SPEED, EncoderSpec, Precision

MIN_SAMPLES = SAMPLE_RATE // 10
# Long clips run in pieces: attention grows with the square of the length, and Whisper's positions end at 30 s.
PIECE_FRAMES = 600
# Whisper's frames carry their position, so slowed pieces stay as short as the clips that versions are fitted on.
SLOWED_PIECE_FRAMES = 240
CONTEXT_FRAMES = 20


class Encoder(EncoderSpec):
    """Samples in, frames out. It loads on first use."""

    @classmethod
    def named(cls, text: str, precision: Precision = "int8-balanced", revision: str | None = None) -> Self:
        """From `PRESET[:LAYER][+buddybird]`. Only wav2vec needs balancing. A family with no graph runs in float32."""
        text = text.lower().strip()
        name, layer = parse_encoder(text.removesuffix(PAIRED))
        partner = current_revision(SHIPPED) if text.endswith(PAIRED) and name != SHIPPED else ""
        if (family := PRESETS[name].family) != "wav2vec" and precision != "float32":
            precision = "int8" if family in ("whisper", "buddybird") else "float32"
        return cls(name, layer, revision or current_revision(name), precision, partner=partner)

    def encode(self, samples: Samples) -> np.ndarray:
        """[layer + 1, frames, values], one each `frame_seconds`. Each clip runs alone, as padding would change it."""
        pieces = list(self.pieces(samples))
        return pieces[0] if len(pieces) == 1 else np.concatenate(pieces, axis=1)

    def pieces(self, samples: Samples) -> Iterator[np.ndarray]:
        """`encode`'s frames, a few seconds at a time."""
        run = load(self.frozen)
        samples = sped_up(samples, SLOW_SPEED) if self.slowed else samples
        samples = np.pad(samples, (0, max(0, MIN_SAMPLES - len(samples))))
        frames = len(samples) // HOP
        longest = SLOWED_PIECE_FRAMES if self.slowed else PIECE_FRAMES
        edges = np.linspace(0, frames, math.ceil(frames / longest) + 1).astype(int)
        for first, last in pairwise(edges):
            start = max(0, first - CONTEXT_FRAMES)
            states = run(samples[start * HOP : (last + CONTEXT_FRAMES) * HOP])
            # The study's recipe drops a last frame that reaches past the clip; served versions keep it.
            yield states[:, first - start : None if last == frames and self.slowed else last - start]
