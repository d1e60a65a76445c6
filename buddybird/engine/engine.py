"""From samples to a verdict: find each utterance of each word, then ask of each alone whose voice it is."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from buddybird.audio.decode import SAMPLE_RATE, Samples
from buddybird.audio.level import LOUDNESS_WINDOW, MIN_DBFS, SILENCE_DBFS, loudness_by_window, loudness_dbfs
from buddybird.audio.segment import Segment
from buddybird.common.spelling import word_key
from buddybird.encoders.features import ClipFeatures
from buddybird.engine.results import MATCH_SCORE, Check, Utterance, Verdict
from buddybird.engine.selection import Selection
from buddybird.engine.takes import talk_in
from buddybird.engine.windows import loud_windows
from buddybird.fitting.fitted import Thresholds
from gating.gate import Gate
from gating.household import HouseholdVoices
from gating.voices import VoiceSample
from judging.judge import Judge
from judging.words import TaughtWord

# A stretch that fits a word leaves out the softest of its edges.
VOICE_MARGIN_SECONDS = 0.04
# What is left of a word's score when the voice is in doubt, and when it is a person's.
DOUBTFUL_SCORE, PERSON_SCORE = 0.49, 0.2


@dataclass(frozen=True)
class Enrolment:
    """What we know of one bird's household: all of its words, and how it and its people sound."""

    words: Sequence[TaughtWord]
    voices: HouseholdVoices

    def teaches(self, named: str | None) -> bool:
        """Whether that word, or with none named any word, has a reference."""
        return any(word.references and (named is None or word_key(word.text) == word_key(named)) for word in self.words)


