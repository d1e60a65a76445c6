"""A gate and a judge fitted on labelled recordings, with no server."""

from collections.abc import Callable, Sequence

from buddybird.encoders.encoder import Encoder
from buddybird.engine.defaults import default_engine, shipped_gate
from buddybird.engine.engine import Engine
from buddybird.fitting.examples import Example, progress_bar
from gating.fitting import check_fittable, fit_gate
from judging.fitting import fit_judge
from judging.shipped import DEFAULT_ENCODER


def fit_engine(
    examples: Sequence[Example],
    *,
    data: str,
    encoder: str | None = None,
    scorer: str = "dtw",
    warn: Callable[[str], None] = print,
) -> Engine:
    """Under the default policies. `data` names the examples, for the versions' titles.

    People who label a bird's words often label nobody else, so then only the judge is fitted.
    """
    if not any(example.kind != "reference" for example in examples):
        raise ValueError(f"There is no clip to fit on in {data}.")
    chosen, gate = Encoder.named(encoder or DEFAULT_ENCODER), shipped_gate()
    try:
        check_fittable(examples)
    except ValueError as error:
        warn(f"{error} The shipped gate is kept.")
    else:
        with progress_bar("Fitting the gate") as progress:
            gate = fit_gate(gate.embedder, examples, data=data, progress=progress)
    with progress_bar("Fitting the judge") as progress:
        return default_engine(gate, fit_judge(chosen, examples, data=data, scorer=scorer, progress=progress))
