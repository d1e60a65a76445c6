"""Makes the encoder, the gate and the judge that ship. docs/model-card.md has the commands."""

import argparse
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from buddybird.audio.decode import decode
from buddybird.encoders.download import SHIPPED_FOLDER
from buddybird.encoders.encoder import Encoder
from buddybird.encoders.presets import SHIPPED
from buddybird.engine.defaults import SHIPPED_GATE
from buddybird.fitting.examples import Example, progress_bar
from buddybird.fitting.fitted import save_fitted
from buddybird.manifests import read_examples
from buddybird.practice.scenes import OTHER_BIRD
from buddybird.training.corpus import build_corpus, training_households
from gating.embedders import DEFAULT_EMBEDDER, Embedder
from gating.fitting import fit_gate
from judging.fitting import fit_judge
from judging.shipped import SHIPPED_JUDGES

STEPS = 3200


def train_encoder(labelled: Sequence[Example], birds: Sequence[Example], speech: Path, work: Path, steps: int) -> None:
    from buddybird.encoders.network import save_network
    from buddybird.training.loop import train
    from buddybird.voices.corpus.asterisk import PACKAGES, recordings

    prompts = [samples for package in PACKAGES for _, samples in recordings(package)]
    calls = [bird.load() for bird in birds]
    corpus = build_corpus(parallel=speech, prompts=prompts, labelled=labelled, birds=calls, cache=work)
    with progress_bar("Training") as progress:
        model = train(corpus, steps, work / "checkpoint.pt", lambda step, _: progress(step, steps))
    save_network(model.network, SHIPPED_FOLDER)
    model.heads.folded().save(SHIPPED_FOLDER)


def calibrate(labelled: Sequence[Example], birds: Sequence[Example], data: str) -> None:
    """The gate's thresholds come from the households whose people the encoder never heard."""
    heard = set(training_households(sorted({example.household for example in labelled})))
    unheard, others = ([each for each in labelled if (each.household in heard) == was] for was in (False, True))
    with progress_bar("Fitting the gate") as progress:
        gate = fit_gate(
            Embedder.named(DEFAULT_EMBEDDER), unheard, data=data, extra=[*others, *birds], progress=progress
        )
    save_fitted(SHIPPED_GATE, gate.spec, gate.arrays)
    for preset, path in SHIPPED_JUDGES.items():
        # Our own encoder has met the practice flock's voices, so its thresholds need the labelled clips too.
        fitted_on: dict[str, Any] = {"examples": labelled, "data": data} if preset == SHIPPED else {}
        with progress_bar(f"Fitting the judge on {preset}") as progress:
            judge = fit_judge(Encoder.named(preset), progress=progress, **fitted_on)
        save_fitted(path, judge.spec, judge.arrays)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m buddybird.training", description=__doc__)
    parser.add_argument("manifest", type=Path, help="labelled clips")
    parser.add_argument("--birds", type=Path, required=True, help="other birds' calls, named RECORDING-N.EXT")
    parser.add_argument("--speech", type=Path, help="parallel speech; without it, only gate and judge are fitted")
    parser.add_argument("--work", type=Path, default=Path("training-work"), help="for the corpus and the checkpoint")
    parser.add_argument("--steps", type=int, default=STEPS)
    options = parser.parse_args()
    labelled = read_examples(options.manifest)
    birds = [
        Example(partial(decode, file), "non_speech", file.stem.rsplit("-", 1)[0], species=OTHER_BIRD)
        for file in sorted(options.birds.iterdir())
    ]
    if options.speech:
        train_encoder(labelled, birds, options.speech, options.work, options.steps)
    calibrate(labelled, birds, f"{options.manifest.resolve().parent.name}/{options.manifest.name}")


if __name__ == "__main__":
    main()
