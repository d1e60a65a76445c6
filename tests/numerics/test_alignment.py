from itertools import pairwise, product
from unittest.mock import patch

import librosa
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from judging.alignment import Bank, dtw_scores, unit_rows
from judging.evidence import SCORERS, gather_evidence
from judging.hmm import FILLER_LEVEL, FRAMES_A_STATE, hmm_endings, hmm_path, train_word
from judging.pacing import NO_FIT, paced_endings, paced_path

quick = settings(max_examples=60, derandomize=True, deadline=None)
seeds = st.integers(0, 2**32 - 1)


@quick
@given(seeds, st.integers(1, 30), st.lists(st.integers(1, 30), min_size=1, max_size=11), st.booleans())
def test_dtw_equals_librosa(seed, clip_length, lengths, subsequence):
    rng = np.random.default_rng(seed)
    clip, *references = (unit_rows(rng.standard_normal((length, 8))) for length in (clip_length, *lengths))
    expected = []
    for reference in references:
        cost = 1 - (reference @ clip.T).astype(float)
        total, path = librosa.sequence.dtw(C=cost, subseq=subsequence)
        expected.append(-(total[-1].min() if subsequence else total[-1, -1]) / len(path))
    mode = "subsequence" if subsequence else "full"
    assert dtw_scores(clip, Bank.of(references), mode) == pytest.approx(expected, abs=1e-5)


@quick
@given(seeds, st.integers(1, 6), st.integers(1, 7))
def test_paced_alignment_is_the_best_of_all_allowed_paths(seed, length, width):
    similarity = np.random.default_rng(seed).uniform(-1, 1, (length, width)).astype(np.float32)
    allowed = [steps for steps in product(range(3), repeat=length - 1) if (0, 0) not in pairwise(steps)]
    paths = [np.cumsum([start, *steps]) for start in range(width) for steps in allowed if start + sum(steps) < width]
    best = max(paths, key=lambda path: similarity[np.arange(length), path].sum(), default=None)
    scores, starts = paced_endings(similarity, np.array([0, length]))
    if best is None:
        assert scores.max() == NO_FIT
        assert len(paced_path(similarity)) == 0
    else:
        assert scores.max() == pytest.approx(similarity[np.arange(length), best].mean(), abs=1e-5)
        assert (starts[0, scores.argmax()], scores.argmax()) == (best[0], best[-1])
        assert paced_path(similarity).tolist() == best.tolist()


@quick
@given(seeds, st.integers(2, 4), st.integers(4, 8))
def test_viterbi_finds_the_best_left_to_right_path_to_each_frame(seed, states, width):
    emissions = np.random.default_rng(seed).uniform(-1, 1, (states, width)).astype(np.float32)
    scores, starts = hmm_endings(emissions, np.array([0, states]))
    for end in range(states - 1, width):
        edges = [(*e, end + 1) for e in product(range(end + 1), repeat=states) if all(np.diff(e) > 0)]
        totals = [sum((emissions[s, a:b] - FILLER_LEVEL).sum() for s, (a, b) in enumerate(pairwise(e))) for e in edges]
        start = edges[np.argmax(totals)][0]
        assert starts[0, end] == start
        lasting = max(end + 1 - start, FRAMES_A_STATE * states)
        assert scores[0, end] == pytest.approx(max(totals) / lasting + FILLER_LEVEL, abs=1e-5)


@quick
@given(seeds, st.sampled_from(sorted(SCORERS)), st.integers(1, 2000))
def test_aligning_a_few_models_at_a_time_changes_no_evidence(seed, scorer, cells):
    rng = np.random.default_rng(seed)

    def sounds(count):
        return [unit_rows(rng.standard_normal((rng.integers(3, 12), 8))) for _ in range(count)]

    heard = np.concatenate(sounds(4)), [sounds(3), sounds(1), sounds(2)], Bank.of(sounds(7)), SCORERS[scorer]
    whole = gather_evidence(*heard)
    with patch("judging.evidence.PRODUCT_CELLS", cells):
        grouped = gather_evidence(*heard)

    for name, expected in vars(whole).items():
        np.testing.assert_allclose(getattr(grouped, name), expected, atol=1e-5)


def test_an_hmm_learns_its_states_from_unevenly_paced_takes():
    sounds = np.eye(3, 5, dtype=np.float32)
    states = train_word([np.repeat(sounds, pace, axis=0) for pace in ([2, 4, 3], [4, 3, 2], [3, 2, 4])])
    assert states == pytest.approx(sounds)
    clip = np.repeat(np.concatenate([-sounds[:1], sounds, -sounds[2:]]), 3, axis=0)
    assert hmm_path(states @ clip.T - 0.5).tolist() == [3, 7, 11]
