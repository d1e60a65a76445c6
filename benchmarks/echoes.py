"""How surely a recording that we played is found in a clip, and how often a bird is mistaken for it.

    python benchmarks/echoes.py ../shared/flock/dev.csv

The loudspeakers and rooms are simulated, and so are the manifest's mimics.
"""

import argparse
import time
from pathlib import Path

import numpy as np
from scipy import signal

from buddybird.audio.decode import SAMPLE_RATE, decode
from buddybird.audio.echoes import THRESHOLD, echo_strength
from buddybird.common.spreadsheets import read_rows
from buddybird.practice.rooms import hiss, mixed, through_loudspeaker

# The direct sound over the room's ringing, and all of it over the noise, in dB.
PLACES = {"beside the speaker": (10, 25), "across the room": (-5, 15), "in the next room": (-15, 5)}


def heard_in_a_room(played: np.ndarray, direct: float, over_noise: float, rng: np.random.Generator) -> np.ndarray:
    decay = np.linspace(0, -6.9, int(rng.uniform(0.3, 0.7) * SAMPLE_RATE))
    response = rng.standard_normal(len(decay)) * np.exp(decay)
    response *= 10 ** (-direct / 20) / np.linalg.norm(response)
    response[0] = 1
    sound = signal.fftconvolve(np.pad(through_loudspeaker(played, rng), SAMPLE_RATE // 2), response)
    return mixed(sound, hiss(len(sound), rng), over_noise)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("manifest", type=Path)
    parser.add_argument("--recordings", type=int, default=150)
    options, rng = parser.parse_args(), np.random.default_rng(0)
    rows = [row for _, row in read_rows(options.manifest.read_bytes(), ["file"])]
    references = [row for row in rows if row["kind"] == "reference"]
    strengths: dict[str, list[float]] = {name: [] for name in (*PLACES, "a bird")}
    seconds = []
    for row in rng.permutation(references)[: options.recordings]:
        played = decode(options.manifest.parent / row["file"])
        for name, place in PLACES.items():
            heard, began = heard_in_a_room(played, *place, rng), time.process_time()
            strengths[name].append(echo_strength(heard, played).max())
            seconds.append(time.process_time() - began)
        own = [each for each in rows if each["household"] == row["household"]]
        birds = [each for each in own if each["kind"] == "mimic" and each["word"] == row["word"]]
        birds += [each for each in own if each["kind"] == "non_speech"][:3]
        for each in birds:
            strengths["a bird"].append(echo_strength(decode(options.manifest.parent / each["file"]), played).max())
    for name, values in strengths.items():
        spread = np.round(np.quantile(values, [0, 0.05, 0.5, 0.99, 1]), 1)
        print(f"{name:<20} taken for ours: {np.sum(np.array(values) >= THRESHOLD)} of {len(values)}  {spread}")
    print(f"{1000 * np.median(seconds):.1f} ms of CPU for each comparison")


if __name__ == "__main__":
    main()
