"""How often sounds that are not the word reach each score, in every situation that a household can be in."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from buddybird.fitting.caps import false_accept_curve, threshold_on_curve
from judging.decision import CAPPED_TESTS, SITUATIONS, VOCABULARIES, Fusion, Situation
from judging.policies import LOOSEST_NON_SPEECH
from judging.trials import Trial

DRAWS = 16
REJECTED = -100.0
# A bound covers sampling alone. Real voices are not the practice flock's, so its bounds are raised further.
PRACTICE_CAUTION = 1.25
# Listening tries each sound in several framings, which lifts a wrong word's best score by about this much.
FRAMING_GAIN = 0.02
Curves = dict[str, np.ndarray]


def cap_of(trial: Trial) -> str:
    return "non_speech" if trial.kind == "non_speech" else "wrong_word"


def false_accept_curves(trials: Iterable[Trial], fusion: Fusion, bars: Mapping[str, float] | None = None) -> Curves:
    """By `Situation.key`, for the situations that the trials can show.

    Each trial is replayed in imagined households that teach a random few of its words. A mimic's
    own word is never among them: an untaught word has no competitor to give it away.
    With `bars`, a word that fails the non-speech test at those thresholds is not accepted.
    """
    rng = np.random.default_rng(0)
    negatives: dict[str, list[np.ndarray]] = defaultdict(list)
    for trial in trials:
        test = CAPPED_TESTS[cap_of(trial)]
        # The draws take turns at each word, so that a named one is tried as evenly as may be.
        order = rng.permutation(np.flatnonzero(trial.others))
        ranks = np.full((DRAWS, len(trial.words)), len(trial.words))
        ranks[:, order] = (np.arange(len(order)) - np.arange(DRAWS)[:, None]) % max(len(order), 1)
        for size in (size for size in VOCABULARIES if size <= len(order)):
            values = trial.values(ranks < size, fusion)
            for named, tried in ((True, ranks == 0), (False, ranks < size)):
                situation = Situation(named, size, trial.single_reference)
                passing = values["non_speech"] >= bars[situation.key("non_speech")] if bars else True
                negatives[situation.key(test)].append(np.where(tried & passing, values[test], REJECTED).max(axis=1))
    return {key: false_accept_curve(np.array(scores)) for key, scores in negatives.items()}


def practice_curves(trials: Iterable[Trial], fusion: Fusion) -> Curves:
    return {key: curve * [[1], [1], [PRACTICE_CAUTION]] for key, curve in false_accept_curves(trials, fusion).items()}


def labelled_curves(trials: Sequence[Trial], fusion: Fusion, practice: Curves) -> Curves:
    """Labelled clips are of the birds that will be served, so the two tests may share the work on wrong words.

    Only those that pass the non-speech test count against the cap. That holds under every policy,
    as no policy's non-speech cap is taken to be above LOOSEST_NON_SPEECH.
    """
    non_speech = _completed(false_accept_curves((t for t in trials if t.kind == "non_speech"), fusion), practice)
    bars = {key: threshold_on_curve(curve, LOOSEST_NON_SPEECH).bounded for key, curve in non_speech.items()}
    wrong_word = _completed(false_accept_curves((t for t in trials if t.kind == "mimic"), fusion, bars), practice)
    raised = {key: curve + np.array([[FRAMING_GAIN], [0], [0]]) for key, curve in wrong_word.items()}
    return {key: (non_speech if key.startswith("non_speech") else raised)[key] for key in practice}


def _completed(measured: Curves, practice: Curves) -> Curves:
    """Where labelled data has no vocabulary so large, its largest one's curve moves as the practice flock's does."""

    def level(key: str) -> float:
        return threshold_on_curve(practice[key], 0.02).plain

    curves = dict(practice)
    for test, situation in product(CAPPED_TESTS.values(), SITUATIONS):
        key = situation.key(test)
        for size in (size for size in VOCABULARIES if size <= situation.vocabulary):
            if (nearest := replace(situation, vocabulary=size).key(test)) in measured:
                curves[key] = measured[nearest] + np.array([[level(key) - level(nearest)], [0], [0]])
    return curves
