"""How a judge's gain grows with the number of labelled mimics that it learns from.

python benchmarks/learning_curve.py ../shared/flock/dev.csv ../shared/flock/test.csv
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

from buddybird.encoders.encoder import Encoder
from buddybird.engine.defaults import SECOND_CHOICE, default_engine, shipped_gate
from buddybird.fitting.examples import quietly
from buddybird.manifests import read_examples
from evaluation.study.evaluate import evaluate_engine
from evaluation.study.report import as_text
from judging.fitting import fit_encoded
from judging.material import encode_examples, practice_examples

if __name__ == "__main__":
    fitting, reporting = (read_examples(Path(name)) for name in sys.argv[1:])
    encoder = replace(Encoder.named(SECOND_CHOICE), slowed=True)
    practice = encode_examples(list(practice_examples()), encoder, quietly)
    labelled = encode_examples(fitting, encoder, quietly)
    mimics = [labelled[i] for i in np.random.default_rng(0).permutation(len(labelled)) if labelled[i].kind == "mimic"]
    birds = [entry for entry in reporting if entry.kind not in ("human", "noise")]
    for count in (25, 100, 360):
        kept = [item for item in labelled if item.kind != "mimic"] + mimics[:count]
        judge = fit_encoded(encoder, practice, kept, data=f"{count} mimics", scorer="dtw")
        print(
            judge.title,
            as_text(evaluate_engine(birds, default_engine(shipped_gate(), judge)).report()),
            sep="\n",
            flush=True,
        )
