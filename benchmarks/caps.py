"""False matches and idle maybes in the benchmark's homes, with any encoder, and with a word named.

    python benchmarks/caps.py ../shared/flock/test.csv [--encoder whisper-base] [--named] [--households N]

It takes the scenes of homes.py that the caps are about. With `--named`, each is heard for one taught word, in turns.
"""

import argparse
import csv
import sys
import tempfile
from collections import Counter, defaultdict
from itertools import cycle
from pathlib import Path

import numpy as np

from buddybird import Detector

SKIPPED = ("alone", "amid calls", "over talk", "three times")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("manifest", type=Path)
    parser.add_argument("--encoder")
    parser.add_argument("--named", action="store_true")
    parser.add_argument("--households", type=int)
    options = parser.parse_args()
    sys.path.append(str(options.manifest.resolve().parents[1]))
    import homes

    with options.manifest.open() as file:
        rows = list(csv.DictReader(file))
    tallies: dict[str, Counter[str]] = defaultdict(Counter)
    for index, name in enumerate(sorted({row["household"] for row in rows})[: options.households]):
        home = homes.Home(name, rows, options.manifest.parent, np.random.default_rng([0, index]))
        scenes = [(kind, scene) for kind, scene in home.scenes() if kind not in SKIPPED]
        with tempfile.TemporaryDirectory() as scratch:
            references, heard = Path(scratch) / "references", Path(scratch) / "scene.wav"
            for word in sorted(home.taught):
                for take in range(3):
                    home.reference("clean", word, take).write(references / word / f"{take}.wav")
            detector = Detector(references, encoder=options.encoder, warn=print)
            turns = {kind: cycle(sorted(home.taught)) for kind, _ in scenes}
            for kind, scene in scenes:
                scene.write(heard)
                # The owner's scenes come in the words' order, so each names the word that she says.
                word = next(turns[kind]) if options.named else None
                word = scene.truth[0][0] if word and len(scene.truth) == 1 else word
                scene.truth = [each for each in scene.truth if word in (None, each[0])]
                found = detector.detect(heard, word=word)
                answer = {field: list(map(vars, getattr(found, field))) for field in ("matches", "maybes")}
                homes.count(tallies[kind], scene, answer)
    homes.report(tallies, as_json=False)


if __name__ == "__main__":
    main()
