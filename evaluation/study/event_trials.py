"""What is listened to for the event figures, and the form in which what was heard is kept."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from buddybird.common.spelling import word_key
from buddybird.corpus.recordings import AnnotatedRecording
from buddybird.engine.results import Verdict
from buddybird.manifests import Entry
from evaluation.study.trials import EVERYONE, Trials
from judging.decision import CAPPED_TESTS

CONFIRMED_COUNTS = (1, 3, 5, 10)
# A match or a maybe. `recording` counts in `EventTrials.sources` and `word` in `Trials.words`. `confirmed` is the
# number of clips of each word that the engine knew, and `margin` how far the judge's thresholds could rise.
DETECTION = np.dtype(
    [
        *((name, "i4") for name in ("recording", "confirmed", "word")),
        *((name, "f8") for name in ("start", "end", "score", "margin")),
        ("is_match", "?"),
    ]
)


class EventTrials:
    """The long recordings of the households that teach a word. Where there are none, each clip stands for one."""

    def __init__(
        self, trials: Trials, recordings: Sequence[AnnotatedRecording] = (), *, learning_curve: bool = False
    ) -> None:
        self.trials, self.learning_curve = trials, learning_curve
        self._taught: dict[str, set[str]] = defaultdict(set)
        for reference in trials.references:
            self._taught[reference.household].add(word_key(reference.word))
        self.recordings = [recording for recording in recordings if self.taught(recording.household)]
        self.clips = [] if self.recordings else [clip for clip in trials.clips if self.taught(clip.household)]
        self.clip_numbers = {clip.file: number for number, clip in enumerate(self.clips)}

    @property
    def sources(self) -> Sequence[AnnotatedRecording | Entry]:
        return self.recordings or self.clips

    def taught(self, household: str) -> set[str]:
        """As word keys."""
        return self._taught.get(household, set()) | self._taught.get(EVERYONE, set())

    @cached_property
    def set_aside(self) -> dict[str, dict[str, list[Entry]]]:
        """By household and word key, the mimics that its owner is to have confirmed. One at least is left to find."""
        heard = {recording.name for recording in self.recordings}
        households = {source.household for source in self.sources} if self.learning_curve else set()
        mimics: dict[str, dict[str, list[Entry]]] = defaultdict(lambda: defaultdict(list))
        for clip in sorted(self.trials.clips, key=lambda clip: clip.recording in heard):
            counts = clip.kind == "mimic" and clip.accurate and clip.household in households
            if counts and word_key(clip.word) in self.taught(clip.household):
                mimics[clip.household][word_key(clip.word)].append(clip)

        def spare(clips: list[Entry]) -> list[Entry]:
            is_sought = not heard or clips[-1].recording in heard
            return clips[: min(len(clips) - is_sought, CONFIRMED_COUNTS[-1])]

        return {home: {key: spare(clips) for key, clips in words.items()} for home, words in mimics.items()}

    @cached_property
    def set_aside_files(self) -> set[str]:
        return {clip.file for words in self.set_aside.values() for clips in words.values() for clip in clips}

    def counts(self, household: str) -> list[int]:
        """The points of the learning curve at which the household has more to confirm than at the one before."""
        most = max(map(len, self.set_aside.get(household, {}).values()), default=0)
        return [count for before, count in zip((0, *CONFIRMED_COUNTS), CONFIRMED_COUNTS, strict=False) if most > before]

    def detections(self, recording: int, confirmed: int, verdict: Verdict) -> np.ndarray:
        rows = []
        for each in (*verdict.matches, *verdict.maybes):
            margin = min(each.checks[test].value - each.checks[test].threshold for test in CAPPED_TESTS.values())
            word = self.trials.column[word_key(each.word)]
            rows.append(
                (recording, confirmed, word, each.start, each.end, each.score, margin, each.decision == "match")
            )
        return np.array(rows, DETECTION)
