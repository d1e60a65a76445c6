"""Loads librosa, which compiles its kernels into a cache on first use."""

from functools import cache
from types import ModuleType

from filelock import FileLock

from buddybird.common.home import models_dir


@cache
def load_librosa() -> ModuleType:
    """One process at a time: two that fill numba's cache together can leave it in a state that crashes later ones."""
    with FileLock(models_dir() / "librosa.lock"):
        import librosa.core.pitch

    return librosa
