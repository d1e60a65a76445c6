"""A clip made ready for the encoders. A pass that several of them need runs only once."""

from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np

from buddybird.audio.decode import SAMPLE_RATE, Samples
from buddybird.audio.level import trim, with_peak
from buddybird.audio.segment import Segment
from buddybird.encoders.encoder import Encoder
from buddybird.encoders.heads import layer_features

KEPT_SECONDS = 5


class ClipFeatures:
    """`expected` names the encoders that will be asked for, so that the deepest pass serves them all."""

    def __init__(self, samples: Samples, expected: Sequence[Encoder] = ()) -> None:
        self.original = samples
        self._expected = expected
        self._passes: dict[Encoder, np.ndarray] = {}
        self._layers: dict[Encoder, np.ndarray] = {}
        self._parts: dict[Segment, ClipFeatures] = {}

    def part(self, segment: Segment) -> "ClipFeatures":
        """That stretch, encoded by itself."""
        part = self._parts.get(segment) or ClipFeatures(segment.cut(self.original))
        if self._is_short:
            self._parts[segment] = part
        return part

    @property
    def _is_short(self) -> bool:
        return len(self.original) <= KEPT_SECONDS * SAMPLE_RATE

    @cached_property
    def kept(self) -> slice:
        return trim(self.original - self.original.mean())

    @cached_property
    def samples(self) -> Samples:
        """Without silent edges, at full scale."""
        return with_peak(self.original[self.kept] - self.original.mean())

    def seconds(self, encoder: Encoder, frame: float) -> float:
        """Where a frame starts in the original clip."""
        return min(self.kept.start / SAMPLE_RATE + frame * encoder.frame_seconds, self.kept.stop / SAMPLE_RATE)

    def frames_within(self, encoder: Encoder, stretch: tuple[float, float] | None) -> slice:
        """At least one. `stretch` is in seconds of the original clip; None is all of it."""
        if not stretch:
            return slice(None)
        first, last = (round((edge - self.seconds(encoder, 0)) / encoder.frame_seconds) for edge in stretch)
        first = min(max(first, 0), self.states(encoder).shape[1] - 1)
        return slice(first, max(last, first + 1))

    def states(self, encoder: Encoder) -> np.ndarray:
        """[layer + 1, frames, values]"""
        chosen = self._covering(encoder)
        if chosen not in self._passes:
            self._passes[chosen] = chosen.encode(self.samples)
        return self._passes[chosen][: encoder.layer + 1]

    def layers(self, encoder: Encoder) -> np.ndarray:
        """`layer_features`, which both heads of our own encoder read."""
        if encoder not in self._layers:
            self._layers[encoder] = layer_features(self.states(encoder), encoder)
        return self._layers[encoder]

    def pieces(self, encoder: Encoder) -> Iterable[np.ndarray]:
        """`states`, cut along the frames. A long pass that serves no one else is not kept: a minute's takes 110 MB."""
        chosen = self._covering(encoder)
        if self._is_short or chosen in self._passes or sum(map(chosen.covers, self._expected)) > 1:
            return [self.states(encoder)]
        return encoder.pieces(self.samples)

    def _covering(self, encoder: Encoder) -> Encoder:
        known = [*self._passes, *sorted(self._expected, key=lambda other: -other.layer), encoder]
        return next(other for other in known if other.covers(encoder))
