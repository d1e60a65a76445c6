"""What the gate's probe looks at: one vector for a clip, or for a stretch of it."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from buddybird.audio.decode import SAMPLE_RATE
from buddybird.encoders import perch
from buddybird.encoders.encoder import Encoder, Precision
from buddybird.encoders.features import ClipFeatures
from buddybird.encoders.heads import has_heads
from buddybird.encoders.presets import PRESETS, SHIPPED
from gating.frame_voices import summary
from gating.modulations import modulations

DEFAULT_EMBEDDER = f"{SHIPPED}:4"
EMBEDDERS = (*perch.REVISIONS, *PRESETS)
POOLED_LAYERS = 5

Stretch = tuple[float, float]


@dataclass(frozen=True)
class Embedder:
    """Perch's embedding, or the mean, deviation and mean change over time of a speech encoder's last layers.

    An `extended` one adds those layers' maxima, and then spectro-temporal modulations. The study's recipe does not.
    On our own encoder, which was trained to tell voices apart, an extended one is `frame_voices.summary` instead.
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
        encoder = Encoder.named(text).frozen
        return cls(encoder.title, encoder.revision, precision=encoder.precision)

    @property
    def encoder(self) -> Encoder | None:
        if self.name in perch.REVISIONS:
            return None
        return Encoder.named(self.name, self.precision, self.revision).served

    @property
    def reads_heads(self) -> bool:
        encoder = self.encoder
        return self.extended and encoder is not None and has_heads(encoder)

    @property
    def key(self) -> str:
        """Names all that an embedding depends on; fit for a file's name."""
        model = f"pooled-{self.encoder.key}" if self.encoder else f"{self.name}-{self.revision}"
        return model + "-extended" * self.extended

    @property
    def licence(self) -> str:
        return PRESETS[self.encoder.preset].licence if self.encoder else "Apache-2.0"

    def embed(self, features: ClipFeatures, stretch: Stretch | None = None) -> np.ndarray:
        """`stretch` is in seconds of the original clip."""
        part = slice(*(round(edge * SAMPLE_RATE) for edge in stretch)) if stretch else slice(None)
        if (encoder := self.encoder) and self.reads_heads:
            return summary(features, encoder, stretch)
        if encoder:
            embedding = self._pooled(features, encoder, stretch)
        else:
            embedding = perch.embed(self.name, self.revision, features.original[part])
        if not self.extended:
            return embedding
        return np.concatenate([embedding, modulations(features.original[part if stretch else features.kept])])

    def _pooled(self, features: ClipFeatures, encoder: Encoder, stretch: Stretch | None) -> np.ndarray:
        states = features.states(encoder)[-POOLED_LAYERS:, features.frames_within(encoder, stretch)]
        return np.stack([self._statistics(layer) for layer in states], axis=1).ravel()

    def _statistics(self, frames: np.ndarray) -> list[np.ndarray]:
        change = np.abs(np.diff(frames, axis=0)).sum(axis=0) / len(frames)
        maxima = [frames.max(axis=0)] if self.extended else []
        return [frames.mean(axis=0), frames.std(axis=0), change, *maxima]
