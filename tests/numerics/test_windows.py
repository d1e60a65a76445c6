import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from buddybird.audio.decode import SAMPLE_RATE
from buddybird.engine.results import Utterance
from buddybird.engine.selection import Selection
from buddybird.engine.windows import LONGEST, MARGIN, loud_windows

TENTH = SAMPLE_RATE // 10


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.integers(0, 30), st.sampled_from([0, 1, 7, 359, 500])), max_size=4), st.integers(2, 40))
def test_windows_hold_all_sound_and_little_silence_however_it_arrives(parts, blocks):
    loud = np.concatenate([[0], *([0] * quiet + [1] * sounding for quiet, sounding in parts)])
    samples = np.repeat(0.1 * loud, TENTH).astype(np.float32)

    def spans(pieces):
        return [(round(10 * window.start), len(window.samples) // TENTH) for window in loud_windows(pieces, 2.0)]

    found = spans([samples])
    assert spans(np.array_split(samples, blocks)) == found
    assert all(0 < length <= LONGEST for _, length in found)
    assert all(loud[first:][: MARGIN + 2].any() or index for index, (first, _) in enumerate(found))
    for start in np.flatnonzero(loud):
        end = start + np.argmin([*loud[start:][:20], 0])
        assert any(first <= start and end <= first + length for first, length in found)
    assert sum(length for _, length in found) <= 1.1 * loud.sum() + (2 * MARGIN + 1) * len(parts)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.sampled_from("ab"), st.floats(0.5, 1), st.floats(0, 5), st.floats(0.2, 1)), min_size=1))
def test_one_sound_is_one_match_and_the_best_is_kept(found):
    selection = Selection()
    selection.add(Utterance(word, score, start, start + length, "match") for word, score, start, length in found)
    kept = selection.ranked()
    assert kept[0].score == max(score for _, score, _, _ in found)
    assert all(one.overlap(other) <= 0.35 for index, one in enumerate(kept) for other in kept[:index])
