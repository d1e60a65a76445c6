"""An engine that hears one sound many times, for several households or settings, and encodes it once."""

import hashlib
import shelve
from collections.abc import Callable, Iterator, MutableMapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

from buddybird.audio.decode import Samples
from buddybird.audio.segment import Segment
from buddybird.encoders.features import ClipFeatures
from buddybird.engine.engine import Engine
from gating.gate import Gate
from gating.voices import VoiceSample
from judging.judge import Judge
from judging.words import EncodedClip

Answer = TypeVar("Answer")


class Memory:
    """What the encoders made of each stretch of sound, for as long as one clip or recording is in hand."""

    def __init__(self) -> None:
        self._known: MutableMapping[str, Any] | None = None

    def serving(self, engine: Engine) -> Engine:
        """The same engine, which gives the same answers."""
        gate, judge = engine.gate, engine.judge
        return replace(
            engine,
            gate=_RememberingGate(gate.spec, gate.arrays, memory=self),
            judge=_RememberingJudge(judge.spec, judge.arrays, memory=self),
        )

    @contextmanager
    def for_a_clip(self) -> Iterator[None]:
        with self._kept_in({}):
            yield

    @contextmanager
    def for_a_recording(self) -> Iterator[None]:
        """On disk, as it may last for hours."""
        with TemporaryDirectory() as folder, shelve.open(Path(folder, "heard")) as shelf, self._kept_in(shelf):
            yield

    def recall(self, question: str, samples: Samples, compute: Callable[[], Answer]) -> Answer:
        if self._known is None:
            return compute()
        if (key := question + hashlib.sha256(samples.tobytes()).hexdigest()) not in self._known:
            self._known[key] = compute()
        return self._known[key]

    @contextmanager
    def _kept_in(self, known: MutableMapping[str, Any]) -> Iterator[None]:
        self._known = known
        try:
            yield
        finally:
            self._known = None


@dataclass(frozen=True, eq=False)
class _RememberingGate(Gate):
    memory: Memory = field(kw_only=True)

    def score(self, features: ClipFeatures) -> float:
        return self.memory.recall("score", features.original, partial(super().score, features))

    def bird_talk(self, features: ClipFeatures) -> list[Segment] | None:
        return self.memory.recall("talk", features.original, partial(super().bird_talk, features))

    def encode_stretch(self, samples: Samples) -> VoiceSample:
        return self.memory.recall("voice", samples, partial(super().encode_stretch, samples))


@dataclass(frozen=True, eq=False)
class _RememberingJudge(Judge):
    memory: Memory = field(kw_only=True)

    def encode_clip(self, features: ClipFeatures) -> EncodedClip:
        return self.memory.recall("frames", features.original, partial(super().encode_clip, features))
