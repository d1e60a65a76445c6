"""What Whisper hears in the clean speech, which the encoder learns to hear in a bird's rendition of it.

Pairs alone would teach it speech afresh from a dozen voices, and it would forget what Whisper knows of all others.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from buddybird.audio.decode import Samples
from buddybird.audio.level import with_peak
from buddybird.encoders.encoder import HOP, Encoder
from buddybird.encoders.heads import layer_features
from buddybird.fitting.parallel import in_parallel
from buddybird.training.recordings import Parallel
from judging.space import PairMoments, Projection, fit_projection

TEACHER = "whisper-base:5"
# Whisper's frames carry their position, so it hears pieces of this many, and each position's mean is taken off.
PIECE, CONTEXT = 200, 20
SAMPLED_PAIRS = 250


def with_targets(sources: Sequence[Sequence[Parallel]]) -> list[list[Parallel]]:
    """Targets lie in the directions on which two speakers agree, so that they say little about who spoke."""
    rng = np.random.default_rng(0)
    crossed = ([pair for pair in source if pair.first is not pair.second] for source in sources)
    sample = [pairs[index] for pairs in crossed for index in rng.permutation(len(pairs))[:SAMPLED_PAIRS]]
    heard = [(_pieces(pair.first), _pieces(pair.second)) for pair in sample]
    positions = _position_means([piece for sides in heard for side in sides for piece in side])
    moments = PairMoments(positions.shape[1])
    for pair, sides in zip(sample, heard, strict=True):
        first, second = (_joined(side, positions) for side in sides)
        second = second[(pair.path[: len(first)] // HOP).astype(int).clip(max=len(second) - 1)]
        moments.add([(first[: len(second)], second)])
    projection = fit_projection(moments)

    recordings = {id(side): side for source in sources for pair in source for side in (pair.first, pair.second)}
    made = in_parallel(partial(_targets, positions, projection), list(recordings.values()))
    targets = dict(zip(recordings, made, strict=True))
    return [
        [replace(pair, targets=(targets[id(pair.first)], targets[id(pair.second)])) for pair in source]
        for source in sources
    ]


def _targets(positions: np.ndarray, projection: Projection, samples: Samples) -> np.ndarray:
    return projection(_joined(_pieces(samples), positions)).astype(np.float16)


def _pieces(samples: Samples) -> list[np.ndarray]:
    """Each has CONTEXT frames before its own, of silence if it is the first."""
    teacher = Encoder.named(TEACHER)
    padded = np.pad(with_peak(samples), (CONTEXT * HOP, 0))
    cuts = (padded[start:][: (PIECE + 2 * CONTEXT) * HOP] for start in range(0, len(samples), PIECE * HOP))
    return [layer_features(teacher.encode(cut), teacher)[CONTEXT:][:PIECE] for cut in cuts]


def _position_means(pieces: Sequence[np.ndarray]) -> np.ndarray:
    """Where few pieces reach a position, its mean stays near that of all frames."""
    totals, counts = np.zeros((PIECE, pieces[0].shape[1]), np.float32), np.zeros((PIECE, 1), np.float32)
    for piece in pieces:
        totals[: len(piece)] += piece
        counts[: len(piece)] += 1
    return (totals + totals.sum(axis=0) / counts.sum()) / (counts + 1)


def _joined(pieces: Sequence[np.ndarray], positions: np.ndarray) -> np.ndarray:
    return np.concatenate([piece - positions[: len(piece)] for piece in pieces])
