"""A dataset's households, enrolled as the service enrols them: from the takes that are found in their references."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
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


class Enroller:
    """Each reference is encoded once, when it is first needed. `takes` holds those that are, by index."""

    def __init__(
        self, engine: Engine, trials: Trials, cache: Cache, takes: dict[int, list[EncodedTake]] | None = None
    ) -> None:
        self.engine, self.trials, self.cache, self.takes = engine, trials, cache, takes or {}
        self.judge_key = model_digest(engine.judge)
        self._alike: dict[tuple[str, int], list[int]] = defaultdict(list)
        for index, reference in enumerate(trials.references):
            self._alike[reference.household, trials.reference_words[index]].append(index)

    def encode(self, chosen: np.ndarray, progress: Progress = quietly) -> None:
        """`chosen` is a mask over the references. One household's recordings of a word are searched together."""
        waiting = [group for group in self._alike.values() if group[0] not in self.takes and chosen[group].any()]
        recordings = [[self.trials.references[index] for index in group] for group in waiting]
        work = partial(_encoded_takes, unused_copy(self.engine), self.cache, self.judge_key)
        for group, takes in zip(waiting, in_parallel(work, recordings, progress), strict=True):
            self.takes |= zip(group, takes, strict=True)

    def words(self, chosen: np.ndarray) -> list[TaughtWord]:
        self.encode(chosen)
        by_word: dict[int, dict[str, EncodedReference]] = defaultdict(dict)
        for index in np.flatnonzero(chosen).tolist():
            for number, take in enumerate(self.takes[index]):
                by_word[self.trials.reference_words[index]][f"{index}/{number}"] = take.word
        return [TaughtWord(self.trials.words[column], references) for column, references in by_word.items()]

    def enrolment(self, household: str, confirmed: Mapping[str, Sequence[EncodedTake]] = {}) -> Enrolment:
        """`confirmed` is by word key."""
        own = self.trials.pools(household)["own"]

        def knowing(word: TaughtWord) -> TaughtWord:
            takes = confirmed.get(word_key(word.text), ())
            return replace(word, confirmed={str(number): take.word for number, take in enumerate(takes)})

        words = list(map(knowing, self.words(own)))
        people = [take.voice for index in np.flatnonzero(own).tolist() for take in self.takes[index]]
        return self.engine.enrol(words, people, [take.voice for takes in confirmed.values() for take in takes])

    def with_confirmed(
        self, household: str, clips: Mapping[str, Sequence[Entry]], counts: Iterable[int]
    ) -> dict[int, Enrolment]:
        """For each count, with so many of each word's `clips`."""
        plain = self.enrolment(household)
        said = {key: [self._located(clip, plain) for clip in each] for key, each in clips.items()}
        return {count: self.enrolment(household, {key: said[key][:count] for key in said}) for count in counts}

    def _located(self, clip: Entry, enrolment: Enrolment) -> EncodedTake:
        samples = clip.load()
        said = self.engine.locate(samples, enrolment, clip.word).cut(samples)
        return _encoded(self.engine, self.cache, self.judge_key, clip, said)


def _encoded_takes(engine: Engine, cache: Cache, key: str, references: Sequence[Entry]) -> list[list[EncodedTake]]:
    recordings = [reference.load() for reference in references]
    return [
        [_encoded(engine, cache, key, reference, segment.cut(samples)) for segment in takes.segments]
        for reference, samples, takes in zip(references, recordings, find_takes(recordings), strict=True)
    ]


def _encoded(engine: Engine, cache: Cache, key: str, entry: Entry, said: Samples) -> EncodedTake:
    def encode() -> Arrays:
        return {"packed": np.frombuffer(engine.judge.encode_reference(said).to_bytes(), np.uint8)}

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
