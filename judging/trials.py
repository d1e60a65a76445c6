"""Labelled clips weighed against their own household's words, for calibration."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from buddybird.common.spelling import contains
from buddybird.fitting.parallel import in_parallel
from buddybird.practice import COHORT
from judging.confusions import confusions
from judging.decision import SEVERAL_REFERENCES, VOCABULARIES, Fusion, capped_values
from judging.evidence import Evidence
from judging.material import Encoded
from judging.space import Space
from judging.word_models import weigh, word_model


@dataclass(frozen=True)
class Trial:
    """`said` marks the word that the clip holds, and `others` those unrelated to it."""

    kind: str
    words: list[str]
    said: np.ndarray
    others: np.ndarray
    evidence: Evidence
    scales: np.ndarray
    confusions: np.ndarray
    single_reference: bool

    def values(self, taught: np.ndarray, fusion: Fusion) -> dict[str, np.ndarray]:
        """In households that teach only some of the words: `taught` is [..., words]."""
        competes = taught[..., None, :] & ~np.eye(len(self.words), dtype=bool)
        return capped_values(self.evidence, self.scales, self.confusions, competes, fusion)


def taught_references(material: Sequence[Encoded], space: Space) -> dict[str, dict[str, list[np.ndarray]]]:
    """By household and word."""
    taught: dict[str, dict[str, list[np.ndarray]]] = defaultdict(lambda: defaultdict(list))
    for item in material:
        if item.kind == "reference" and item.household != COHORT:
            taught[item.household][item.word].append(space.reference(item.renditions))
    return taught


def run_trials(material: Sequence[Encoded], clips: Iterable[Encoded], space: Space, scorer: str) -> Iterator[Trial]:
    """Each clip twice: against several of each word's references, and against one."""
    vocabularies = {}
    for household, references in taught_references(material, space).items():
        words = list(references)[: 2 * VOCABULARIES[-1]]
        several = [word_model(references[word][:SEVERAL_REFERENCES], space, scorer) for word in words]
        singles = [
            [word_model([one], space, scorer) for one in references[word][:SEVERAL_REFERENCES]] for word in words
        ]
        confused = [
            confusions([references[word][:count] for word in words], space) for count in (SEVERAL_REFERENCES, 1)
        ]
        vocabularies[household] = (words, several, singles, confused)

    def tried(numbered: tuple[int, Encoded]) -> list[Trial]:
        number, clip = numbered
        words, several, singles, confused = vocabularies[clip.household]
        spoken = clip.word if clip.kind == "mimic" else ""
        said = np.array([word == spoken for word in words])
        others = ~said & [not (spoken and (contains(word, spoken) or contains(spoken, word))) for word in words]
        frames, trials = space.clip(clip.renditions[0]), []
        single = [choices[number % len(choices)] for choices in singles]
        for models, between in zip((several, single), confused, strict=True):
            evidence, scales = weigh(frames, models, space, scorer), np.array([model.scale for model in models])
            trials.append(Trial(clip.kind, words, said, others, evidence, scales, between, models is single))
        return trials

    taught = list(enumerate(clip for clip in clips if clip.household in vocabularies))
    return chain.from_iterable(in_parallel(tried, taught))
