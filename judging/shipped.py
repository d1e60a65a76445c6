"""The judges that ship ready calibrated."""

from functools import cache
from pathlib import Path

from buddybird.encoders.presets import PAIRED, SHIPPED
from buddybird.fitting.fitted import load_fitted
from judging.judge import Judge

# Our own encoder is the better judge of small, shrill birds, and Whisper of the real grey.
DEFAULT_ENCODER = f"whisper-base{PAIRED}"
_FOLDER = Path(__file__).with_name("calibrated")
SHIPPED_JUDGES = {SHIPPED: _FOLDER / "alone.npz", DEFAULT_ENCODER: _FOLDER / "paired.npz"}


@cache
def shipped_judge(name: str = SHIPPED) -> Judge:
    return Judge(*load_fitted(SHIPPED_JUDGES[name]))
