"""The judges that ship ready calibrated."""

from functools import cache
from pathlib import Path

from buddybird.encoders.presets import SHIPPED
from buddybird.fitting.fitted import load_fitted
from judging.judge import Judge

# Our own encoder is the better judge of simulated birds, but this one is the better of the real bird.
DEFAULT_ENCODER = "whisper-base"
SHIPPED_JUDGES = {preset: Path(__file__).parent / f"calibrated/{preset}.npz" for preset in (SHIPPED, DEFAULT_ENCODER)}


@cache
def shipped_judge(preset: str = SHIPPED) -> Judge:
    return Judge(*load_fitted(SHIPPED_JUDGES[preset]))
