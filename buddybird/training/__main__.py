"""Makes the encoder, the gate and the judge that ship. docs/model-card.md has the commands."""

import argparse
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from buddybird.audio.decode import decode
from buddybird.encoders.download import SHIPPED_FOLDER
from buddybird.encoders.encoder import Encoder
from buddybird.engine.defaults import SHIPPED_GATE
from buddybird.fitting.examples import Example, progress_bar
from buddybird.fitting.fitted import save_fitted
from buddybird.fitting.parallel import using_cores
from buddybird.manifests import read_examples
from buddybird.practice.scenes import OTHER_BIRD
from buddybird.training.corpus import build_corpus, split_households
from buddybird.training.game_words import game_words
from gating.embedders import DEFAULT_EMBEDDER, Embedder
from gating.fitting import fit_gate
from judging.fitting import fit_judge
from judging.shipped import SHIPPED_JUDGES

STEPS = 3000


def train_encoder(
    labelled: Sequence[Example], birds: Sequence[Example], speech: Path, work: Path, steps: int, *, bfloat16: bool
) -> None:
    from buddybird.training.loop import save_model, train, untrained
    from buddybird.voices.corpus.asterisk import PACKAGES, recordings

    prompts = [samples for package in PACKAGES for _, samples in recordings(package)]
    calls = [bird.load() for bird in birds]
    corpus = build_corpus(
        parallel=speech, prompts=prompts, words=game_words(), labelled=labelled, birds=calls, cache=work
    )
    model = untrained(corpus)
    with progress_bar("Training") as progress:
        train(model, corpus, steps, work / "checkpoint.pt", lambda step, _: progress(step, steps), bfloat16=bfloat16)
    save_model(model, SHIPPED_FOLDER)


def calibrate(labelled: Sequence[Example], birds: Sequence[Example], data: str) -> None:
    """The gate's thresholds come from the households whose people the encoder never heard."""
    others, unheard = split_households(labelled)
    with progress_bar("Fitting the gate") as progress:
        gate = fit_gate(
            Embedder.named(DEFAULT_EMBEDDER), unheard, data=data, extra=[*others, *birds], progress=progress
        )
    save_fitted(SHIPPED_GATE, gate.spec, gate.arrays)
    for name, path in SHIPPED_JUDGES.items():
        # Our own encoder has met the practice flock's voices, so its thresholds need the labelled clips too.
        with progress_bar(f"Fitting the judge on {name}") as progress:
            judge = fit_judge(Encoder.named(name), labelled, data=data, progress=progress)
        save_fitted(path, judge.spec, judge.arrays)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m buddybird.training", description=__doc__)
    parser.add_argument("manifest", type=Path, help="labelled clips")
    parser.add_argument("--birds", type=Path, required=True, help="other birds' calls, named RECORDING-N.EXT")
    parser.add_argument("--speech", type=Path, help="parallel speech; without it, only gate and judge are fitted")
    parser.add_argument("--work", type=Path, default=Path("training-work"), help="for the corpus and the checkpoint")
    parser.add_argument("--steps", type=int, default=STEPS)
    parser.add_argument("--bfloat16", action="store_true", help="twice as fast with AVX-512 BF16, and slow without")
    options = parser.parse_args()
    labelled = read_examples(options.manifest)
    birds = [
        Example(partial(decode, file), "non_speech", file.stem.rsplit("-", 1)[0], species=OTHER_BIRD)
        for file in sorted(options.birds.iterdir())
    ]
    with using_cores():
        if options.speech:
            train_encoder(labelled, birds, options.speech, options.work, options.steps, bfloat16=options.bfloat16)
        calibrate(labelled, birds, f"{options.manifest.resolve().parent.name}/{options.manifest.name}")


if __name__ == "__main__":
    main()
