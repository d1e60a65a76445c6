"""One version of the parrot gate."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np

from buddybird.audio.decode import SAMPLE_RATE, Samples
from buddybird.audio.level import spoken_part
from buddybird.audio.segment import Segment
from buddybird.encoders.features import ClipFeatures
from buddybird.encoders.heads import has_heads
from buddybird.encoders.presets import allows_serving
from buddybird.encoders.tuned import unpack_weights
from buddybird.encoders.whistles import is_whistled
from buddybird.fitting.caps import threshold_for_cap
from buddybird.fitting.fitted import Arrays, Thresholds
from gating.embedders import Embedder
from gating.frame_voices import bird_talk
from gating.household import HouseholdVoices
from gating.probe import Probe
from gating.voiceprints import Strangers, Voiceprints
from gating.voices import VoiceSample

# By threshold: the scores of people in simulated scenes, and their share of the policy's cap. Real voices
# vary more than the scenes do, and a person who passes the second look is praised for certain.
SCENES = {"parrot": ("held_out_scenes/human", 0.5), "voice": ("held_out_voice/human", 0.25)}
# The shares of those people whose voice is worth a question: in a new household, and for its bird's own check.
QUESTIONED_PEOPLE, CONTENDING_PEOPLE = 0.2, 0.22
LONG_CLIP_SECONDS = 3.5
WINDOW_SECONDS = 2.0


@dataclass(frozen=True, eq=False)
class Gate:
    """`spec` is JSON. Building one loads nothing."""

    spec: dict[str, Any]
    arrays: Arrays

    @cached_property
    def embedder(self) -> Embedder:
        unpack_weights(self.arrays)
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
        held_out, scenes = self.arrays, SCENES
        if self.embedder.reads_heads:
            # To our own encoder, the scenes of baby talk and loudspeakers are harder than real people.
            people = np.concatenate([held_out["held_out/human"], held_out["held_out_scenes/human"]])
            held_out, scenes = held_out | {"held_out/human": people}, {"voice": (SCENES["voice"][0], 1.0)}
        by_cap = {"parrot": [threshold_for_cap(held_out[f"held_out/{kind}"], cap) for kind, cap in caps.items()]}
        for name, (key, share) in scenes.items():
            if key in held_out:
                by_cap.setdefault(name, []).append(threshold_for_cap(held_out[key], share * caps.get("human", 1)))
        return Thresholds.strictest(by_cap)

    @property
    def checks_voices(self) -> bool:
        return "voice/weights" in self.arrays

    def probe(self, name: Literal["sound", "voice"] = "sound") -> Probe:
        return Probe.from_arrays(self.arrays, name)

    def score(self, features: ClipFeatures) -> float:
        """The probability that the clip holds a parrot.

        One word would be lost in the statistics of a long clip, so that is heard in windows. Taking
        the mean of their odds, and not the highest, allows for the number of tries.
        """
        start, end = features.kept.start / SAMPLE_RATE, features.kept.stop / SAMPLE_RATE
        if end - start <= LONG_CLIP_SECONDS or not self.embedder.encoder:
            return float(self.probe().probability(self.embedder.embed(features)))
        starts = np.linspace(start, end - WINDOW_SECONDS, round(2 * (end - start) / WINDOW_SECONDS) - 1)
        windows = np.array([self.embedder.embed(features, (first, first + WINDOW_SECONDS)) for first in starts])
        parrot = self.probe().probability(windows).clip(max=1 - 1e-12)
        odds = float(np.mean(parrot / (1 - parrot)))
        return odds / (1 + odds)

    def bird_talk(self, features: ClipFeatures) -> list[Segment] | None:
        """The stretches that are worth searching for words. None where this version cannot tell."""
        encoder = self.embedder.encoder
        return bird_talk(features, encoder) if encoder and has_heads(encoder) else None

    def encode_voice(self, samples: Samples) -> VoiceSample:
        """Of a recording of one talker, without its silent edges."""
        return self.encode_stretch(samples[spoken_part(samples)])

    def encode_stretch(self, samples: Samples) -> VoiceSample:
        """A version that was fitted with no voice probe asks its probe for whole clips."""
        embedding = self.embedder.embed(ClipFeatures(samples))
        parrot = float(self.probe("voice" if self.checks_voices else "sound").probability(embedding))
        voiceprint = self._voiceprints(embedding) if self._voiceprints else np.zeros(0, np.float32)
        return VoiceSample(parrot, voiceprint, is_whistled(samples))

    def household(
        self, thresholds: Thresholds, people: Sequence[VoiceSample], bird: Sequence[VoiceSample]
    ) -> HouseholdVoices:
        sure = thresholds.values["voice" if self.checks_voices else "parrot"]
        strangers = Strangers.from_arrays(self.arrays) if self._voiceprints else None
        possible, faint = (min(sure, each) for each in self._doubtful)
        return HouseholdVoices(sure, possible, faint, strangers, people, bird)

    @cached_property
    def _doubtful(self) -> list[float]:
        """They are the same under every policy."""
        people = self.arrays["held_out_voice/human" if self.checks_voices else "held_out/human"]
        return [float(np.quantile(people, 1 - share)) for share in (QUESTIONED_PEOPLE, CONTENDING_PEOPLE)]

    @cached_property
    def _voiceprints(self) -> Voiceprints | None:
        return Voiceprints.from_arrays(self.arrays) if "voiceprints/basis" in self.arrays else None
