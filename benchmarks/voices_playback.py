"""Is a prompt, played to the bird through a simulated loudspeaker, praised as a mimic?

    python benchmarks/voices_playback.py ../shared/flock/english.csv ../shared/flock/test.csv

The first manifest gives the words and their recordings; the second gives squawks and noises.
"""

import argparse
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np

from buddybird.audio.level import trim
from buddybird.engine.defaults import default_engine, new_judge, shipped_gate
from buddybird.manifests import read_examples
from buddybird.practice.rooms import as_uploaded, through_loudspeaker
from buddybird.practice.scenes import Scene, with_squawk
from buddybird.voices.contract import MAX_PACE, MAX_PITCH_SEMITONES, MIN_PACE, Delivery
from buddybird.voices.shipped import loaded, offers_in, synthetic_references
from buddybird.voices.speaking import say
from buddybird.voices.text.pronounce import pronounce
from judging.words import TaughtWord


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", type=Path)
    parser.add_argument("sounds", type=Path)
    parser.add_argument("--prompts", type=int, default=100, help="for each row")
    options = parser.parse_args()

    engine = default_engine(shipped_gate(), new_judge())
    texts = sorted({example.word for example in read_examples(options.words)})
    words = [
        TaughtWord(text, {str(n): engine.judge.encode_reference(r) for n, r in enumerate(synthetic_references(text))})
        for text in texts
    ]
    sounds = read_examples(options.sounds)
    calls, noises = ([each for each in sounds if each.kind == kind] for kind in ("non_speech", "noise"))
    offers = offers_in("en")
    random = np.random.default_rng(0)

    def drawn(choices: list) -> Any:
        return choices[random.integers(len(choices))]

    rows = {
        "usual pitch": (0, 0, False),
        "any pitch": (-MAX_PITCH_SEMITONES, MAX_PITCH_SEMITONES, False),
        "highest pitch": (MAX_PITCH_SEMITONES, MAX_PITCH_SEMITONES, False),
        "any pitch, with a squawk": (-MAX_PITCH_SEMITONES, MAX_PITCH_SEMITONES, True),
    }
    for name, (lowest, highest, squawks) in rows.items():
        outcomes, praised = Counter[str](), Counter[str]()
        for _ in range(options.prompts):
            text, offer = drawn(texts), drawn(list(offers))
            voice = loaded(offers[offer])[1]
            pitch, pace = random.uniform(lowest, highest), random.uniform(MIN_PACE, MAX_PACE)
            prompt = say(voice, pronounce(text, "en"), Delivery(offer.speaker, offer.accent, pitch, pace))
            background = drawn(noises).load() if random.random() < 0.5 else None
            clip = as_uploaded(through_loudspeaker(prompt, random), random, background)
            if squawks:
                clip = with_squawk(Scene(clip, "human", "human", trim(clip, 18)), drawn(calls).load(), random).samples
            outcome = engine.assess(clip, engine.enrol(words), named=text).outcome
            outcomes[outcome] += 1
            praised[offer.speaker] += outcome == "mimic"
        print(f"{name}: {outcomes['mimic']} of {options.prompts} praised {dict(+praised)}; {dict(outcomes)}")


if __name__ == "__main__":
    main()
