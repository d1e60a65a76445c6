"""Where an installation keeps its state."""

import os
from pathlib import Path


def home() -> Path:
    return Path(os.environ.get("BUDDYBIRD_HOME") or "~/.local/share/buddybird").expanduser().resolve()


def models_dir() -> Path:
    """Compiled encoders and calibrations: all of it can be made again."""
    return Path(os.environ.get("BUDDYBIRD_MODELS") or home() / "models").expanduser().resolve()
