"""Makes the practice flock anew: `python -m buddybird.practice.making`. It needs espeak-ng."""

import csv
import shutil
from collections.abc import Iterator
from pathlib import Path

import av
import numpy as np
from tqdm import tqdm

from buddybird.audio.decode import SAMPLE_RATE, Samples
from buddybird.practice import COHORT, FLOCK, MANIFEST, QUIET_CLIP, SYLLABLE_FOLDER
from buddybird.practice.calls import household_noise
from buddybird.practice.renditions import as_recorded, simulated_mimic, simulated_non_speech
from buddybird.practice.rooms import as_uploaded, hiss
from buddybird.practice.speakers import PIPER_SPEAKERS, SPEAKERS, speak
from buddybird.practice.vocabulary import SYLLABLES, VOCABULARY

# Every household teaches these, so that the flock can be evaluated; the rest only serve calibration.
COMMON_WORDS = ("안녕", "안녕하세요", "사랑해", "pretty bird", "buenos días")
OTHER_WORDS = 24
TAKES = 3
MIMICS = 5
COHORT_SIZE = 60
BITS_A_SECOND = 20_000

Row = tuple[str, str, str, Samples]


def household_rows(speaker: str, words: list[tuple[str, str]], rng: np.random.Generator) -> Iterator[Row]:
    said = []
    for language, word in words:
        for _ in range(TAKES):
            said.append(speak(speaker, language, word, rng))
            yield speaker, "reference", word, as_recorded(said[-1], rng)
        if word in COMMON_WORDS:
            for _ in range(MIMICS):
                yield speaker, "mimic", word, simulated_mimic(speak(speaker, language, word, rng), rng)
            yield speaker, "human", word, as_uploaded(speak(speaker, language, word, rng), rng)
    for _ in range(10):
        yield speaker, "non_speech", "", simulated_non_speech(said, rng)
    for _ in range(5):
        yield speaker, "noise", "", as_uploaded(household_noise(rng), rng)


def flock_rows(rng: np.random.Generator) -> Iterator[Row]:
    common = [entry for entry in VOCABULARY if entry[1] in COMMON_WORDS]
    others = [VOCABULARY[index] for index in rng.permutation(len(VOCABULARY)) if VOCABULARY[index] not in common]
    cohort, taught = others[:COHORT_SIZE], others[COHORT_SIZE:]
    for index, (language, word) in enumerate(cohort):
        yield COHORT, "reference", word, as_recorded(speak(SPEAKERS[index % len(SPEAKERS)], language, word, rng), rng)
    for index, speaker in enumerate(SPEAKERS):
        first = index * len(taught) // len(SPEAKERS)
        yield from household_rows(speaker, common + (taught * 2)[first : first + OTHER_WORDS], rng)


def write_opus(path: Path, samples: Samples) -> None:
    with av.open(str(path), "w", options={"fflags": "+bitexact"}) as container:
        stream = container.add_stream("libopus", rate=SAMPLE_RATE, layout="mono", bit_rate=BITS_A_SECOND)
        frame = av.AudioFrame.from_ndarray(samples[None], format="flt", layout="mono")
        frame.sample_rate = SAMPLE_RATE
        container.mux([*stream.encode(frame), *stream.encode(None)])


def make_flock() -> None:
    shutil.rmtree(FLOCK, ignore_errors=True)
    FLOCK.mkdir()
    write_opus(QUIET_CLIP, hiss(SAMPLE_RATE, np.random.default_rng(0)) * 0.005)
    with MANIFEST.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["file", "household", "kind", "word", "species", "individual", "simulated"])
        for index, (household, kind, word, samples) in enumerate(tqdm(flock_rows(np.random.default_rng(0)))):
            name = f"{kind}-{index:04}.ogg"
            write_opus(FLOCK / name, samples)
            bird = ["simulated", household] if kind in ("mimic", "non_speech") else ["", ""]
            writer.writerow([name, household, kind, word, *bird, "yes"])


def make_syllables() -> None:
    shutil.rmtree(SYLLABLE_FOLDER, ignore_errors=True)
    SYLLABLE_FOLDER.mkdir()
    rng = np.random.default_rng(0)
    for index, syllable in enumerate(SYLLABLES):
        said = speak(PIPER_SPEAKERS[index % 2], "en-us", syllable, rng)
        write_opus(SYLLABLE_FOLDER / f"{syllable}.ogg", as_recorded(said, rng))


if __name__ == "__main__":
    make_flock()
    make_syllables()
