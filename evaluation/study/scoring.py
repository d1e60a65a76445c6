"""What the scorers share: their contract, the feature cache, and timing."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from buddybird.fitting.examples import Progress, quietly
from buddybird.fitting.fitted import Arrays
from buddybird.fitting.parallel import in_parallel
from buddybird.manifests import Entry
from evaluation.study.report import Cell
from evaluation.study.report import phrase as _

# Gives what was stored for a recording under a key, and otherwise computes and stores it.
Cache = Callable[[Entry, str, Callable[[], Arrays]], Arrays]

TIMED_CLIPS = 15


def uncached(entry: Entry, key: str, compute: Callable[[], Arrays]) -> Arrays:
    return compute()


@dataclass(frozen=True)
class Run:
    """One method's scores for every clip: [clips, words] by pool, and whatever else its scorer gives."""

    title: str
    scores: Arrays
    milliseconds: float | None = None
    encoder: str = ""
    mode: str = ""

    @property
    def label(self) -> Cell:
        return {"live": _("Live"), "candidate": _("Candidate")}.get(self.title, self.title)


class ClipScorer(Protocol):
    def score_clip(self, clip: Entry) -> Arrays: ...


def score_clips(scorer: ClipScorer, clips: Sequence[Entry], progress: Progress = quietly) -> Arrays:
    """Each array gains a first axis, of clips. But `detections`, of which a clip has any number, are joined."""
    stacked: Arrays = {}
    detections = []
    for index, scores in enumerate(in_parallel(scorer.score_clip, clips, progress)):
        if "detections" in scores:
            detections.append(scores.pop("detections"))
        for name, value in scores.items():
            if name not in stacked:
                stacked[name] = np.empty((len(clips), *value.shape), value.dtype)
            stacked[name][index] = value
    return stacked | ({"detections": np.concatenate(detections)} if detections else {})


def milliseconds_a_clip(work: Callable[[Entry], object], clips: Sequence[Entry]) -> float:
    """The median over a few parrots' clips, which go all the way through. The first also loads the model."""
    parrots = [clip for clip in clips if clip.kind in ("mimic", "non_speech")] or clips
    sample = parrots[:: -(-len(parrots) // TIMED_CLIPS)]
    times = []
    for clip in [sample[0], *sample]:
        began = time.perf_counter()
        work(clip)
        times.append(time.perf_counter() - began)
    return 1000 * float(np.median(times[1:]))
