"""Which parts of a long sound a judge encodes and weighs. A frozen encoder is slow, so it is given few."""

from collections.abc import Iterator, Sequence

import numpy as np

from buddybird.audio.segment import Segment
from buddybird.encoders.encoder import Encoder
from buddybird.encoders.features import ClipFeatures
from judging.evidence import SCORERS
from judging.frames import features, paired
from judging.proposals import propose
from judging.space import Space
from judging.words import EncodedClip

SHORTEST_WINDOW_SECONDS, WINDOW_HOP_SECONDS = 1.5, 0.5
# In frames: the room that a stretch gets for its second look, and how long those that touch may grow together.
ROOM, LONGEST_RUN = 9, 100


def windows(stretches: Sequence[Segment], longest_word: float) -> Iterator[Segment]:
    """A frozen encoder hears a word differently beside other sounds, so a long stretch is heard in short parts."""
    length = max(SHORTEST_WINDOW_SECONDS, 0.6 * longest_word + WINDOW_HOP_SECONDS)
    return (window for stretch in stretches for window in stretch.windows(length, WINDOW_HOP_SECONDS))


def second_looks(
    clip: ClipFeatures,
    encoder: Encoder,
    space: Space,
    words: Sequence[Sequence[np.ndarray]],
    stretches: Sequence[Segment],
    least: float,
) -> Iterator[EncodedClip]:
    """For a pair of encoders: where ours alone fits a word's templates at `least`, as both hear it.

    The best place counts in any case, so that a clip can be told which word came closest.
    """
    assert encoder.ours
    sounds, places = features(clip, encoder.ours), []
    for stretch in stretches:
        frames = clip.frames_within(encoder.ours, (stretch.start, stretch.end))
        for word in propose(space.first_look.clip(sounds[frames]), words, SCORERS["dtw"], least):
            places += [(fit, frames.start + each.start, frames.start + each.stop) for fit, each in word]
    kept = [place for place in places if place[0] >= least] or sorted(places)[-1:]
    for first, last in _runs([(max(0, first - ROOM), min(len(sounds), last + ROOM)) for _, first, last in kept]):
        part = Segment(clip.seconds(encoder, first), clip.seconds(encoder, last))
        both = paired(sounds[first:last], 0, clip.part(part), encoder.frozen)
        yield EncodedClip(space.clip(both), part.start, part.end)


def _runs(spans: Sequence[tuple[int, int]]) -> list[tuple[int, int]]:
    runs: list[tuple[int, int]] = []
    for first, last in sorted(spans):
        if runs and first < runs[-1][1] and (last <= runs[-1][1] + ROOM or last - runs[-1][0] <= LONGEST_RUN):
            runs[-1] = runs[-1][0], max(last, runs[-1][1])
        else:
            runs.append((first, last))
    return runs
