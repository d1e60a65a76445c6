"""The study's three ways to cross-validate the gate."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from buddybird.common.spelling import word_key
from buddybird.fitting.examples import PARROT_KINDS, Progress, quietly
from buddybird.manifests import Entry
from evaluation.study.metrics import numbered
from gating.probe import fit_probe
from gating.training import group_of

PROTOCOLS = ("species", "individual", "stratified")
STRATIFIED_FOLDS = 5
# Beyond this, several species or individuals are held out at a time.
MAX_FOLDS = 25


@dataclass(frozen=True)
class OutOfFold:
    """For each clip: its probability from a probe that never saw it, and the fold that held it out."""

    scores: np.ndarray
    folds: np.ndarray


def folds_of(clips: Sequence[Entry], protocol: str) -> np.ndarray:
    """Each clip's fold. People are dealt out by household, and noises by recording."""
    kinds = np.array([clip.kind for clip in clips])
    if protocol == "stratified":
        order = np.lexsort((np.random.default_rng(0).random(len(clips)), kinds))
        return np.argsort(order) % STRATIFIED_FOLDS
    names = {
        "species": [word_key(clip.species) for clip in clips],
        "individual": [clip.individual or clip.household for clip in clips],
        "human": [clip.household for clip in clips],
        "noise": [group_of(clip) for clip in clips],
    }
    parrots, folds = np.isin(kinds, PARROT_KINDS), np.zeros(len(clips), dtype=int)
    folds[parrots] = numbered(np.array(names[protocol])[parrots].tolist()) % MAX_FOLDS
    for kind in ("human", "noise"):
        folds[kinds == kind] = numbered(np.array(names[kind])[kinds == kind].tolist()) % (folds[parrots].max() + 1)
    return folds


def splits(clips: Sequence[Entry], protocol: str, folds: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Masks of the clips to train on, and of those held out.

    A held-out bird's field recordings go with it, even where another bird's label is on a part of one.
    """
    recordings = np.array([group_of(clip) if group_of(clip) != clip.household else "" for clip in clips])
    for fold in np.unique(folds):
        held = folds == fold
        shared = np.isin(recordings, recordings[held]) & (recordings != "") & (protocol != "stratified")
        yield ~held & ~shared, held


def cross_validate(
    clips: Sequence[Entry], embeddings: np.ndarray, protocol: str, c: float, progress: Progress = quietly
) -> OutOfFold | None:
    """None where some fold would leave no parrot, or nothing else, to train on."""
    labels = np.array(["parrot" if clip.kind in PARROT_KINDS else "other" for clip in clips])
    folds, scores = folds_of(clips, protocol), np.empty(len(clips))
    for done, (train, held) in enumerate(splits(clips, protocol, folds), 1):
        if len(set(labels[train])) < 2:
            return None
        scores[held] = fit_probe(embeddings[train], labels[train], c).probability(embeddings[held])
        progress(done, folds.max() + 1)
    return OutOfFold(scores, folds)
