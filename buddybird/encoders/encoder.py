"""The one contract that every speech encoder meets."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Literal, Self

import numpy as np

from buddybird.audio.decode import SAMPLE_RATE, Samples
from buddybird.audio.level import sped_up
from buddybird.encoders.download import current_revision
from buddybird.encoders.presets import PRESETS, parse_encoder

Precision = Literal["float32", "int8", "int8-balanced"]

HOP = 320
MIN_SAMPLES = SAMPLE_RATE // 10
SLOW_SPEED = 0.75
# Long clips run in pieces: attention grows with the square of the length, and Whisper's positions end at 30 s.
PIECE_FRAMES = 600
# Whisper's frames carry their position, so slowed pieces stay as short as the clips that versions are fitted on.
SLOWED_PIECE_FRAMES = 240
CONTEXT_FRAMES = 20


@dataclass(frozen=True)
class Encoder:
    """A preset's first `layer` layers, at one revision and precision. It loads on first use.

    A `slowed` one hears the clip at three quarters of its speed, which brings a bird's pitch and
    formants near to those of the people that the encoder learned from. The study's recipe does not.
    """

    preset: str
    layer: int
    revision: str
    precision: Precision
    slowed: bool = False

    @classmethod
    def named(cls, text: str, precision: Precision = "int8-balanced", revision: str | None = None) -> Self:
        """From `PRESET[:LAYER]`. Only wav2vec needs balancing, and families with no 8-bit graph run in float32."""
        name, layer = parse_encoder(text)
        if (family := PRESETS[name].family) != "wav2vec" and precision != "float32":
            precision = "int8" if family in ("whisper", "buddybird") else "float32"
        return cls(name, layer, revision or current_revision(name), precision)

    @property
    def is_local(self) -> bool:
        """Whether a frame depends only on the sound near it, as in our own, which was trained on birds as they are."""
        return PRESETS[self.preset].family == "buddybird"

    @property
    def served(self) -> Self:
        """As gates and judges use it."""
        return replace(self, slowed=not self.is_local)

    @property
    def title(self) -> str:
        return f"{self.preset}:{self.layer}"

    @property
    def key(self) -> str:
        """Names all that the output depends on; fit for a file's name."""
        return self.model_key + "-slowed" * self.slowed

    @property
    def model_key(self) -> str:
        return f"{self.preset}-{self.layer}-{self.precision}-{self.revision}"

    @property
    def frame_seconds(self) -> float:
        return HOP / SAMPLE_RATE * (SLOW_SPEED if self.slowed else 1)

    @property
    def tail(self) -> int:
        """The zeros that Whisper gets after a clip, in place of its 30 s. A fitted projection needs fewer."""
        return SAMPLE_RATE * 3 // 10 if self.slowed else SAMPLE_RATE

    @property
    def telling_layers(self) -> list[int]:
        """The last layer and two before it: together they tell more than any one, and cost no more."""
        return sorted({self.layer // 2, 3 * self.layer // 4, self.layer})

    def covers(self, other: "Encoder") -> bool:
        """Whether this encoder's pass also yields all of the other's layers."""
        return self.layer >= other.layer and replace(self, layer=other.layer) == other

    def encode(self, samples: Samples) -> np.ndarray:
        """[layer + 1, frames, values], one each `frame_seconds`. Each clip runs alone, as padding would change it."""
        pieces = list(self.pieces(samples))
        return pieces[0] if len(pieces) == 1 else np.concatenate(pieces, axis=1)

    def pieces(self, samples: Samples) -> Iterator[np.ndarray]:
        """`encode`'s frames, a few seconds at a time."""
        from buddybird.encoders.runtime import load

        run = load(self)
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
