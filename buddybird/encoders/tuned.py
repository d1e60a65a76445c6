"""Tuned weights of our own encoder travel among the arrays of each version that was fitted on them."""

import shutil
import tempfile
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from filelock import FileLock

from buddybird.encoders.download import folder_revision, tuned_folder

# The only files that a version may bring.
FILES = ("network.npz", "heads.npz")


def packed_weights(folder: Path) -> dict[str, np.ndarray]:
    return {f"weights/{name}": np.fromfile(folder / name, np.uint8) for name in FILES}


def unpack_weights(arrays: Mapping[str, np.ndarray]) -> str | None:
    """Puts them where the encoder looks for their revision, and gives that. None if the version brings none."""
    if f"weights/{FILES[0]}" not in arrays:
        return None
    with tempfile.TemporaryDirectory() as scratch:
        for name in FILES:
            arrays[f"weights/{name}"].tofile(Path(scratch) / name)
        target = tuned_folder(revision := folder_revision(Path(scratch)))
        with FileLock(f"{target}.lock"):
            if folder_revision(target) != revision:
                shutil.copytree(scratch, target, dirs_exist_ok=True)
    return revision
