"""What an owner would have been told, set against the labels."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from buddybird.common.spelling import contains, word_key
from buddybird.corpus.recordings import AnnotatedRecording, TimedLabel
from buddybird.engine.results import MATCH_SCORE
from buddybird.fitting.fitted import Arrays
from evaluation.study.event_rates import EventRate, HouseholdSums
from evaluation.study.event_trials import DETECTION, EventTrials
from evaluation.study.matching import Spans, claim_labels
from evaluation.study.metrics import numbered

# What a wrong detection is laid to, where labels overlap.
CAUSES = ("mimic", "human", "non_speech", "noise")
NO_WORD = -1
_JUDGED = np.dtype([*DETECTION.descr, ("right", "?"), ("cause", "U10"), ("start_error", "f8"), ("end_error", "f8")])
# A taught word that the bird said, or a stretch of a person. `hit` is whether it was found, or praised.
_LABELLED = np.dtype([("recording", "i4"), ("word", "i4"), ("start", "f8"), ("end", "f8"), ("hit", "?")])


@dataclass(frozen=True)
class _Outcomes:
    judged: np.ndarray
    said: np.ndarray
    people: np.ndarray


class Events:
    """One run's detections, each judged against the labels.

    With `confirmed`, it is a point of the learning curve, where all that was set aside counts for nothing.
    """

    def __init__(self, trials: EventTrials, scores: Arrays, confirmed: int | None = None) -> None:
        self.trials, self._scores, self._confirmed = trials, scores, confirmed
        self.are_clips = not trials.recordings
        self.recordings = trials.recordings or list(self._clips_as_recordings())
        self.households = np.array([recording.household for recording in self.recordings], dtype=str)
        self.hours = np.array([recording.counted_seconds for recording in self.recordings]) / 3600
        if confirmed is not None and self.are_clips:
            self.hours[[recording.name in trials.set_aside_files for recording in self.recordings]] = 0
        self._sums = HouseholdSums(numbered(self.households.tolist()))

    def after_confirming(self, count: int) -> "Events":
        return Events(self.trials, self._scores, count)

    @property
    def judged(self) -> np.ndarray:
        return self._outcomes.judged

    @cached_property
    def species(self) -> np.ndarray:
        """Of each recording. One that names none, such as a person's clip, takes its household's only one."""
        spellings: dict[str, str] = {}
        kept: dict[str, set[str]] = defaultdict(set)
        birds = [(recording.household, recording.species) for recording in self.recordings]
        birds += [(e.household, e.species) for e in self.trials.trials.entries if e.kind not in ("human", "noise")]
        for household, species in birds:
            if species:
                kept[household].add(spellings.setdefault(word_key(species), species))
        only = {household: min(names) for household, names in kept.items() if len(names) == 1}
        names = [spellings.get(word_key(each.species)) or only.get(each.household, "") for each in self.recordings]
        return np.array(names, dtype=str)

    def teaching(self, word: int) -> np.ndarray:
        """A mask of the recordings in which it is listened for."""
        key = word_key(self.trials.trials.words[word])
        return np.isin(self.households, [home for home in set(self.households) if key in self.trials.taught(home)])

    def rates(
        self, among: np.ndarray | None = None, word: int | None = None, least: float = MATCH_SCORE
    ) -> dict[str, EventRate]:
        """For a mask of the recordings and for one word, or all; as if every score of `least` or more were praised."""
        among = np.ones(len(self.recordings), dtype=bool) if among is None else among
        judged, said, people = (
            rows[among[rows["recording"]] & (word is None or rows["word"] == word)]
            for rows in (self.judged, self._outcomes.said, self._outcomes.people)
        )
        praised = judged["is_match"] if least == MATCH_SCORE else judged["score"] >= least
        matches, maybes = judged[praised], judged[~praised]
        timed, naming = matches[np.isfinite(matches["start_error"])], people[people["word"] != NO_WORD]
        sums, hours = self._sums, self.hours * among

        def share(hits: np.ndarray, cases: np.ndarray) -> EventRate:
            return sums.share(hits["recording"], cases["recording"])

        return {
            "recall": share(matches[matches["right"]], said),
            "false_matches_an_hour": sums.an_hour(matches["recording"][~matches["right"]], hours),
            "people_praised": share(people[people["hit"]], people),
            "people_saying_a_word_praised": share(naming[naming["hit"]], naming),
            "maybes_an_hour": sums.an_hour(maybes["recording"], hours),
            "maybes_right": share(maybes[maybes["right"]], maybes),
            "found_or_asked": share(judged[judged["right"]], said),
            "start_error_ms": sums.mean(timed["recording"], 1000 * np.abs(timed["start_error"])),
            "end_error_ms": sums.mean(timed["recording"], 1000 * np.abs(timed["end_error"])),
        }

    def curve(self) -> tuple[np.ndarray, np.ndarray]:
        """False matches an hour and recall, as the least score that is praised falls past each detection."""
        right = self.judged["right"][np.argsort(-self.judged["score"], kind="stable")]
        false, found = (np.append(0, np.cumsum(each)) for each in (~right, right))
        return false / self.hours.sum(), found / len(self._outcomes.said)

    def rows(self) -> Iterator[dict[str, Any]]:
        """Each match and maybe, and each word that no match found, in the order of time."""
        missed = self._outcomes.said[~self._outcomes.said["hit"]]
        for row in sorted([*self.judged, *missed], key=lambda row: (row["recording"], row["start"])):
            recording, is_heard = self.recordings[row["recording"]], row.dtype == _JUDGED
            yield {
                "recording": recording.name,
                "household": recording.household,
                "word": self.trials.trials.words[row["word"]],
                "start": float(row["start"]),
                "end": float(row["end"]),
                "decision": ("match" if row["is_match"] else "maybe") if is_heard else "missed",
                "score": float(row["score"]) if is_heard else None,
                "right": is_heard and bool(row["right"]),
                "labelled": str(row["cause"]) if is_heard else "mimic",
            }

    def _clips_as_recordings(self) -> Iterator[AnnotatedRecording]:
        lengths = dict(zip((clip.file for clip in self.trials.trials.clips), self._scores["seconds"], strict=True))
        for clip in self.trials.clips:
            label = TimedLabel(clip.kind, 0.0, float(lengths[clip.file]), clip.word, clip.accurate)
            species = "" if clip.kind in ("human", "noise") else clip.species
            yield AnnotatedRecording(clip.file, clip.household, label.end, (label,), lambda: iter(()), species)

    @cached_property
    def _outcomes(self) -> _Outcomes:
        detections = self._scores["detections"]
        detections = detections[np.lexsort((-detections["score"], detections["recording"]))]
        edges = np.searchsorted(detections["recording"], np.arange(len(self.recordings) + 1))
        judged, said, people = [], [], []
        for number, recording in enumerate(self.recordings):
            own = detections[edges[number] : edges[number + 1]]
            counts = [count for count in self.trials.counts(recording.household) if count <= (self._confirmed or 0)]
            found = self._judge(number, own[own["confirmed"] == max(counts, default=0)])
            judged += found[0]
            said += found[1]
            people += found[2]
        return _Outcomes(np.array(judged, _JUDGED), np.array(said, _LABELLED), np.array(people, _LABELLED))

    def _judge(self, number: int, detections: np.ndarray) -> tuple[list[Any], list[Any], list[Any]]:
        """One recording's rows of `_Outcomes`. Its detections come best first."""
        recording, words, columns = self.recordings[number], self.trials.trials.words, self.trials.trials.column
        labels, taught = recording.annotations, self.trials.taught(recording.household)
        keys = [word_key(label.word) for label in labels]
        word_of = [columns[key] if key in taught else NO_WORD for key in keys]
        aside = [self._is_set_aside(recording, label) for label in labels]
        sought = [
            label.kind == "mimic" and label.accurate and word != NO_WORD and not is_aside
            for label, word, is_aside in zip(labels, word_of, aside, strict=True)
        ]

        def excuses(index: int, word: int) -> bool:
            """A word counts within a longer one. A clip's label does not say how often its word was said."""
            label = labels[index]
            is_repeat = word_of[index] == word and (self.are_clips or not label.accurate)
            return (
                label.is_ignored
                or aside[index]
                or (label.kind == "mimic" and (is_repeat or contains(keys[index], words[word])))
            )

        spans = Spans([label.span for label in labels])
        around = [spans.at((each["start"] + each["end"]) / 2) for each in detections]
        choices = [
            [index for index in near if sought[index] and word_of[index] == each["word"]]
            for each, near in zip(detections, around, strict=True)
        ]
        judged = []
        hit: set[int | None] = set()
        for each, near, claimed in zip(detections, around, claim_labels(choices), strict=True):
            if claimed is None and any(excuses(index, each["word"]) for index in near):
                continue
            cause = next((kind for kind in CAUSES if any(labels[index].kind == kind for index in near)), "")
            errors = (np.nan, np.nan)
            if claimed is not None and not (self.are_clips or labels[claimed].is_point):
                errors = (each["start"] - labels[claimed].start, each["end"] - labels[claimed].end)
            judged.append((*each.item(), claimed is not None, cause, *errors))
            if each["is_match"]:
                hit |= {index for index in near if labels[index].kind == "human"} if cause == "human" else {claimed}

        def rows(chosen: Sequence[bool]) -> list[Any]:
            return [(number, word_of[i], labels[i].start, labels[i].end, i in hit) for i in np.flatnonzero(chosen)]

        return judged, rows(sought), rows([label.kind == "human" for label in labels])

    def _is_set_aside(self, recording: AnnotatedRecording, label: TimedLabel) -> bool:
        if self._confirmed is None or label.kind != "mimic":
            return False
        if self.are_clips:
            return recording.name in self.trials.set_aside_files
        clips = self.trials.set_aside.get(recording.household, {}).get(word_key(label.word), ())
        return any((clip.recording, clip.start) == (recording.name, label.start) for clip in clips)
