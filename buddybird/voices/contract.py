"""What every kind of synthesiser offers, whether it is ours or a published one."""

from dataclasses import dataclass
from typing import Protocol

from buddybird.audio.decode import Samples
from buddybird.voices.errors import VoiceError

MAX_PITCH_SEMITONES = 6.0
MIN_PACE = 0.5
MAX_PACE = 1.5


@dataclass(frozen=True)
class Delivery:
    """How to say it. `pitch` is in semitones from the speaker's own; a `pace` below 1 is slower."""

    speaker: str
    accent: str
    pitch: float = 0.0
    pace: float = 1.0

    def __post_init__(self) -> None:
        if not (abs(self.pitch) <= MAX_PITCH_SEMITONES and MIN_PACE <= self.pace <= MAX_PACE):
            limits = f"±{MAX_PITCH_SEMITONES:g} semitones, and pace between {MIN_PACE:g} and {MAX_PACE:g}"
            raise VoiceError("out_of_range", f"Pitch must be within {limits}.")


class Synthesiser(Protocol):
    @property
    def speakers(self) -> dict[str, str]:
        """Each speaker, with the accent that is their own."""

    @property
    def accents(self) -> list[str]:
        """Language tags such as en-US. The first part is a language that the model has learned."""

    def speak(self, pronunciation: str, delivery: Delivery) -> Samples:
        """Say IPA at 16 kHz. Raises VoiceError for a sound that the model never learned."""
