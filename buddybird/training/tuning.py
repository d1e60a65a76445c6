"""Trains our own encoder further on a deployment's labels, and fits a gate and a judge on the result."""

import tempfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from torch import nn

from buddybird.audio.decode import SAMPLE_RATE, Samples
from buddybird.audio.level import spoken_part
from buddybird.common.spelling import word_key
from buddybird.encoders.download import model_folder
from buddybird.encoders.encoder import HOP, Encoder
from buddybird.encoders.features import ClipFeatures
from buddybird.encoders.heads import has_heads, load_heads
from buddybird.encoders.network import load_network
from buddybird.encoders.presets import SHIPPED
from buddybird.encoders.spec import FRAME_SECONDS
from buddybird.encoders.tuned import packed_weights, unpack_weights
from buddybird.encoders.voice_classes import VoiceClass
from buddybird.fitting.examples import Example, Progress, quietly
from buddybird.manifests import read_examples
from buddybird.practice import MANIFEST
from buddybird.training.corpus import Corpus, split_households
from buddybird.training.loop import save_model, train
from buddybird.training.objective import TrainedHeads
from buddybird.training.recordings import Parallel
from gating.embedders import DEFAULT_EMBEDDER, Embedder
from gating.fitting import check_fittable, fit_gate
from gating.gate import Gate
from judging.fitting import fit_judge
from judging.judge import Judge
from judging.words import EncodedReference

# Of the rates that trained it. Faster, and it forgets the voices that the labels lack.
RATE = 0.2
# Of labelled mimics, the labelled people and the practice flock's. Simulated birds repeat the last two.
SHARES = (0.3, 0.35, 0.35)
REFERENCES_A_MIMIC = 3
BIRDS = [VoiceClass.SMALL_BIRD, VoiceClass.LARGE_BIRD]


def tune(
    gate: Gate,
    judge: Judge,
    examples: Sequence[Example],
    *,
    data: str,
    checkpoint: Path,
    steps: int,
    progress: Progress = quietly,
) -> tuple[Gate, Judge]:
    """Half of the households teach the encoder, and the others set the thresholds. Raises ValueError for people.

    It starts from the gate's weights, runs on a GPU if there is one, and resumes from `checkpoint`.
    """
    heard, unheard = split_households(examples)
    try:
        check_fittable(unheard)
    except ValueError as error:
        raise ValueError(
            f"Tuning keeps half of the households for its thresholds, and they are too few. {error}"
        ) from None
    start = (
        gate.embedder.encoder if gate.embedder.encoder and has_heads(gate.embedder.encoder) else Encoder.named(SHIPPED)
    )
    if not (mimics := list(_mimic_pairs(heard, judge, start))):
        raise ValueError("Tuning needs mimics with a recording of their word, and the training households have none.")
    network, heads = load_network(model_folder(SHIPPED, start.revision)), TrainedHeads.of(load_heads(start))
    model = nn.ModuleDict({"network": network, "heads": heads})
    train(model, _corpus(mimics, heard), steps, checkpoint, lambda step, _: progress(step, steps), rate=RATE)
    with tempfile.TemporaryDirectory() as scratch:
        save_model(model, Path(scratch))
        weights = packed_weights(Path(scratch))
    revision = unpack_weights(weights) or start.revision
    # A judge keeps its frozen encoder, if it has one, and has ours beside it.
    encoder = replace(start, revision=revision) if judge.encoder.is_local else replace(judge.encoder, partner=revision)
    embedder = replace(Embedder.named(DEFAULT_EMBEDDER), revision=revision)
    new_gate = fit_gate(embedder, unheard, data=data, extra=heard, progress=progress)
    new_judge = fit_judge(encoder, unheard, data=data, scorer=judge.spec["scorer"], progress=progress)
    return Gate(new_gate.spec, new_gate.arrays | weights), Judge(new_judge.spec, new_judge.arrays | weights)


def _corpus(mimics: list[Parallel], labelled: Sequence[Example]) -> Corpus:
    practice = read_examples(MANIFEST)

    def sounds(examples: Sequence[Example], *kinds: str) -> list[Samples]:
        return [example.load() for example in examples if example.kind in kinds]

    people = (
        [Parallel.alone(speech[spoken_part(speech)]) for speech in sounds(examples, "reference", "human")]
        for examples in (labelled, practice)
    )
    # Babble is talk, so only real birds' other sounds count as calls.
    calls = sounds([example for example in labelled if example.species != "simulated"], "non_speech")
    return Corpus(list(zip(SHARES, [mimics, *people], strict=True)), calls, sounds([*labelled, *practice], "noise"))


def _mimic_pairs(examples: Sequence[Example], judge: Judge, encoder: Encoder) -> Iterator[Parallel]:
    """Each mimic beside a few of its household's recordings of the word, as the judge aligns them."""
    references: dict[tuple[str, str], list[tuple[Samples, EncodedReference]]] = defaultdict(list)
    for example in (example for example in examples if example.kind == "reference"):
        if len(known := references[example.household, word_key(example.word)]) < REFERENCES_A_MIMIC:
            samples = example.load()
            known.append((ClipFeatures(samples[spoken_part(samples)]).samples, judge.encode_reference(samples)))
    for example in (example for example in examples if example.kind == "mimic" and example.accurate):
        mimic = ClipFeatures(example.load())
        size = BIRDS[load_heads(encoder).voice_logits(mimic.layers(encoder))[:, BIRDS].max(axis=0).argmax()]
        for said, encoded in references[example.household, word_key(example.word)]:
            if len(path := judge.alignment(mimic.original, encoded)):
                seconds = np.interp(np.arange(len(said) // HOP + 1) * FRAME_SECONDS, path[:, 1], path[:, 0])
                yield Parallel(said, mimic.original, seconds * SAMPLE_RATE, bird=size)
