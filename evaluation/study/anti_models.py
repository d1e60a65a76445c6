"""Error and reliability against the rejection rate, for the three anti-models, with an HMM for each word."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from buddybird.common.spelling import contains
from evaluation.study.items import Measures
from evaluation.study.report import Block, Cell, chart, figure, line, note, table
from evaluation.study.report import phrase as _
from evaluation.study.served import ServedScorer
from judging.rejection import ANTI_MODELS, Curve, rejection_curve
from judging.word_models import hmm_likelihoods

MOST_WORDS = 20
REFERENCES_A_WORD = 20
MIMICS_A_WORD = 200
REJECTION_RATES = (0.1, 0.25, 0.5, 0.75)
TITLE = _("Rejection with anti-models")
NAMES = {"others": _("The other words"), "second_best": _("The second-best word"), "anti_hmm": _("An anti-HMM")}


def anti_model_blocks(measures: Measures, scorer: ServedScorer) -> Iterator[Block]:
    """Each mimic is given to the best of the main words, or rejected. A word inside another is left out."""
    trials, space = measures.trials, scorer.engine.judge.space
    taught = {word.text: word.references for word in scorer.enroller.words(np.ones(len(trials.references), bool))}
    heard = [word for word in measures.main_words if trials.words[word] in taught]
    common = sorted(heard, key=lambda word: -measures.positives[word])[:MOST_WORDS]
    words = [word for word in common if not any(contains(trials.words[other], trials.words[word]) for other in common)]
    if len(words) < 2:
        yield note(_("Too few cases: it takes mimics of two unrelated words."), title=TITLE)
        return
    references = [
        [each.frames for each in _spread(list(taught[trials.words[word]].values()), REFERENCES_A_WORD)]
        for word in words
    ]
    mimics = [
        [
            scorer.encoded(trials.clips[index]).frames
            for index in _spread(np.flatnonzero(positive).tolist(), MIMICS_A_WORD)
        ]
        for positive in trials.relations["positive"][:, words].T
    ]
    training, test = (
        hmm_likelihoods(
            [frames for clips in by_word for frames in clips],
            [label for label, clips in enumerate(by_word) for _clip in clips],
            references,
            space,
        )
        for by_word in ([list(map(space.as_clip, taught)) for taught in references], mimics)
    )
    curves = [(NAMES[name], rejection_curve(training, test, name)) for name in ANTI_MODELS]
    about = _(
        "%(mimics)s mimics, each given to one of %(words)s words' HMMs or rejected, as α rises. Before any rejection,"
        " %(right)s are right. Cells hold the reliability, right / (right + wrong), at a rejection rate.",
        mimics=len(test.labels),
        words=len(words),
        right=figure(float(np.mean(test.models.argmax(axis=1) == test.labels)), ".1%"),
    )
    rows = [[name, *(_reliability_at(curve, rate) for rate in REJECTION_RATES)] for name, curve in curves]
    yield table("anti_models", TITLE, [_("Anti-model"), *(f"{rate:.0%}" for rate in REJECTION_RATES)], rows, about)
    for measure, label in (("error", _("Error")), ("reliability", _("Reliability"))):
        lines = [
            line(name, curve.rejection[curve.rejection < 1], getattr(curve, measure)[curve.rejection < 1])
            for name, curve in curves
        ]
        title = _("%(measure)s against the rejection rate", measure=label)
        yield chart("lines", title, x=_("Rejection rate"), y=label, lines=lines)


def _spread(chosen: list[Any], most: int) -> list[Any]:
    """Evenly along the list, which runs household by household."""
    return [chosen[round(place)] for place in np.linspace(0, len(chosen) - 1, min(most, len(chosen)))]


def _reliability_at(curve: Curve, rate: float) -> Cell:
    if not curve.rejection[0] <= rate <= curve.rejection[-1]:
        return _("out of α's reach")
    return figure(float(np.interp(rate, curve.rejection, curve.reliability)), ".1%")