@dataclass(frozen=True)
class Engine:
    gate: Gate
    gate_thresholds: Thresholds
    judge: Judge
    judge_thresholds: Thresholds

    def enrol(
        self, words: Sequence[TaughtWord], people: Sequence[VoiceSample] = (), bird: Sequence[VoiceSample] = ()
    ) -> Enrolment:
        """`people` is heard in references and in recordings of the household, and `bird` in confirmed mimics."""
        return Enrolment(words, self.gate.household(self.gate_thresholds, people, bird))

    def assess(self, samples: Samples, enrolment: Enrolment, named: str | None = None) -> Verdict:
        """Only a `named` word is reported, but the others still compete with it."""
        return self.listen([samples], enrolment, named)

    def listen(
        self,
        blocks: Iterable[Samples],
        enrolment: Enrolment,
        named: str | None = None,
        features_of: Callable[[Samples], ClipFeatures] | None = None,
    ) -> Verdict:
        """`assess`, for sound of any length. Memory grows only with what is found.

        `features_of` takes the place of `features`, for a caller that hears one clip many times and remembers them.
        """
        return self.listen_for_each(blocks, [enrolment], named, features_of)[0]

    def listen_for_each(
        self,
        blocks: Iterable[Samples],
        enrolments: Sequence[Enrolment],
        named: str | None = None,
        features_of: Callable[[Samples], ClipFeatures] | None = None,
    ) -> list[Verdict]:
        """`listen`, in one pass, for enrolments that differ only in their confirmed mimics."""
        household, selections = enrolments[0], [Selection() for _ in enrolments]
        loudness, gate_score = SILENCE_DBFS, None
        bird_may_talk, known_bird = False, [False] * len(enrolments)

        def metered() -> Iterator[Samples]:
            nonlocal loudness
            for block in blocks:
                loudness = max(loudness, loudness_dbfs(block))
                yield block

        for window in loud_windows(metered(), self.judge.longest_seconds(household.words)):
            features = (features_of or self.features)(window.samples)
            talk = None if household.voices.teaches_a_tune else self.gate.bird_talk(features)
            bird_may_talk = bird_may_talk or bool(talk)
            # A clip with no bird is searched too, so that it can be told why it missed.
            searched = [_loudest_part(window.samples)] if talk == [] and gate_score is None else talk
            if gate_score is None or not self._is_parrot(gate_score):
                gate_score = max(gate_score or 0.0, self.gate.score(features))
            if talk and not self._is_parrot(gate_score):
                known_bird = [
                    heard or self._has_known_bird(window.samples, talk, enrolment.voices)
                    for heard, enrolment in zip(known_bird, enrolments, strict=True)
                ]
            for enrolment, selection in zip(enrolments, selections, strict=True):
                words = enrolment.words
                found = self.judge.search(features, words, self.judge_thresholds, named=named, within=searched)
                selection.add(self.check_voices(found, window.samples, enrolment), window.start)
        if gate_score is None:
            return [Verdict("too_quiet", min(loudness, MIN_DBFS), reason="too_quiet")] * len(enrolments)
        # It is judged again once its word is recorded, so a bird that talks like a person belongs here too.
        if not household.teaches(named) and (bird_may_talk or self._is_parrot(gate_score)):
            return [Verdict("no_reference", loudness, gate_score, reason="no_reference")] * len(enrolments)
        return [
            _verdict(selection, loudness, gate_score, parrot=heard or self._is_parrot(gate_score))
            for selection, heard in zip(selections, known_bird, strict=True)
        ]

    def locate(self, samples: Samples, enrolment: Enrolment, word: str) -> Segment:
        """Where a clip holds a word that the bird is known to have said, taught or not."""
        found = self.judge.search(self.features(samples), enrolment.words, self.judge_thresholds, named=word)
        stretches = [Segment(each.start, each.end) for each in sorted(found, key=lambda each: -each.score)]
        fitting = sum(each.decision != "miss" for each in found)
        # The clip may also hold a person who prompts the bird.
        choices = (
            stretches[: max(fitting, 1)]
            or talk_in(samples, by_a_person=False)
            or [Segment(0, len(samples) / SAMPLE_RATE)]
        )
        choices = [choice.widened(VOICE_MARGIN_SECONDS) for choice in choices]
        return max(choices, key=lambda choice: self.gate.encode_stretch(choice.cut(samples)).parrot)

    def features(self, samples: Samples) -> ClipFeatures:
        """Gate and judge share one pass where they use one encoder."""
        return ClipFeatures(samples, [each for each in (self.gate.embedder.encoder, self.judge.encoder.frozen) if each])

    def check_voices(self, found: Iterable[Utterance], samples: Samples, enrolment: Enrolment) -> Iterator[Utterance]:
        """Each stretch is encoded by itself, so that a squawk beside it cannot vouch for a person."""
        for utterance in found:
            if utterance.decision == "miss":
                yield utterance
                continue
            stretch = Segment(utterance.start, utterance.end).widened(VOICE_MARGIN_SECONDS).cut(samples)
            doubt, check = enrolment.voices.doubt_about(self.gate.encode_stretch(stretch))
            checks = utterance.checks | {"word": Check(utterance.score, MATCH_SCORE), "parrot_voice": check}
            if doubt == "person":
                yield replace(utterance, checks=checks, decision="miss", reason=doubt, score=PERSON_SCORE)
            elif doubt:
                score = min(utterance.score, DOUBTFUL_SCORE)
                yield replace(utterance, checks=checks, decision="maybe", reason=doubt, score=score)
            else:
                yield replace(utterance, checks=checks)

    def _has_known_bird(self, samples: Samples, talk: Sequence[Segment], voices: HouseholdVoices) -> bool:
        """The gate takes a large parrot for a person, but a household that has confirmed its voice knows better."""
        spoken = (self.gate.encode_stretch(stretch.cut(samples)) for stretch in talk)
        return voices.knows_its_bird and any(not voices.doubt_about(voice)[0] for voice in spoken)

    def _is_parrot(self, gate_score: float) -> bool:
        return gate_score >= self.gate_thresholds.values["parrot"]

    def warm_up(self) -> None:
        """Loads the models and compiles the kernels, so that the first clip does not wait for them."""
        noise = np.random.default_rng(0).standard_normal(SAMPLE_RATE // 2, dtype=np.float32)
        word = TaughtWord("word", {"": self.judge.encode_reference(noise)})
        self.assess(noise, self.enrol([word], [self.gate.encode_voice(noise)]))


def _verdict(selection: Selection, loudness: float, gate_score: float, *, parrot: bool) -> Verdict:
    """The gate only names what was there when no word was: it never overrules an utterance."""
    utterances = selection.ranked()
    best = utterances[0] if utterances else None
    if best and best.decision != "miss":
        outcome = "mimic" if best.decision == "match" else "maybe"
        return Verdict(outcome, loudness, gate_score, utterances, best.reason)
    heard_person = any(utterance.reason == "person" for utterance in utterances)
    if not parrot:
        return Verdict("not_parrot", loudness, gate_score, utterances, "person" if heard_person else "no_bird")
    reason = "person" if heard_person else best.reason if best else "unlike_word"
    return Verdict("no_mimic", loudness, gate_score, utterances, reason)


def _loudest_part(samples: Samples) -> Segment:
    middle = (int(loudness_by_window(samples).argmax()) + 0.5) * LOUDNESS_WINDOW / SAMPLE_RATE
    return Segment(middle, middle).widened(1.0)
