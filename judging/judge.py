"""One version of the judge: it encodes references and clips, and says which words a clip holds."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache, partial
from typing import TYPE_CHECKING, Any

import numpy as np

from buddybird.audio.decode import Samples
from buddybird.caps import Cut, cut_on_curve
from buddybird.encoders.encoder import Encoder
from buddybird.encoders.heard import Heard
from buddybird.encoders.presets import PRESETS
from buddybird.fitted import Arrays, Thresholds
from judging.policies import LOOSEST_NON_SPEECH
from judging.words import Check, EncodedClip, EncodedReference, Match, TaughtWord, containment, word_digest

if TYPE_CHECKING:
    from judging.space import Space
    from judging.word_models import WordModel

CURVE = "curve/"
LABELLED = "labelled/"


@dataclass(frozen=True, eq=False)
class Judge:
    """`spec` is JSON. Building one loads nothing, not even numba."""

    spec: dict[str, Any]
    arrays: Arrays

    @cached_property
    def encoder(self) -> Encoder:
        return Encoder(**self.spec["encoder"])

    @property
    def title(self) -> str:
        return f"{self.encoder.title}, {self.spec['scorer'].upper()}, fitted on {self.spec['data']}"

    @property
    def licence(self) -> str:
        return PRESETS[self.encoder.preset].licence

    @property
    def servable(self) -> bool:
        return PRESETS[self.encoder.preset].servable

    @property
    def calibrated(self) -> bool:
        return any(name.startswith(CURVE) for name in self.arrays)

    @cached_property
    def space(self) -> "Space":
        from judging.space import Space

        return Space.from_arrays(self.arrays)

    def thresholds(self, caps: Mapping[str, float]) -> Thresholds:
        """Labelled clips set the non-speech test where they are enough to prove its cap.

        Otherwise, and always for competitors, a test is no looser than on the practice flock, which has far more words.
        """
        from judging.decision import CAPPED_TESTS, SITUATIONS

        def cuts(key: str, kind: str) -> list[Cut]:
            cap = caps.get(kind, 1.0)
            if LABELLED + key not in self.arrays:
                return [cut_on_curve(self.arrays[CURVE + key], cap)]
            cap = min(cap, LOOSEST_NON_SPEECH) if kind == "non_speech" else cap
            labelled, practice = (cut_on_curve(self.arrays[source + key], cap) for source in (LABELLED, CURVE))
            return [labelled] if kind == "non_speech" and labelled.proven else [labelled, practice]

        keys = {situation.key(test): kind for kind, test in CAPPED_TESTS.items() for situation in SITUATIONS}
        return Thresholds.strictest({key: cuts(key, kind) for key, kind in keys.items()})

    def encode_reference(self, samples: Samples) -> EncodedReference:
        from judging.space import reference_features

        return EncodedReference(self.space.reference(reference_features(samples, self.encoder)))

    def encode_clip(self, heard: Heard) -> EncodedClip:
        from judging.space import feature_pieces

        frames = np.concatenate([self.space.clip(piece) for piece in feature_pieces(heard, self.encoder)])
        return EncodedClip(frames, heard.seconds(self.encoder, 0), heard.seconds(self.encoder, len(frames)))

    def match(
        self, clip: EncodedClip, words: Sequence[TaughtWord], thresholds: Thresholds, *, named: bool
    ) -> list[Match]:
        """A match for each word that has references. With `named`, each is judged as if the clip had named it."""
        from judging.decision import Fusion, capped_values, threshold_for, whole_word_test
        from judging.word_models import weigh

        words = [word for word in words if word.references]
        if not words:
            return []
        models = [self._word_model(tuple(word.references.values())) for word in words]
        evidence = weigh(clip.frames, models, self.space, self.spec["scorer"])
        within = containment(tuple(word.text for word in words))
        competes = ~(within | within.T | np.eye(len(words), dtype=bool))
        scales = np.array([model.scale for model in models])
        values = capped_values(evidence, scales, competes, Fusion(**self.spec["fusion"]))
        seconds = len(clip.frames) * self.encoder.frame_seconds
        bar = partial(threshold_for, thresholds.values, named=named, vocabulary=len(words), seconds=seconds)
        matches = []
        for index, word in enumerate(words):
            offsets, checks = self.spec["word_offsets"].get(word_digest(word.text), {}), {}
            for test, value in values.items():
                threshold = bar(test, references=len(word.references))
                checks[test] = Check(float(value[index]), threshold + offsets.get(test, 0.0))
            checks["whole_word"] = Check(*whole_word_test(evidence.halves[index], self.spec["chance"]))
            if competes[index].any():
                closest = evidence.rivals[index, competes[index]].max()
                checks["closest_word"] = Check(float(evidence.fit[index]), float(closest))
            start, end = self._seconds(clip, evidence.stretch[index] + [0, 1]).round(3).tolist()
            score = self._score(checks)
            reference = list(word.references)[evidence.model[index]]
            matches.append(Match(word.text, score, start, end, score >= 0.5, reference, checks))
        longer = ([matches[index] for index in np.flatnonzero(row)] for row in within)
        return list(map(_with_longer, matches, longer))

    def likeness(self, reference: EncodedReference, others: Sequence[EncodedReference]) -> bool:
        """Whether a new recording sounds like any of its word's others; true where there are none."""
        from judging.word_models import WordModel, weigh

        if not others:
            return True
        words = [WordModel([other.frames]) for other in others]
        best = weigh(self.space.as_clip(reference.frames), words, self.space, "dtw").fit.max()
        return bool(best >= self.spec["alike"])

    def alignment(self, samples: Samples, reference: EncodedReference) -> np.ndarray:
        """[n, 2] of (clip seconds, reference seconds); the latter count from the start of its spoken part."""
        from judging.pacing import paced_path

        clip = self.encode_clip(Heard(samples))
        path = paced_path(reference.frames @ clip.frames.T)
        return np.column_stack([self._seconds(clip, path), np.arange(len(path)) * self.encoder.frame_seconds])

    def _seconds(self, clip: EncodedClip, frames: np.ndarray) -> np.ndarray:
        return np.minimum(clip.start + frames * self.encoder.frame_seconds, clip.end)

    @cached_property
    def _word_model(self) -> Callable[[tuple[EncodedReference, ...]], "WordModel"]:
        """Remembered, as an evaluation asks for the same words with every clip."""
        from judging.word_models import word_model

        return lru_cache(maxsize=128)(
            lambda references: word_model([each.frames for each in references], self.space, self.spec["scorer"])
        )

    def _score(self, checks: dict[str, Check]) -> float:
        """The two calibrated tests grade a match. The others only veto it, so they count little once passed."""
        slack = {name: check.value - check.threshold for name, check in checks.items()}
        least = min(
            value * (1 if name in ("non_speech", "competitors") or value < 0 else 4) for name, value in slack.items()
        )
        return 0.5 + 0.5 * math.tanh(least / (4 * self.spec["spread"]))


def _with_longer(match: Match, longer: Sequence[Match]) -> Match:
    """A bird that says 안녕하세요 has said 안녕, even if that part alone sounds unlike its recordings."""
    best = max(longer, key=lambda other: other.score, default=match)
    if match.accepted or not best.accepted:
        return match
    return replace(best, word=match.word)
