"""A dataset's households, enrolled as the service enrols them: from the takes that are found in their references."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from buddybird.audio.decode import Samples
from buddybird.common.spelling import word_key
from buddybird.engine.engine import Engine, Enrolment
from buddybird.engine.takes import find_takes
from buddybird.fitting.examples import Progress, quietly
from buddybird.fitting.fitted import Arrays
from buddybird.fitting.parallel import in_parallel
from buddybird.manifests import Entry
from evaluation.study.scoring import Cache
from evaluation.study.trials import Trials
from gating.gate import Gate
from gating.voices import VoiceSample
from judging.judge import Judge
from judging.words import EncodedReference, TaughtWord


@dataclass(frozen=True)
class EncodedTake:
    """One saying of a word, by a person or the bird: what the judge made of it, and what the gate did."""

    word: EncodedReference
    voice: VoiceSample


@dataclass(frozen=True)
class EncodedTakes:
    """Of references by index, and of confirmed clips by household and word key."""

    references: dict[int, list[EncodedTake]] = field(default_factory=dict)
    confirmed: dict[str, dict[str, list[EncodedTake]]] = field(default_factory=dict)


class Enroller:
    """Each reference and confirmed clip is encoded once, when it is first needed, and kept in `known`."""

    def __init__(self, engine: Engine, trials: Trials, cache: Cache, known: EncodedTakes | None = None) -> None:
        self.engine, self.trials, self.cache, self.known = engine, trials, cache, known or EncodedTakes()
        self.judge_key = model_digest(engine.judge)
        self._alike: dict[tuple[str, int], list[int]] = defaultdict(list)
        for index, reference in enumerate(trials.references):
            self._alike[reference.household, trials.reference_words[index]].append(index)

    def encode(self, chosen: np.ndarray, progress: Progress = quietly) -> None:
        """`chosen` is a mask over the references. One household's recordings of a word are searched together."""
        waiting = [
            group for group in self._alike.values() if group[0] not in self.known.references and chosen[group].any()
        ]
        recordings = [[self.trials.references[index] for index in group] for group in waiting]
        work = partial(_encoded_takes, unused_copy(self.engine), self.cache, self.judge_key)
        for group, takes in zip(waiting, in_parallel(work, recordings, progress), strict=True):
            self.known.references.update(zip(group, takes, strict=True))

    def confirm(self, clips: Mapping[str, Mapping[str, Sequence[Entry]]], progress: Progress = quietly) -> None:
        """`clips` are by household and word key."""
        waiting = [household for household in clips if household not in self.known.confirmed]
        homes = [(self.enrolment(household), clips[household]) for household in waiting]
        work = partial(_located_takes, unused_copy(self.engine), self.cache, self.judge_key)
        self.known.confirmed.update(zip(waiting, in_parallel(work, homes, progress), strict=True))

    def words(self, chosen: np.ndarray) -> list[TaughtWord]:
        self.encode(chosen)
        by_word: dict[int, dict[str, EncodedReference]] = defaultdict(dict)
        for index in np.flatnonzero(chosen).tolist():
            for number, take in enumerate(self.known.references[index]):
                by_word[self.trials.reference_words[index]][f"{index}/{number}"] = take.word
        return [TaughtWord(self.trials.words[column], references) for column, references in by_word.items()]

    def enrolment(self, household: str, count: int = 0) -> Enrolment:
        """With `count` of each word's confirmed clips."""
        confirmed = {key: takes[:count] for key, takes in self.known.confirmed.get(household, {}).items()}
        own = self.trials.pools(household)["own"]

        def knowing(word: TaughtWord) -> TaughtWord:
            takes = confirmed.get(word_key(word.text), ())
            return replace(word, confirmed={str(number): take.word for number, take in enumerate(takes)})

        words = list(map(knowing, self.words(own)))
        people = [take.voice for index in np.flatnonzero(own).tolist() for take in self.known.references[index]]
        return self.engine.enrol(words, people, [take.voice for takes in confirmed.values() for take in takes])


def _located_takes(
    engine: Engine, cache: Cache, key: str, home: tuple[Enrolment, Mapping[str, Sequence[Entry]]]
) -> dict[str, list[EncodedTake]]:
    enrolment, clips = home

    def located(clip: Entry) -> EncodedTake:
        samples = clip.load()
        return _encoded(engine, cache, key, clip, engine.locate(samples, enrolment, clip.word).cut(samples))

    return {word: list(map(located, each)) for word, each in clips.items()}


def _encoded_takes(engine: Engine, cache: Cache, key: str, references: Sequence[Entry]) -> list[list[EncodedTake]]:
    recordings = [reference.load() for reference in references]
    return [
        [_encoded(engine, cache, key, reference, segment.cut(samples)) for segment in takes.segments]
        for reference, samples, takes in zip(references, recordings, find_takes(recordings), strict=True)
    ]


def _encoded(engine: Engine, cache: Cache, key: str, entry: Entry, said: Samples) -> EncodedTake:
    def encode() -> Arrays:
        encoded = engine.judge.encode_mimic(said) if entry.kind == "mimic" else engine.judge.encode_reference(said)
        return {"packed": np.frombuffer(encoded.to_bytes(), np.uint8)}

    stored = cache(entry, f"take-{hashlib.sha256(said.tobytes()).hexdigest()[:16]}-{key}", encode)
    return EncodedTake(EncodedReference.from_bytes(stored["packed"].tobytes()), engine.gate.encode_voice(said))


def unused_copy(engine: Engine) -> Engine:
    """Without what it has loaded and remembered, which cannot travel to another process."""
    gate, judge = engine.gate, engine.judge
    return replace(engine, gate=Gate(gate.spec, gate.arrays), judge=Judge(judge.spec, judge.arrays))


def model_digest(model: Gate | Judge) -> str:
    digest = hashlib.sha256(json.dumps(model.spec, sort_keys=True).encode())
    for _, array in sorted(model.arrays.items()):
        digest.update(array.tobytes())
    return digest.hexdigest()
