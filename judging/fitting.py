"""Fits a judge version for any encoder: on the practice flock alone, or with labelled clips as well."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, replace

import numpy as np

from buddybird.encoders.encoder import Encoder
from buddybird.encoders.heads import has_heads
from buddybird.fitting.examples import Example, Progress, quietly
from buddybird.practice import COHORT
from judging.alignment import Bank
from judging.calibration import labelled_curves, practice_curves
from judging.decision import DEFAULT_FUSION, TRAINED_FUSION
from judging.judge import CURVE, LABELLED, Judge
from judging.material import Encoded, encode_examples, practice_examples
from judging.pairs import labelled_moments, practice_moments
from judging.space import (
    FROZEN_MARKING,
    TRAINED_MARKING,
    Projection,
    Space,
    averaged,
    fit_pair,
    fit_projection,
    fit_whitening,
)
from judging.trials import Trial, run_trials
from judging.tuning import fit_fusion, word_offsets

FILLER_FRAMES = 2000
FOLDS = 3


def fit_judge(
    encoder: Encoder,
    examples: Sequence[Example] = (),
    *,
    data: str = "the practice flock",
    scorer: str = "dtw",
    progress: Progress = quietly,
) -> Judge:
    """`data` names the examples, for the version's title."""
    encoder = encoder.served
    practice = encode_examples(list(practice_examples()), encoder, progress)
    return fit_encoded(encoder, practice, encode_examples(examples, encoder, progress), data=data, scorer=scorer)


def fit_encoded(
    encoder: Encoder, practice: Sequence[Encoded], labelled: Sequence[Encoded], *, data: str, scorer: str
) -> Judge:
    folds = _folds_by_word(_clips(labelled))
    simulated = practice_moments(practice)
    trained = has_heads(encoder.ours or encoder)
    project = fit_pair if encoder.ours else fit_whitening if trained else fit_projection
    marking = TRAINED_MARKING if trained else FROZEN_MARKING
    first = project(simulated)
    learned = [labelled_moments(labelled, fold, first) for fold in folds]
    space = build_space(project(simulated, learned) if learned else first, practice, marking)

    # A labelled clip is calibrated in a space that never saw a mimic of its word.
    held_out: list[Trial] = []
    for index, fold in enumerate(folds):
        without = build_space(project(simulated, learned[:index] + learned[index + 1 :]), practice, marking)
        held_out += run_trials(labelled, fold, without, scorer)
    trials = list(run_trials(practice, _clips(practice), space, scorer))
    non_speech = np.concatenate([trial.evidence.halves.mean(axis=1) for trial in trials if trial.kind == "non_speech"])
    chance, above = np.quantile(non_speech, [0.5, 0.84]).tolist()
    default = replace(TRAINED_FUSION, chance=chance) if trained and scorer == "dtw" else DEFAULT_FUSION[scorer]
    fusion = fit_fusion(held_out, default)
    curves = practice_curves(trials, fusion)
    arrays = space.arrays() | {CURVE + key: curve for key, curve in curves.items()}
    if held_out:
        arrays |= {LABELLED + key: curve for key, curve in labelled_curves(held_out, fusion, curves).items()}

    spec = {
        "encoder": asdict(encoder),
        "scorer": scorer,
        "data": data,
        "fusion": asdict(fusion),
        "word_offsets": word_offsets(held_out, fusion),
        "chance": chance,
        "spread": above - chance,
    }
    return Judge(spec, arrays)


def build_space(projection: Projection, practice: Sequence[Encoded], marking: tuple[float, float]) -> Space:
    rng = np.random.default_rng(0)
    cohort = [item.renditions for item in practice if item.household == COHORT]
    speech = np.concatenate([averaged([projection(frames) for frames in renditions]) for renditions in cohort])
    clips = [item.renditions[0] for item in _clips(practice)]
    birds = np.stack(
        [clips[index][rng.integers(len(clips[index]))] for index in rng.integers(len(clips), size=FILLER_FRAMES)]
    )
    space = Space(projection, speech, projection(birds), Bank.of([speech]), marking)
    return replace(space, cohort=Bank.of([space.reference(renditions) for renditions in cohort]))


def _clips(material: Sequence[Encoded]) -> list[Encoded]:
    return [item for item in material if item.kind != "reference"]


def _folds_by_word(clips: Sequence[Encoded]) -> list[list[Encoded]]:
    words = {word: index for index, word in enumerate(sorted({clip.word for clip in clips if clip.kind == "mimic"}))}
    folds = defaultdict(list)
    for index, clip in enumerate(clips):
        folds[(words[clip.word] if clip.kind == "mimic" else index) % FOLDS].append(clip)
    return list(folds.values())
