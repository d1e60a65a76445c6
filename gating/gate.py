"""One version of the parrot gate."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np

from buddybird.audio.decode import SAMPLE_RATE
from buddybird.caps import cut_for_cap
from buddybird.encoders.heard import Heard
from buddybird.encoders.presets import allows_serving
from buddybird.fitted import Arrays, Thresholds
from gating.embedders import Embedder, Stretch
from gating.probe import Probe

# By threshold: the scores of people in simulated scenes, and their share of the policy's cap. Real voices
# vary more than the scenes do, and a person who passes the second look is praised for certain.
SCENES = {"parrot": ("held_out_scenes/human", 0.5), "voice": ("held_out_voice/human", 0.25)}
LONG_CLIP_SECONDS = 3.5
WINDOW_SECONDS = 2.0


@dataclass(frozen=True, eq=False)
class Gate:
    """`spec` is JSON. Building one loads nothing."""

    spec: dict[str, Any]
    arrays: Arrays

    @cached_property
    def embedder(self) -> Embedder:
        return Embedder(**self.spec["embedder"])

    @property
    def title(self) -> str:
        return f"{self.embedder.name}, fitted on {self.spec['data']}"

    @property
    def licence(self) -> str:
        return self.embedder.licence

    @property
    def servable(self) -> bool:
        return allows_serving(self.licence)

    @property
    def calibrated(self) -> bool:
        return "held_out/human" in self.arrays

    def thresholds(self, caps: Mapping[str, float]) -> Thresholds:
        """`parrot` is for a whole clip. `voice` is for a matched stretch, where the version checks one."""
        if unseen := [kind for kind in caps if f"held_out/{kind}" not in self.arrays]:
            raise ValueError(f"This gate saw no {unseen[0]} clips, so it cannot hold a cap on them.")
        cuts = {"parrot": [cut_for_cap(self.arrays[f"held_out/{kind}"], cap) for kind, cap in caps.items()]}
        for name, (scenes, share) in SCENES.items():
            if scenes in self.arrays:
                cuts.setdefault(name, []).append(cut_for_cap(self.arrays[scenes], share * caps.get("human", 1)))
        return Thresholds.strictest(cuts)

    @property
    def checks_voices(self) -> bool:
        return "voice/weights" in self.arrays

    def probe(self, name: Literal["sound", "voice"] = "sound") -> Probe:
        return Probe.from_arrays(self.arrays, name)

    def score(self, heard: Heard) -> float:
        """The probability that the clip holds a parrot.

        One word would be lost in the statistics of a long clip, so that is heard in windows. Taking
        the mean of their odds, and not the highest, allows for the number of tries.
        """
        start, end = heard.kept.start / SAMPLE_RATE, heard.kept.stop / SAMPLE_RATE
        if end - start <= LONG_CLIP_SECONDS or not self.embedder.encoder:
            return float(self.probe().probability(self.embedder.embed(heard)))
        starts = np.linspace(start, end - WINDOW_SECONDS, round(2 * (end - start) / WINDOW_SECONDS) - 1)
        windows = np.array([self.embedder.embed(heard, (first, first + WINDOW_SECONDS)) for first in starts])
        parrot = self.probe().probability(windows).clip(max=1 - 1e-12)
        odds = float(np.mean(parrot / (1 - parrot)))
        return odds / (1 + odds)

    def voice_score(self, heard: Heard, stretch: Stretch) -> float:
        """The probability that the voice in this stretch is a parrot's, whatever squawks come with it."""
        return float(self.probe("voice").probability(self.embedder.embed(heard, stretch)))
