"""What an encoder is, apart from running it: all that its output depends on."""

from dataclasses import dataclass, replace
from typing import Literal, Self

from buddybird.audio.decode import SAMPLE_RATE
from buddybird.encoders.presets import PAIRED, PRESETS, SHIPPED

Precision = Literal["float32", "int8", "int8-balanced"]

HOP = 320
FRAME_SECONDS = HOP / SAMPLE_RATE
SLOW_SPEED = 0.75


@dataclass(frozen=True)
class EncoderSpec:
    """A preset's first `layer` layers, at one revision and precision.

    A `slowed` one hears the clip at three quarters of its speed, which brings a bird's pitch and
    formants near to those of the people that the encoder learned from. The study's recipe does not.
    With a `partner`, which is a revision of our own encoder, a judge reads the two side by side, at ours' pace.
    """

    preset: str
    layer: int
    revision: str
    precision: Precision
    slowed: bool = False
    partner: str = ""

    @property
    def is_local(self) -> bool:
        """Whether a frame depends only on the sound near it, as in our own, which was trained on birds as they are."""
        return PRESETS[self.preset].family == "buddybird"

    @property
    def served(self) -> Self:
        """As gates and judges use it."""
        return replace(self, slowed=not self.is_local)

    @property
    def ours(self) -> Self | None:
        """Of a pair."""
        return type(self)(SHIPPED, PRESETS[SHIPPED].layers, self.partner, "int8") if self.partner else None

    @property
    def frozen(self) -> Self:
        """Without its partner."""
        return replace(self, partner="")

    @property
    def title(self) -> str:
        return f"{self.preset}:{self.layer}" + PAIRED * bool(self.partner)

    @property
    def key(self) -> str:
        """Names all that the output depends on; fit for a file's name."""
        return self.model_key + "-slowed" * self.slowed + f"-with-{self.partner}" * bool(self.partner)

    @property
    def model_key(self) -> str:
        return f"{self.preset}-{self.layer}-{self.precision}-{self.revision}"

    @property
    def frame_seconds(self) -> float:
        return FRAME_SECONDS * (SLOW_SPEED if self.slowed and not self.partner else 1)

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
