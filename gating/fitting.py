"""Fits a gate version, with the held-out scores from which any policy takes its thresholds."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from buddybird.fitting.caps import threshold_for_cap
from buddybird.fitting.examples import PARROT_KINDS, Example, Progress, quietly
from buddybird.fitting.fitted import Arrays
from buddybird.manifests import read_examples
from buddybird.practice import MANIFEST
from buddybird.practice.scenes import PARROT_SOUNDS
from gating.embedders import Embedder
from gating.frame_voices import HEAD_VALUES, head_probe
from gating.gate import Gate
from gating.modulations import MODULATION_VALUES
from gating.policies import DEFAULT_GATE_POLICY, GATE_POLICIES
from gating.probe import Probe, choose_c, fit_probe, grouped_folds
from gating.training import Rows, Training, augmented_training, group_of
from gating.voiceprints import voiceprint_arrays

FOLDS = 5
# A cap rests on a few hard clips, whose scores depend on which of their like fall in the same fold.
DEALS = 3
# The study's grid, which holds its 0.2154.
PUBLISHED_CHOICES = tuple(np.logspace(-4, 2, 10))
AUGMENTED_C = 0.01
MODULATION_C = 0.03
HEAD_C = 1.0
EXTRA_WEIGHT = 0.5
SIMULATED_WEIGHT = 0.25
NOISE_CAP = 0.05
NOISE_BONUSES = [tenths / 10 for tenths in range(160)]
PRACTICE_STRIDE = 3


@dataclass(frozen=True)
class HeldOut:
    """`deals` holds, for each way of dealing the rows into folds, each fold's probe and the rows that it never saw."""

    rows: Rows
    kinds: np.ndarray
    deals: list[list[tuple[Probe, np.ndarray]]]

    def by_kind(self, noise_bonus: float = 0.0) -> Arrays:
        """[rows, deals] of scores: the examples as they were labelled, and people in the simulated scenes."""
        scores = np.empty((len(self.kinds), len(self.deals)))
        for deal, folds in enumerate(self.deals):
            for probe, held in folds:
                scores[held, deal] = probe.favouring({"noise": noise_bonus}).probability(self.rows.embeddings)[held]
        labelled = self.rows.original
        kinds = sorted(set(self.kinds) - {"reference"})
        arrays = {f"held_out/{kind}": scores[labelled & (self.kinds == kind)] for kind in kinds}
        if not labelled.all():
            arrays["held_out_scenes/human"] = scores[~labelled & (self.rows.labels == "human")]
        return arrays


def fit_gate(
    embedder: Embedder,
    examples: Sequence[Example],
    *,
    data: str,
    extra: Sequence[Example] = (),
    progress: Progress = quietly,
) -> Gate:
    """`extra` examples help the fit but set no threshold. Part of the practice flock is always among them,
    so that a synthetic voice counts as a person's."""
    check_fittable(examples)
    embedder = replace(embedder, extended=True)
    everything = [*examples, *extra, *read_examples(MANIFEST)[::PRACTICE_STRIDE]]
    training = augmented_training(embedder, everything, progress)
    return gate_from(embedder, everything, training, data=data, measured=len(examples))


def check_fittable(examples: Sequence[Example]) -> None:
    for kinds, name in ((PARROT_KINDS, "parrot sounds"), (("human",), "people")):
        if len({group_of(example) for example in examples if example.kind in kinds}) < 2:
            raise ValueError(f"A gate needs {name} from at least two households or recordings.")


def sound_probe(rows: Rows, c: float, embedder: Embedder) -> Probe:
    fit = partial(fit_probe, labels=rows.labels, counts=np.where(rows.original, 1, SIMULATED_WEIGHT))
    if not embedder.extended:
        return fit(rows.embeddings, c=c).favouring(PARROT_SOUNDS)
    # Fitted apart: the encoder's layers alone can fit the training rows, and would leave the rest nothing to learn.
    values, extra_c = (HEAD_VALUES, HEAD_C) if embedder.reads_heads else (MODULATION_VALUES, MODULATION_C)
    layers, extra = np.split(rows.embeddings, [-values], axis=1)
    return fit(layers, c=c).beside(fit(extra, c=extra_c), EXTRA_WEIGHT).favouring(PARROT_SOUNDS)


def inner_c(training: Training, examples: Sequence[Example]) -> float:
    rows, groups = training.sounds, np.array([group_of(example) for example in examples])
    return choose_c(rows.embeddings, rows.labels, groups[rows.example], PUBLISHED_CHOICES)


def gate_from(
    embedder: Embedder,
    examples: Sequence[Example],
    training: Training,
    *,
    data: str,
    measured: int | None = None,
    c: float = AUGMENTED_C,
) -> Gate:
    """Only the first `measured` examples, by default all, give held-out scores."""
    check_fittable(examples[:measured])
    kinds = np.array([example.kind for example in examples])
    groups = np.array([group_of(example) for example in examples])
    counted = np.arange(len(examples)) < (measured or len(examples))
    fit_sounds = partial(sound_probe, c=c, embedder=embedder)

    def fit_voices(rows: Rows) -> Probe:
        """The encoder's head has met far more kinds of bird than any labelled set holds, so it is taken as it is."""
        return head_probe().last_of(rows.embeddings.shape[1]) if embedder.reads_heads else fit_sounds(rows)

    def cross_fitted(fit: Callable[[Rows], Probe], rows: Rows, deals: int) -> HeldOut:
        wanted = rows.where(counted[rows.example])
        folds = [
            [
                (fit(rows.where(~held[rows.example])), held[wanted.example])
                for held in grouped_folds(kinds, groups, FOLDS, deal)
            ]
            for deal in range(deals)
        ]
        return HeldOut(wanted, kinds[wanted.example], folds)

    spec = {"embedder": asdict(embedder), "data": data, "c": c}
    sounds = cross_fitted(fit_sounds, training.sounds, DEALS)
    bonus = _noise_bonus(sounds, spec) if "noise" in training.sounds.labels else 0.0
    arrays = fit_sounds(training.sounds).favouring({"noise": bonus}).arrays("sound") | sounds.by_kind(bonus)
    if training.voices:
        voices = cross_fitted(fit_voices, training.voices, 1).by_kind()
        probe, people = fit_voices(training.voices), training.voices.where(training.voices.labels == "human")
        arrays |= probe.arrays("voice") | voiceprint_arrays(people.embeddings, probe.probability(people.embeddings))
        arrays["held_out_voice/human"] = voices["held_out_scenes/human"]
    return Gate(spec, arrays)


def _noise_bonus(held_out: HeldOut, spec: dict[str, Any]) -> float:
    """The least weight on noise at which the default policy, which caps only people, holds noise down too."""

    def holds(bonus: float) -> bool:
        arrays = held_out.by_kind(bonus)
        people = Gate(spec, arrays).thresholds(GATE_POLICIES[DEFAULT_GATE_POLICY]).values["parrot"]
        return (
            "held_out/noise" not in arrays or threshold_for_cap(arrays["held_out/noise"], NOISE_CAP).bounded <= people
        )

    return NOISE_BONUSES[bisect_left(NOISE_BONUSES, True, hi=len(NOISE_BONUSES) - 1, key=holds)]
