"""What a new installation praises, each household with its own references, in the situations that strain the caps.

python benchmarks/praise.py ../shared/flock/test.csv [--encoder PRESET[:LAYER]] [--fit MANIFEST]
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

import numpy as np
from scipy.stats import binomtest

from buddybird.audio.decode import Samples
from buddybird.audio.level import trim, with_peak
from buddybird.encoders.encoder import Encoder
from buddybird.encoders.features import ClipFeatures
from buddybird.engine.defaults import default_engine, new_judge, shipped_gate
from buddybird.engine.engine import Engine
from buddybird.fitting.examples import Example
from buddybird.manifests import read_examples
from buddybird.practice import MANIFEST
from buddybird.practice.rooms import as_uploaded, hiss, mixed, through_loudspeaker
from buddybird.practice.scenes import Scene, with_squawk
from gating.loudness import is_too_quiet
from judging.fitting import fit_judge
from judging.words import TaughtWord

SQUAWKS_A_MIMIC = 25
Tally = dict[tuple[str, str], list[float]]


def taught(engine: Engine, examples: list[Example]) -> list[TaughtWord]:
    references = defaultdict(dict)
    for index, example in enumerate(examples):
        if example.kind == "reference":
            references[example.word][str(index)] = engine.judge.encode_reference(example.load())
    return [TaughtWord(*item) for item in references.items()]


def praised(
    engine: Engine, features: ClipFeatures, situations: dict[str, list[list[TaughtWord]]]
) -> Iterator[tuple[str, set[str]]]:
    """For each situation and each of its vocabularies, the words accepted."""
    passes = not is_too_quiet(heard.original) and engine.gate.score(heard) >= engine.gate_thresholds.values["parrot"]
    clip = engine.judge.encode_clip(heard) if passes else None
    for name, vocabularies in situations.items():
        for words in vocabularies:
            matches = (
                engine.judge.match(clip, words, engine.judge_thresholds, named=name == "word named") if clip else []
            )
            yield name, {match.word for match in engine.confirm(heard, matches) if match.accepted}


def in_its_room(reference: Samples, clip: Samples, rng: np.random.Generator) -> Samples:
    """The reference with an echo, over the background that the clip's last tenth of a second holds."""
    spectrum = np.abs(np.fft.rfft(clip[-1600:] * np.hanning(1600), 32000))
    return as_uploaded(reference, rng, np.fft.irfft(spectrum * np.exp(2j * np.pi * rng.random(len(spectrum)))))


def tally_household(engine: Engine, examples: list[Example], padding: list[TaughtWord], tally: Tally) -> None:
    rng, words = np.random.default_rng(0), taught(engine, examples)
    for example in (example for example in examples if example.kind != "reference"):
        samples = example.load()
        situations = {
            "word named": [words],
            "none named, 1 word": [[word] for word in words],
            f"none named, {len(words)} words": [words],
            "none named, 20 words": [(words + padding)[:20]],
            "none named, spoken word untaught": [[word for word in words if word.text != example.word]],
        }
        if example.kind in ("mimic", "non_speech"):
            source = rng.choice([e for e in examples if e.kind == "reference"])
            alone = engine.judge.encode_reference(in_its_room(source.load(), samples, rng))
            situations["one reference, in the clip's room"] = [[TaughtWord(source.word, {"": alone})]]
        outcomes = praised(engine, engine.hear(samples), situations)
        for (name, accepted), vocabulary in zip(
            outcomes, (v for each in situations.values() for v in each), strict=True
        ):
            texts = {word.text for word in vocabulary}
            if example.word in texts:
                tally[name, "recognised" if example.kind == "mimic" else "owner"].append(example.word in accepted)
            wrong = texts - {example.word} if example.kind == "mimic" else texts
            hits = [text in accepted for text in wrong]
            kind = "wrong word" if example.kind == "mimic" else example.kind
            tally[name, kind] += hits if name == "word named" else [any(hits)] * bool(hits)


def tally_replays(engine: Engine, examples: list[Example], calls: list[Example], tally: Tally) -> None:
    rng, words = np.random.default_rng(1), taught(engine, examples)
    for reference in (example for example in examples if example.kind == "reference"):
        played = as_uploaded(through_loudspeaker(reference.load(), rng), rng)
        squawked = with_squawk(Scene(with_peak(played), None, "human", trim(played, 18)), rng.choice(calls).load(), rng)
        for kind, samples in (("alone", played), ("with a squawk", squawked.samples)):
            tally["reference on a loudspeaker", kind].append(
                engine.assess(samples, words, reference.word).outcome == "mimic"
            )


def tally_long_clips(engine: Engine, examples: list[Example], tally: Tally) -> None:
    rng, words = np.random.default_rng(2), taught(engine, examples)
    for example in [example for example in examples if example.kind != "reference"][::3]:
        samples, before = example.load(), int(rng.uniform(0, 7) * 16000)
        long = np.pad(samples, (before, 7 * 16000 - before))
        verdict = engine.assess(mixed(long, hiss(len(long), rng), 15), words, example.word or words[0].text)
        tally["word named, 7 s of hum added", "recognised" if example.kind == "mimic" else example.kind].append(
            verdict.outcome == "mimic"
        )


def report(tally: Tally) -> None:
    for situation in dict.fromkeys(name for name, _ in tally):
        rates = {kind: np.mean(hits) for (name, kind), hits in tally.items() if name == situation and hits}
        print(situation)
        for kind, rate in sorted(rates.items()):
            hits, count = int(np.sum(tally[situation, kind])), len(tally[situation, kind])
            low, high = binomtest(hits, count).proportion_ci()
            print(f"  {kind:<14}{rate:7.1%}  ({hits} of {count}; {low:.1%} to {high:.1%})")
        if rates.get("recognised") and {"wrong word", "non_speech"} <= rates.keys():
            right = rates["recognised"] / (
                rates["recognised"] + rates["wrong word"] + SQUAWKS_A_MIMIC * rates["non_speech"]
            )
            print(f"  praise that is right at {SQUAWKS_A_MIMIC} to 1: {right:.0%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("manifest", type=Path)
    parser.add_argument("--encoder", default="whisper-base")
    parser.add_argument("--fit", type=Path, help="fit the judge on this manifest first")
    parser.add_argument("--people", action="store_true", help="also replay references, and lengthen clips")
    options = parser.parse_args()
    judge = (
        fit_judge(Encoder.named(options.encoder), read_examples(options.fit))
        if options.fit
        else new_judge(options.encoder)
    )
    engine, examples = default_engine(shipped_gate(), judge), read_examples(options.manifest)
    others = read_examples(MANIFEST)
    padding = taught(engine, [example for example in others if example.household == others[-1].household])
    calls = [example for example in examples if example.kind == "non_speech" and example.species != "simulated"]
    tally: Tally = defaultdict(list)
    for _, group in groupby(sorted(examples, key=lambda example: example.household), lambda example: example.household):
        household = list(group)
        tally_household(engine, household, padding, tally)
        if options.people:
            tally_replays(engine, household, calls, tally)
            tally_long_clips(engine, household, tally)
    report(tally)


if __name__ == "__main__":
    main()
