"""Scores trials with a gate and a judge, through the engine that serves owners."""

import hashlib
import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache, partial
from typing import Any

import numpy as np

from buddybird.audio.decode import Samples
from buddybird.common.spelling import contains, word_key
from buddybird.encoders.features import ClipFeatures
from buddybird.engine.engine import Engine, Enrolment
from buddybird.engine.results import Utterance, Verdict
from buddybird.fitting.fitted import Arrays, Thresholds
from buddybird.manifests import Entry
from evaluation.study.scoring import Cache, milliseconds_a_clip, uncached
from evaluation.study.trials import Trials
from gating.gate import Gate
from gating.loudness import is_too_quiet
from judging.judge import Judge
from judging.words import EncodedClip, EncodedReference, TaughtWord


class ServedScorer:
    """`policies` names other thresholds for the judge, whose acceptances are wanted too."""

    def __init__(
        self, engine: Engine, trials: Trials, cache: Cache = uncached, policies: Mapping[str, Thresholds] | None = None
    ) -> None:
        self.engine, self.trials, self.cache, self.policies = engine, trials, cache, policies or {}
        self._keys = {"gate": _digest(engine.gate), "judge": _digest(engine.judge)}
        self._taught = lru_cache(maxsize=64)(self._words_by_pool)
        self._enrolled = lru_cache(maxsize=64)(self._enrolment)

    def score_clip(self, clip: Entry) -> Arrays:
        """[words] of scores for each pool and for `unknown`; then what the gate and the whole pipeline did.

        `unknown` is `pooled`, but a mimic's own word is taken from the competitors.
        """
        remembered: dict[bytes, ClipFeatures] = {}

        def features_of(samples: Samples) -> ClipFeatures:
            return remembered.setdefault(samples.tobytes(), self.engine.features(samples))

        features = features_of(clip.load())
        listen = partial(self.engine.listen, [features.original], features_of=features_of)
        gate_score = self.cache(
            clip, self._keys["gate"], lambda: {"score": np.array(listen(self.engine.enrol([])).gate_score or 0.0)}
        )
        encoded = self.encoded(clip, features)

        def match(
            words: Sequence[TaughtWord], thresholds: Thresholds = self.engine.judge_thresholds
        ) -> list[Utterance]:
            return self.engine.judge.match(encoded, words, thresholds, named=True)

        pools = self._taught(clip.household)
        matches = {pool: match(words) for pool, words in pools.items()}
        matches["unknown"] = match(_without(pools["pooled"], clip.word)) if clip.kind == "mimic" else matches["pooled"]
        matches |= {f"policy/{name}": match(pools["own"], thresholds) for name, thresholds in self.policies.items()}
        scores = {pool: self._by_word({m.word: m.score for m in found}) for pool, found in matches.items()}
        passed = gate_score["score"] >= self.engine.gate_thresholds.values["parrot"]
        return scores | {
            "gate_score": gate_score["score"],
            "gate_passed": np.array(passed and not is_too_quiet(features.original)),
            **self._praise(clip, listen),
        }

    def encoded(self, clip: Entry, features: ClipFeatures | None = None) -> EncodedClip:
        def encode() -> Arrays:
            return _as_arrays(self.engine.judge.encode_clip(features or ClipFeatures(clip.load())))

        return EncodedClip(**_as_fields(self.cache(clip, self._keys["judge"], encode)))

    def cost(self) -> float:
        """Milliseconds to decode, gate and judge a clip against its household's words."""
        return milliseconds_a_clip(
            lambda clip: self.engine.assess(clip.load(), self._enrolled(clip.household)), self.trials.clips
        )

    def _praise(self, clip: Entry, listen: Callable[[Enrolment, str | None], Verdict]) -> Arrays:
        """Each is 1 or 0, or NaN where the clip cannot show it."""
        enrolment = self._enrolled(clip.household)
        own = enrolment.words

        def praised(words: Sequence[TaughtWord], named: str | None = None) -> set[str]:
            return {word_key(match.word) for match in listen(replace(enrolment, words=words), named).matches}

        shown = dict.fromkeys(["recognised", "recognised_named", "false_praise", "false_praise_untaught"], np.nan)
        said = word_key(clip.word) if clip.kind == "mimic" else ""
        if own and clip.accurate:
            heard = praised(own)
            shown["false_praise"] = any(word != said and not contains(said, word) for word in heard)
            if any(word_key(word.text) == said for word in own):
                shown |= {"recognised": said in heard, "recognised_named": bool(praised(own, said))}
            if said and (others := _without(own, said)):
                shown["false_praise_untaught"] = bool(praised(others))
        return {name: np.array(value, dtype=float) for name, value in shown.items()}

    @cached_property
    def references(self) -> list[EncodedReference]:
        def encoded(reference: Entry) -> EncodedReference:
            def encode() -> Arrays:
                packed = self.engine.judge.encode_reference(reference.load()).to_bytes()
                return {"packed": np.frombuffer(packed, np.uint8)}

            stored = self.cache(reference, f"reference-{self._keys['judge']}", encode)
            return EncodedReference.from_bytes(stored["packed"].tobytes())

        return [encoded(reference) for reference in self.trials.references]

    def _words_by_pool(self, household: str) -> dict[str, list[TaughtWord]]:
        def words(mask: np.ndarray) -> list[TaughtWord]:
            chosen: dict[int, dict[str, EncodedReference]] = {}
            for index in np.flatnonzero(mask):
                chosen.setdefault(self.trials.reference_words[index], {})[str(index)] = self.references[index]
            return [TaughtWord(self.trials.words[column], references) for column, references in chosen.items()]

        return {pool: words(mask) for pool, mask in self.trials.pools(household).items()}

    def _enrolment(self, household: str) -> Enrolment:
        """Its own references also tell how its people sound, but that only matters once a bird's voice is known."""
        return self.engine.enrol(self._taught(household)["own"])

    def _by_word(self, values: dict[str, float]) -> np.ndarray:
        return np.array([values.get(word, np.nan) for word in self.trials.words], dtype=float)


def _without(words: Sequence[TaughtWord], said: str) -> list[TaughtWord]:
    """The words of a household that teaches neither `said`, nor a part of it, nor a phrase that holds it."""
    return [
        word
        for word in words
        if not (word_key(word.text) == word_key(said) or contains(said, word.text) or contains(word.text, said))
    ]


def _digest(model: Gate | Judge) -> str:
    digest = hashlib.sha256(json.dumps(model.spec, sort_keys=True).encode())
    for _, array in sorted(model.arrays.items()):
        digest.update(array.tobytes())
    return digest.hexdigest()


def _as_arrays(clip: EncodedClip) -> Arrays:
    return {name: np.asarray(value) for name, value in vars(clip).items()}


def _as_fields(arrays: Arrays) -> dict[str, Any]:
    return {name: array if array.ndim else array.item() for name, array in arrays.items()}
