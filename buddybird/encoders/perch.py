"""Perch 2.0, Google's bird-sound embedder (Apache-2.0), through ONNX Runtime or TensorFlow."""

from collections.abc import Callable
from functools import lru_cache
from pathlib import Path

import numpy as np
import soxr
from filelock import FileLock

from buddybird.audio.decode import SAMPLE_RATE, Samples
from buddybird.audio.level import with_peak
from buddybird.common.home import models_dir
from buddybird.encoders import download

REPOSITORY = "justinchuby/Perch-onnx"
KAGGLE_MODEL = "google/bird-vocalization-classifier/tensorFlow2/perch_v2_cpu"
REVISIONS = {"perch-onnx": "da88bf8c37c0b3068fc706fe509f633b9fbd28c1", "perch-tensorflow": "1"}
RATE = 32_000
WINDOW = 5 * RATE

Embed = Callable[[np.ndarray], np.ndarray]


def current_revision(name: str) -> str:
    folder = download.local_folder(name)
    return download.folder_revision(folder) if folder else REVISIONS[name]


def windows(samples: Samples) -> np.ndarray:
    """[count, 160000]: 5 s every 2.5 s, the last aligned to the end, and zeros after a short clip."""
    audio = with_peak(soxr.resample(samples, SAMPLE_RATE, RATE), 0.25)
    audio = np.pad(audio, (0, max(0, WINDOW - len(audio))))
    last = len(audio) - WINDOW
    return np.stack([audio[start : start + WINDOW] for start in [*range(0, last, WINDOW // 2), last]])


def embed(name: str, revision: str, samples: Samples) -> np.ndarray:
    """[1536], the mean over the windows."""
    model = _load(name, revision)
    return np.mean([model(window[None])[0] for window in windows(samples)], axis=0)


@lru_cache(maxsize=1)
def _load(name: str, revision: str) -> Embed:
    return (_load_onnx if name == "perch-onnx" else _load_tensorflow)(name, revision)


def _folder(name: str, revision: str) -> Path | None:
    return download.pinned_folder(name, revision) if revision.startswith(download.FOLDER_REVISION) else None


def _load_onnx(name: str, revision: str) -> Embed:
    from buddybird.encoders.runtime import open_session

    cut = models_dir() / "encoders" / f"{name}-{revision}.onnx"
    with FileLock(f"{cut}.lock"):
        if not cut.exists():
            from onnx.utils import extract_model

            folder = _folder(name, revision)
            whole = folder / "perch_v2.onnx" if folder else download.hub_file(REPOSITORY, "perch_v2.onnx", revision)
            # Nine tenths of the file is a species classifier that the gate does not use.
            draft = cut.with_name(f"draft-{cut.name}")
            extract_model(str(whole), str(draft), ["inputs"], ["embedding"], check_model=False)
            draft.rename(cut)
    session = open_session(cut)
    return lambda batch: session.run(["embedding"], {"inputs": batch})[0]


def _load_tensorflow(name: str, revision: str) -> Embed:
    try:
        import kagglehub
        import tensorflow
    except ImportError as error:
        raise download.ModelError(f"{name} needs TensorFlow: install BuddyBird's `perch` extra.") from error
    try:
        folder = _folder(name, revision) or kagglehub.model_download(f"{KAGGLE_MODEL}/{revision}")
    except Exception as error:  # kagglehub has no common base for its errors.
        raise download.ModelError(f"Perch could not be loaded: {error}") from error
    model = tensorflow.saved_model.load(str(folder))
    return lambda batch: model.signatures["serving_default"](inputs=tensorflow.constant(batch))["embedding"].numpy()
