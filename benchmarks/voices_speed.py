"""Seconds of one core for each second of speech, from text to sound.

    OMP_NUM_THREADS=1 python benchmarks/voices_speed.py [FOLDER ...]

The shipped RAD-MMM version, and each folder from `buddybird voices train --export`, is timed beside a Piper voice.
"""

import argparse
import time
from pathlib import Path

from buddybird.audio.decode import SAMPLE_RATE
from buddybird.encoders.runtime import use_threads
from buddybird.voices.bundle import Bundle
from buddybird.voices.contract import Delivery, Synthesiser
from buddybird.voices.shipped import shipped_bundle
from buddybird.voices.text.pronounce import pronounce

CASES = {
    "a word": ("hello", 0),
    "a word, pitch raised": ("hello", 3),
    "ten phrases": (", ".join(["who is a pretty bird"] * 10), 0),
}


def cost(voice: Synthesiser, text: str, pitch: float) -> float:
    """The best of three, after one that warms up."""
    delivery, costs = Delivery(min(voice.speakers), voice.accents[0], pitch), []
    for _ in range(4):
        start = time.process_time()
        seconds = len(voice.speak(pronounce(text, "en"), delivery)) / SAMPLE_RATE
        costs.append((time.process_time() - start) / seconds)
    return min(costs[1:])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path)
    use_threads(1)
    ours = {str(folder): Bundle.read(folder).synthesiser() for folder in parser.parse_args().folders}
    ours["rad-mmm-small"] = shipped_bundle("rad-mmm-small").synthesiser()
    piper = shipped_bundle("en_US-john-medium").synthesiser()
    for case, (text, pitch) in CASES.items():
        peer = cost(piper, text, pitch)
        print(f"{case}: Piper {peer:.3f}")
        for name, voice in ours.items():
            own = cost(voice, text, pitch)
            print(f"{case}: {name} {own:.3f}, {own / peer:.1f} times Piper's")


if __name__ == "__main__":
    main()
