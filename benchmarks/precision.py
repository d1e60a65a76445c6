"""The published recipe in 8 bits beside float32: what the fast runtime costs in accuracy.

python benchmarks/precision.py ../shared/flock/test.csv wav2vec2-960h:8
"""

import sys
from pathlib import Path

from buddybird.encoders.encoder import Encoder
from buddybird.manifests import read_examples
from evaluation.study.evaluate import evaluate_recipe

if __name__ == "__main__":
    entries = [entry for entry in read_examples(Path(sys.argv[1])) if entry.kind not in ("human", "noise")]
    for precision in ("float32", "int8-balanced"):
        study = evaluate_recipe(entries, Encoder.named(sys.argv[2], precision))
        for run in study.runs:
            figures = (f"{pool} {study.measures.overall(run, pool)['4b'][0]:.4f}" for pool in ("pooled", "own"))
            print(precision, run.title, "4b:", *figures, flush=True)
