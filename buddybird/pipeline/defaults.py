"""The gate and the judge of a new installation."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from filelock import FileLock

import gating
from buddybird.encoders.download import ModelRefused
from buddybird.encoders.encoder import Encoder
from buddybird.fitted import load_fitted, save_fitted
from buddybird.home import models_dir
from buddybird.labelled import progress_bar
from buddybird.pipeline.engine import Engine
from gating.gate import Gate
from gating.policies import DEFAULT_GATE_POLICY, GATE_POLICIES
from judging.judge import Judge
from judging.policies import DEFAULT_JUDGE_POLICY, JUDGE_POLICIES

FIRST_CHOICE = "contentvec:8"
SECOND_CHOICE = "whisper-base:4"
SHIPPED_GATE = Path(gating.__file__).with_name("shipped.npz")
# Raise this when fitting or the practice flock changes, so that no stale calibration is reused.
CALIBRATION = 3

Say = Callable[[str], None]


def shipped_gate() -> Gate:
    return Gate(*load_fitted(SHIPPED_GATE))


def new_judge(encoder: str | None = None, say: Say = print) -> Judge:
    """Calibrated on the practice flock, once for each encoder. Raises ModelError."""
    chosen = replace(Encoder.named(encoder or default_encoder(say)), slowed=True)
    cached = models_dir() / "judges" / f"{chosen.key}-{CALIBRATION}.npz"
    if not cached.exists():
        with FileLock(f"{cached}.lock"):
            if not cached.exists():
                from buddybird.encoders.runtime import load
                from judging.fitting import fit_judge

                say(f"Preparing {chosen.title} and calibrating it on the practice flock. This is done once.")
                load(chosen)
                with progress_bar("Calibrating") as progress:
                    judge = fit_judge(chosen, progress=progress)
                save_fitted(cached, judge.spec, judge.arrays)
    return Judge(*load_fitted(cached))


def default_encoder(say: Say) -> str:
    """A refusal is remembered, so that verdicts do not change with the hub's answer, and need no network."""
    from buddybird.encoders.download import local_folder, model_folder

    refused = models_dir() / "contentvec-refused"
    if local_folder(FIRST_CHOICE.partition(":")[0]):
        return FIRST_CHOICE
    if not refused.exists():
        first = Encoder.named(FIRST_CHOICE)
        try:
            model_folder(first.preset, first.revision)
            return FIRST_CHOICE
        except ModelRefused as refusal:
            say(f"{refusal} The judge uses {SECOND_CHOICE} in place of {FIRST_CHOICE}.")
            refused.parent.mkdir(parents=True, exist_ok=True)
            refused.touch()
    return SECOND_CHOICE


def default_engine(gate: Gate, judge: Judge) -> Engine:
    """Under the default policies."""
    gate_thresholds = gate.thresholds(GATE_POLICIES[DEFAULT_GATE_POLICY])
    return Engine(gate, gate_thresholds, judge, judge.thresholds(JUDGE_POLICIES[DEFAULT_JUDGE_POLICY]))
