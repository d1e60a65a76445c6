"""The gate and the judge of a new installation."""

import logging
from collections.abc import Callable
from pathlib import Path
from zipfile import BadZipFile

from filelock import FileLock

import gating
from buddybird.common.home import models_dir
from buddybird.encoders.encoder import Encoder
from buddybird.encoders.presets import PAIRED
from buddybird.engine.engine import Engine
from buddybird.fitting.examples import progress_bar
from buddybird.fitting.fitted import load_fitted, save_fitted
from gating.gate import Gate
from gating.policies import DEFAULT_GATE_POLICY, GATE_POLICIES
from judging.judge import Judge
from judging.policies import DEFAULT_JUDGE_POLICY, JUDGE_POLICIES
from judging.shipped import DEFAULT_ENCODER, SHIPPED_JUDGES, shipped_judge

logger = logging.getLogger(__name__)

SHIPPED_GATE = Path(gating.__file__).with_name("shipped.npz")
# Raise this when fitting or the practice flock changes, so that no stale calibration is reused.
CALIBRATION = 5

Say = Callable[[str], None]


def shipped_gate() -> Gate:
    return Gate(*load_fitted(SHIPPED_GATE))


def new_judge(encoder: str | None = None, say: Say = print) -> Judge:
    """A shipped one, or one that is calibrated on the practice flock, once for each encoder. Raises ModelError."""
    chosen = Encoder.named(encoder or DEFAULT_ENCODER).served
    name = chosen.preset + PAIRED * bool(chosen.partner)
    if name in SHIPPED_JUDGES and shipped_judge(name).encoder == chosen:
        return shipped_judge(name)
    cached = models_dir() / "judges" / f"{chosen.key}-{CALIBRATION}.npz"
    with FileLock(f"{cached}.lock"):
        try:
            return Judge(*load_fitted(cached))
        except FileNotFoundError:
            say(f"Preparing {chosen.title} and calibrating it on the practice flock. This is done once.")
        except (BadZipFile, EOFError, KeyError, ValueError):  # Each array in the file has a checksum.
            logger.error("%s is damaged, and is made again.", cached)
        from judging.fitting import fit_judge

        with progress_bar("Calibrating") as progress:
            judge = fit_judge(chosen, progress=progress)
        save_fitted(cached, judge.spec, judge.arrays)
        return Judge(*load_fitted(cached))


def default_engine(gate: Gate, judge: Judge) -> Engine:
    """Under the default policies."""
    gate_thresholds = gate.thresholds(GATE_POLICIES[DEFAULT_GATE_POLICY])
    return Engine(gate, gate_thresholds, judge, judge.thresholds(JUDGE_POLICIES[DEFAULT_JUDGE_POLICY]))
