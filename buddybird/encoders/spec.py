"""What an encoder is, apart from running it: all that its output depends on."""

from dataclasses import dataclass, replace
from typing import Literal, Self

from buddybird.audio.decode import SAMPLE_RATE
from buddybird.encoders.presets import PRESETS

Precision = Literal["float32", "int8", "int8-balanced"]

HOP = 320
SLOW_SPEED = 0.75


@dataclass(frozen=True)
class EncoderSpec:
    """A preset's first `layer` layers, at one revision and precision.

    A `slowed` one hears the clip at three quarters of its speed, which brings a bird's pitch and
    formants near to those of the people that the encoder learned from. The study's recipe does not.
    """

    preset: str
    layer: int
    revision: str
    precision: Precision
    slowed: bool = False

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

    def covers(self, other: "EncoderSpec") -> bool:
        """Whether this encoder's pass also yields all of the other's layers."""
        return self.layer >= other.layer and replace(self, layer=other.layer) == other
