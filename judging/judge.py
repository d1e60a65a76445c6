"""One version of the judge: it encodes references and clips, and says which words a clip holds."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from typing import TYPE_CHECKING, Any

import numpy as np

from buddybird.audio.decode import SAMPLE_RATE, Samples
from buddybird.audio.segment import Segment
from buddybird.common.spelling import word_key
from buddybird.encoders.encoder import Encoder
from buddybird.encoders.features import ClipFeatures
from buddybird.encoders.presets import PRESETS
from buddybird.encoders.tuned import unpack_weights
from buddybird.engine.results import Check, Utterance
from buddybird.fitting.caps import Threshold, threshold_on_curve
from buddybird.fitting.fitted import Arrays, Thresholds
from judging.decision import (
    CAPPED_TESTS,
    SITUATIONS,
    Fusion,
    Situation,
    capped_values,
    threshold_for,
    whole_word_test,
)
from judging.policies import LOOSEST_NON_SPEECH, NAMED_SHARE
from judging.scores import MAYBE_SCORE, decided, score_of, slack_at, with_longer
from judging.words import EncodedClip, EncodedReference, Encodings, TaughtWord, competition, containment, word_digest

if TYPE_CHECKING:
    from judging.space import Space
    from judging.word_models import WordModel

CURVE = "curve/"
LABELLED = "labelled/"
# In spreads: how much less than a pair of encoders ours alone must fit, for the frozen one to be asked.
FIRST_LOOK_LENIENCE = 0.5
# Of each word's references, so many tell how the household's fit each other.
COMPARED_REFERENCES = 6


@dataclass(frozen=True, eq=False)
class Judge:
    """`spec` is JSON. Building one loads nothing, not even numba."""

    spec: dict[str, Any]
    arrays: Arrays

    @cached_property
    def encoder(self) -> Encoder:
        unpack_weights(self.arrays)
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

        def by_cap(situation: Situation, kind: str) -> list[Threshold]:
            key, cap = situation.key(CAPPED_TESTS[kind]), caps.get(kind, 1.0)
            cap *= NAMED_SHARE if situation.named and kind == "wrong_word" else 1
            if LABELLED + key not in self.arrays:
                return [threshold_on_curve(self.arrays[CURVE + key], cap)]
            cap = min(cap, LOOSEST_NON_SPEECH) if kind == "non_speech" else cap
            labelled, practice = (threshold_on_curve(self.arrays[source + key], cap) for source in (LABELLED, CURVE))
            return [labelled] if kind == "non_speech" and labelled.proven else [labelled, practice]

        return Thresholds.strictest(
            {each.key(test): by_cap(each, kind) for kind, test in CAPPED_TESTS.items() for each in SITUATIONS}
        )

    def encode_reference(self, samples: Samples) -> EncodedReference:
        from judging.frames import reference_features

        return EncodedReference(self.space.reference(reference_features(samples, self.encoder)))

    def encode_mimic(self, samples: Samples) -> EncodedReference:
        """A confirmed one. It is a bird's already, so it is taken as it is."""
        return EncodedReference(self.space.as_reference(self.encode_clip(ClipFeatures(samples)).frames))

    def encode_clip(self, features: ClipFeatures) -> EncodedClip:
        from judging.frames import feature_pieces

        frames = np.concatenate([self.space.clip(piece) for piece in feature_pieces(features, self.encoder)])
        return EncodedClip(frames, features.seconds(self.encoder, 0), features.seconds(self.encoder, len(frames)))

    def longest_seconds(self, words: Sequence[TaughtWord]) -> float:
        """How long an utterance of these words can be."""
        frames = max((len(each.frames) for word in words for each in word.references.values()), default=0)
        return 2 * frames * self.encoder.frame_seconds

    def search(
        self,
        features: ClipFeatures,
        words: Sequence[TaughtWord],
        thresholds: Thresholds,
        *,
        named: str | None,
        within: Sequence[Segment] | None = None,
    ) -> list[Utterance]:
        """`find`, in sound of any length. A slow encoder hears only the stretches `within`, each by itself."""
        from judging.excerpts import second_looks, windows

        words = [word for word in words if word.references]
        if not self._wanted(words, named):
            return []
        if self.encoder.is_local:
            return self.find(self.encode_clip(features), words, thresholds, named=named)
        seconds = len(features.original) / SAMPLE_RATE
        stretches = [Segment(0, seconds)] if within is None else [Segment(s.start, min(s.end, seconds)) for s in within]
        if self.encoder.ours:
            sought, least = self._sought(words, thresholds, named)
            templates = [self._first_look(*_recordings(word)) for word in sought]
            least -= FIRST_LOOK_LENIENCE * self.spec["spread"]
            clips = second_looks(features, self.encoder, self.space, templates, stretches, least)
        else:
            parts = windows(stretches, self.longest_seconds(words))
            clips = (self.encode_clip(features.part(part)).moved(part.start) for part in parts)
        return [each for clip in clips for each in self.find(clip, words, thresholds, named=named)]

    def find(
        self, clip: EncodedClip, words: Sequence[TaughtWord], thresholds: Thresholds, *, named: str | None
    ) -> list[Utterance]:
        """Each stretch that fits a word, weighed with only its surroundings; and each word's best in any case."""
        from judging.evidence import SCORERS
        from judging.proposals import propose, surroundings

        words = [word for word in words if word.references]
        if not (wanted := self._wanted(words, named)):
            return []
        sought, least = self._sought(words, thresholds, named)
        models = [self._word_model(*_recordings(word)).models for word in sought]
        stretches = [
            each for word in propose(clip.frames, models, SCORERS[self.spec["scorer"]], least) for _, each in word
        ]
        found = []
        for first, last in surroundings(stretches, len(clip.frames)):
            part = clip.part(first, last, self.encoder.frame_seconds)
            weighed = self.match(part, words, thresholds, named=named is not None)
            found += [weighed[index] for index in wanted]
        return found

    def match(
        self, clip: EncodedClip, words: Sequence[TaughtWord], thresholds: Thresholds, *, named: bool
    ) -> list[Utterance]:
        """The best stretch of each word that has references. With `named`, each is judged as if the clip named it."""
        from judging.word_models import weigh

        words = [word for word in words if word.references]
        if not words:
            return []
        models = [self._word_model(*_recordings(word)) for word in words]
        evidence = weigh(clip.frames, models, self.space, self.spec["scorer"])
        texts = tuple(word.text for word in words)
        within, competes = containment(texts), competition(texts)
        scales = np.array([model.scale for model in models])
        values = capped_values(evidence, scales, self._confusions(_references(words)), competes, self._fusion)
        utterances = []
        for index, word in enumerate(words):
            checks = {
                test: Check(float(value[index]), self._bar(thresholds, test, word, len(words), named))
                for test, value in values.items()
            }
            checks["whole_word"] = Check(*whole_word_test(evidence.halves[index], self.spec["chance"]))
            if competes[index].any():
                closest = evidence.rivals[index, competes[index]].max()
                checks["closest_word"] = Check(float(evidence.fit[index]), float(closest))
            start, end = self._seconds(clip, evidence.stretch[index] + [0, 1]).round(3).tolist()
            score, reference = score_of(checks, self.spec["spread"]), list(word.references)[evidence.model[index]]
            utterances.append(Utterance(word.text, score, start, end, *decided(score, checks), reference, checks))
        longer = ([utterances[index] for index in np.flatnonzero(row)] for row in within)
        return list(map(with_longer, utterances, longer))

    def alignment(self, samples: Samples, reference: EncodedReference) -> np.ndarray:
        """[n, 2] of (clip seconds, reference seconds); the latter count from the start of its spoken part."""
        from judging.pacing import paced_path

        clip = self.encode_clip(ClipFeatures(samples))
        path = paced_path(reference.frames @ clip.frames.T)
        return np.column_stack([self._seconds(clip, path), np.arange(len(path)) * self.encoder.frame_seconds])

    def _seconds(self, clip: EncodedClip, frames: np.ndarray) -> np.ndarray:
        return np.minimum(clip.start + frames * self.encoder.frame_seconds, clip.end)

    @staticmethod
    def _wanted(words: Sequence[TaughtWord], named: str | None) -> list[int]:
        return [index for index, word in enumerate(words) if named is None or word_key(word.text) == word_key(named)]

    def _sought(
        self, words: Sequence[TaughtWord], thresholds: Thresholds, named: str | None
    ) -> tuple[list[TaughtWord], float]:
        """The wanted words and the longer ones that hold them, and the least fit that could be a maybe."""
        from judging.evidence import mean_length

        wanted = self._wanted(words, named)
        texts = tuple(word.text for word in words)
        sought = np.union1d(wanted, containment(texts)[wanted].nonzero()[1])
        bars = np.array([self._bar(thresholds, "non_speech", word, len(words), named is not None) for word in words])
        lengths = np.array([mean_length([each.frames for each in word.references.values()]) for word in words])
        bars -= self._fusion.bonus(lengths, self._confusions(_references(words)), competition(texts))
        least = float(bars[sought].min()) + slack_at(MAYBE_SCORE, self.spec["spread"])
        return [words[index] for index in sought], least

    @cached_property
    def _fusion(self) -> Fusion:
        return Fusion(**self.spec["fusion"])

    # These four remember their answers, as every window of a recording asks about the same words.

    @cached_property
    def _confusions(self) -> Callable[[tuple[Encodings, ...]], np.ndarray]:
        from judging.confusions import confusions

        @lru_cache(maxsize=128)
        def of(words: tuple[Encodings, ...]) -> np.ndarray:
            if not self._fusion.confusion:
                return np.zeros((len(words), len(words)))
            return confusions([[each.frames for each in references] for references in words], self.space)

        return of

    @cached_property
    def _templates(self) -> Callable[[Encodings, Encodings], list[np.ndarray]]:
        from judging.confirmed import adapted

        return lru_cache(maxsize=128)(partial(adapted, space=self.space, spec=self.spec))

    @cached_property
    def _word_model(self) -> Callable[[Encodings, Encodings], "WordModel"]:
        from judging.word_models import word_model

        return lru_cache(maxsize=128)(lambda *word: word_model(self._templates(*word), self.space, self.spec["scorer"]))

    @cached_property
    def _first_look(self) -> Callable[[Encodings, Encodings], list[np.ndarray]]:
        return lru_cache(maxsize=128)(lambda *word: list(map(self.space.for_first_look, self._templates(*word))))

    def _bar(self, thresholds: Thresholds, test: str, word: TaughtWord, vocabulary: int, named: bool) -> float:
        shared = threshold_for(
            thresholds.values, test, named=named, vocabulary=vocabulary, references=len(word.references)
        )
        return shared + float(self.spec["word_offsets"].get(word_digest(word.text), {}).get(test, 0.0))


def _recordings(word: TaughtWord) -> tuple[Encodings, Encodings]:
    return tuple(word.references.values()), tuple(word.confirmed.values())


def _references(words: Sequence[TaughtWord]) -> tuple[Encodings, ...]:
    return tuple(tuple(word.references.values())[:COMPARED_REFERENCES] for word in words)
