"""What the gate's probe looks at: one vector for a clip, or for a stretch of it."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from buddybird.audio.decode import SAMPLE_RATE
from buddybird.encoders import perch
from buddybird.encoders.encoder import Encoder, Precision
from buddybird.encoders.heard import Heard
from buddybird.encoders.presets import PRESETS
from gating.ripples import ripples

DEFAULT_EMBEDDER = "whisper-base:4"
EMBEDDERS = (*perch.REVISIONS, *PRESETS)
POOLED_LAYERS = 5

Stretch = tuple[float, float]


@dataclass(frozen=True)
class Embedder:
    """Perch's embedding, or the mean, deviation and mean change over time of a speech encoder's last layers.

    An `extended` one adds those layers' maxima, and then the spectrogram's ripples. The study's recipe does not.
    """

    name: str
    revision: str
    extended: bool = False
    precision: Precision = "int8"

    @classmethod
    def named(cls, text: str) -> Self:
        """`perch-onnx`, `perch-tensorflow`, or `PRESET[:LAYER]`."""
        if text in perch.REVISIONS:
            return cls(text, perch.current_revision(text))
        encoder = Encoder.named(text)
        return cls(encoder.title, encoder.revision, precision=encoder.precision)

    @property
    def encoder(self) -> Encoder | None:
        if self.name in perch.REVISIONS:
            return None
        return replace(Encoder.named(self.name, self.precision, self.revision), slowed=True)

    @property
    def key(self) -> str:
        """Names all that an embedding depends on; fit for a file's name."""
        model = f"pooled-{self.encoder.key}" if self.encoder else f"{self.name}-{self.revision}"
        return model + "-extended" * self.extended

    @property
    def licence(self) -> str:
        return PRESETS[self.encoder.preset].licence if self.encoder else "Apache-2.0"

    def embed(self, heard: Heard, stretch: Stretch | None = None) -> np.ndarray:
        """`stretch` is in seconds of the original clip."""
        part = slice(*(round(edge * SAMPLE_RATE) for edge in stretch)) if stretch else slice(None)
        if encoder := self.encoder:
            embedding = self._pooled(heard, encoder, stretch)
        else:
            embedding = perch.embed(self.name, self.revision, heard.original[part])
        if not self.extended:
            return embedding
        return np.concatenate([embedding, ripples(heard.original[part if stretch else heard.kept])])

    def _pooled(self, heard: Heard, encoder: Encoder, stretch: Stretch | None) -> np.ndarray:
        states = heard.states(encoder)[-POOLED_LAYERS:]
        if stretch:
            first, last = (round((edge - heard.seconds(encoder, 0)) / encoder.frame_seconds) for edge in stretch)
            first = min(max(first, 0), states.shape[1] - 1)
            states = states[:, first : max(last, first + 1)]
        return np.stack([self._statistics(layer) for layer in states], axis=1).ravel()

    def _statistics(self, frames: np.ndarray) -> list[np.ndarray]:
        change = np.abs(np.diff(frames, axis=0)).sum(axis=0) / len(frames)
        maxima = [frames.max(axis=0)] if self.extended else []
        return [frames.mean(axis=0), frames.std(axis=0), change, *maxima]
