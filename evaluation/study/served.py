"""Scores trials and listens for events with a gate and a judge, through the engine that serves owners."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any

import numpy as np

from buddybird.audio.decode import SAMPLE_RATE, Samples
from buddybird.common.spelling import contains, word_key
from buddybird.encoders.features import ClipFeatures
from buddybird.engine.engine import Engine, Enrolment
from buddybird.engine.results import Utterance, Verdict
from buddybird.fitting.examples import PARROT_KINDS, Progress, quietly
from buddybird.fitting.fitted import Arrays, Thresholds
from buddybird.manifests import Entry
from evaluation.study.enrolling import EncodedTakes, Enroller, model_digest, unused_copy
from evaluation.study.event_trials import DETECTION, EventTrials
from evaluation.study.scoring import Cache, milliseconds_a_clip, uncached
from gating.loudness import is_too_quiet
from judging.words import EncodedClip, TaughtWord

Listen = Callable[..., Verdict]


class ServedScorer:
    """`policies` names other thresholds for the judge, whose acceptances are wanted too.

    No figure needs the judge's trials of people and noises, so they are NaN unless `every_trial` is set.
    """

    def __init__(
        self,
        engine: Engine,
        events: EventTrials,
        cache: Cache = uncached,
        policies: Mapping[str, Thresholds] | None = None,
        every_trial: bool = False,
        takes: EncodedTakes | None = None,
    ) -> None:
        self.events, self.trials, self.cache = events, events.trials, cache
        self.policies, self.every_trial = policies or {}, every_trial
        self.engine = engine
        self.enroller = Enroller(self.engine, self.trials, cache, takes)
        self._gate_key = model_digest(engine.gate)
        self._taught = lru_cache(maxsize=64)(self._words_by_pool)
        self._enrolled = lru_cache(maxsize=64)(self.enroller.enrolment)
        self._learned = lru_cache(maxsize=64)(self._with_confirmed)

    def __reduce__(self) -> tuple[Any, ...]:
        """To another process go the encoded takes, and nothing else that it remembers."""
        settings = (self.events, self.cache, self.policies, self.every_trial)
        return type(self), (unused_copy(self.engine), *settings, self.enroller.known)

    def prepare(self, progress: Progress = quietly) -> None:
        """Encodes every household's takes now, so that the processes which score need not each do so."""
        self.enroller.encode(np.ones(len(self.trials.references), dtype=bool), progress)
        self.enroller.confirm(self.events.set_aside, progress)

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
            clip, self._gate_key, lambda: {"score": np.array(listen(self.engine.enrol([])).gate_score or 0.0)}
        )["score"]
        passed = gate_score >= self.engine.gate_thresholds.values["parrot"]
        verdict = listen(self._enrolled(clip.household))
        return self._trial_scores(clip, features) | {
            "gate_score": gate_score,
            "gate_passed": np.array(passed and not is_too_quiet(features.original)),
            "seconds": np.array(len(features.original) / SAMPLE_RATE),
            "detections": self._clip_detections(clip, verdict, listen),
            **self._praise(clip, verdict, listen),
        }

    def hear_recording(self, number: int, progress: Progress = quietly) -> np.ndarray:
        """The detections in a long recording, at each point of the learning curve."""
        recording = self.events.recordings[number]
        enrolments = {0: self._enrolled(recording.household)} | self._learned(recording.household)
        total, done = round(recording.seconds * SAMPLE_RATE) + 1, 0

        def blocks() -> Iterator[Samples]:
            nonlocal done
            for block in recording.blocks():
                yield block
                progress(done := done + len(block), total)

        verdicts = self.engine.listen_for_each(blocks(), list(enrolments.values()))
        heard = zip(enrolments, verdicts, strict=True)
        return np.concatenate([self.events.detections(number, count, verdict) for count, verdict in heard])

    def encoded(self, clip: Entry, features: ClipFeatures | None = None) -> EncodedClip:
        def encode() -> Arrays:
            return _as_arrays(self.engine.judge.encode_clip(features or self.engine.features(clip.load())))

        return EncodedClip(**_as_fields(self.cache(clip, self.enroller.judge_key, encode)))

    def cost(self) -> float:
        """Milliseconds to decode, gate and judge a clip against its household's words."""
        return milliseconds_a_clip(
            lambda clip: self.engine.assess(clip.load(), self._enrolled(clip.household)), self.trials.clips
        )

    def _trial_scores(self, clip: Entry, features: ClipFeatures) -> Arrays:
        is_tried = self.every_trial or clip.kind in PARROT_KINDS
        encoded = self.encoded(clip, features) if is_tried else None

        def match(
            words: Sequence[TaughtWord], thresholds: Thresholds = self.engine.judge_thresholds
        ) -> list[Utterance]:
            return self.engine.judge.match(encoded, words, thresholds, named=True) if encoded else []

        pools = self._taught(clip.household)
        matches = {pool: match(words) for pool, words in pools.items()}
        matches["unknown"] = match(_without(pools["pooled"], clip.word)) if clip.kind == "mimic" else matches["pooled"]
        matches |= {f"policy/{name}": match(pools["own"], thresholds) for name, thresholds in self.policies.items()}
        return {pool: self._by_word({m.word: m.score for m in found}) for pool, found in matches.items()}

    def _clip_detections(self, clip: Entry, verdict: Verdict, listen: Listen) -> np.ndarray:
        if (number := self.events.clip_numbers.get(clip.file)) is None:
            return np.empty(0, DETECTION)
        verdicts = {0: verdict}
        if clip.file not in self.events.set_aside_files:
            verdicts |= {count: listen(known) for count, known in self._learned(clip.household).items()}
        return np.concatenate([self.events.detections(number, *heard) for heard in verdicts.items()])

    def _praise(self, clip: Entry, verdict: Verdict, listen: Listen) -> Arrays:
        """Each is 1 or 0, or NaN where the clip cannot show it."""
        enrolment = self._enrolled(clip.household)
        shown = dict.fromkeys(["recognised", "recognised_named", "false_praise", "false_praise_untaught"], np.nan)
        said = word_key(clip.word) if clip.kind == "mimic" else ""
        if enrolment.words and clip.accurate:
            heard = {word_key(match.word) for match in verdict.matches}
            shown["false_praise"] = any(word != said and not contains(said, word) for word in heard)
            if said in self.events.taught(clip.household):
                shown |= {"recognised": said in heard, "recognised_named": bool(listen(enrolment, said).matches)}
            if said and (others := _without(enrolment.words, said)):
                shown["false_praise_untaught"] = bool(listen(replace(enrolment, words=others)).matches)
        return {name: np.array(value, dtype=float) for name, value in shown.items()}

    def _words_by_pool(self, household: str) -> dict[str, list[TaughtWord]]:
        return {pool: self.enroller.words(mask) for pool, mask in self.trials.pools(household).items()}

    def _with_confirmed(self, household: str) -> dict[int, Enrolment]:
        self.enroller.confirm({household: self.events.set_aside.get(household, {})})
        return {count: self.enroller.enrolment(household, count) for count in self.events.counts(household)}

    def _by_word(self, values: dict[str, float]) -> np.ndarray:
        return np.array([values.get(word, np.nan) for word in self.trials.words], dtype=float)


def _without(words: Sequence[TaughtWord], said: str) -> list[TaughtWord]:
    """The words of a household that teaches neither `said`, nor a part of it, nor a phrase that holds it."""
    return [
        word
        for word in words
        if not (word_key(word.text) == word_key(said) or contains(said, word.text) or contains(word.text, said))
    ]


def _as_arrays(clip: EncodedClip) -> Arrays:
    return {name: np.asarray(value) for name, value in vars(clip).items()}


def _as_fields(arrays: Arrays) -> dict[str, Any]:
    return {name: array if array.ndim else array.item() for name, array in arrays.items()}
