"""Labelled recordings, encoded for fitting a judge."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from buddybird.audio.decode import Samples, decode
from buddybird.common.spelling import word_key
from buddybird.encoders.encoder import Encoder
from buddybird.encoders.features import ClipFeatures
from buddybird.fitting.examples import PARROT_KINDS, Example, Progress
from buddybird.fitting.parallel import in_parallel
from buddybird.manifests import read_examples
from buddybird.practice import COHORT, MANIFEST, SYLLABLE_FOLDER
from judging.frames import features, reference_features


@dataclass(frozen=True)
class Encoded:
    """`renditions` holds a clip's features, or a reference's at each speed; in float16, to halve the memory."""

    kind: str
    household: str
    word: str
    renditions: list[np.ndarray]


def encode_examples(examples: Sequence[Example], encoder: Encoder, progress: Progress) -> list[Encoded]:
    usable = [example for example in examples if example.kind in ("reference", *PARROT_KINDS) and example.accurate]
    return list(in_parallel(partial(_encoded, encoder), usable, progress))


def _encoded(encoder: Encoder, example: Example) -> Encoded:
    samples = example.load()
    is_reference = example.kind == "reference"
    heard = reference_features(samples, encoder) if is_reference else [features(ClipFeatures(samples), encoder)]
    renditions = [frames.astype(np.float16) for frames in heard]
    return Encoded(example.kind, example.household, word_key(example.word), renditions)


def practice_examples() -> Iterator[Example]:
    """The practice flock's references, and clips simulated from them: more than would fit in the package."""
    from buddybird.practice.renditions import simulated_mimic, simulated_non_speech

    references = [example for example in read_examples(MANIFEST) if example.kind == "reference"]
    spoken = [example.load() for example in references]

    def seeded(simulate: Callable[..., Samples], source: object, *seed: int) -> Callable[[], Samples]:
        return lambda: simulate(source, np.random.default_rng(seed))

    for index, (example, speech) in enumerate(zip(references, spoken, strict=True)):
        yield replace(example, load=partial(np.copy, speech))
        if example.household != COHORT:
            voice = [
                said for other, said in zip(references, spoken, strict=True) if other.household == example.household
            ]
            yield replace(example, kind="mimic", load=seeded(simulated_mimic, speech, index, 0))
            yield replace(example, kind="non_speech", word="", load=seeded(simulated_non_speech, voice, index, 1))
    for path in sorted(SYLLABLE_FOLDER.glob("*.ogg")):
        yield Example(partial(decode, path), "reference", COHORT, path.stem)
