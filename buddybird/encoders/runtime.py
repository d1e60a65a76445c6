"""Loads encoders into ONNX Runtime, or into torch where that is the better place."""

import json
import logging
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock
from threadpoolctl import threadpool_limits

from buddybird.audio.decode import Samples
from buddybird.common.home import models_dir
from buddybird.encoders.download import ModelError, discard_damaged, folder_revision, model_folder
from buddybird.encoders.presets import PRESETS
from buddybird.encoders.spec import EncoderSpec
from buddybird.encoders.spectra import levelled_mel, mfcc_states, whisper_frames, whisper_power

logger = logging.getLogger(__name__)

# With a leading dot, so that it is no part of what it describes.
DIGEST_FILE = ".digest"
GRAPH_FILE = "encoder.onnx"
GRAPH_INPUT = "input"


@dataclass
class _Hardware:
    threads: int = int(os.environ.get("OMP_NUM_THREADS") or 0)
    gpu: bool = False


_hardware = _Hardware()


def use_threads(count: int) -> None:
    """Call before the first model loads."""
    _hardware.threads = count
    threadpool_limits(count)


def use_gpu() -> bool:
    """Moves float32 encoders to a GPU, if there is one. 8-bit ones stay where they were calibrated."""
    import torch

    _hardware.gpu = torch.cuda.is_available()
    # TF32 convolutions would move the features away from those that a CPU gives.
    torch.backends.cudnn.allow_tf32 = False
    load.cache_clear()
    return _hardware.gpu


@cache
def _set_up_onnxruntime() -> None:
    """An arena keeps the most memory that it ever needed, so all sessions share one. Weights stay out of it."""
    import onnxruntime as ort

    ort.disable_telemetry_events()
    cpu = ort.OrtMemoryInfo("Cpu", ort.OrtAllocatorType.ORT_ARENA_ALLOCATOR, 0, ort.OrtMemType.DEFAULT)
    ort.create_and_register_allocator(cpu, None)


def open_session(path: Path | bytes | memoryview) -> Any:
    import onnxruntime
    from llvmlite.binding import get_host_cpu_features

    if not isinstance(path, Path):  # A session that is made from bytes keeps them, beside its own copy.
        with tempfile.NamedTemporaryFile(suffix=".onnx") as file:
            file.write(path)
            file.flush()
            return open_session(Path(file.name))
    _set_up_onnxruntime()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = _hardware.threads
    # Plans for each new clip length would pile up, and spinning threads starve the scoring that follows.
    options.enable_mem_pattern = False
    options.add_session_config_entry("session.force_spinning_stop", "1")
    options.add_session_config_entry("session.use_env_allocators", "1")
    options.add_session_config_entry("session.use_device_allocator_for_initializers", "1")
    # On x86 without VNNI, signed 8-bit products overflow. Unsigned ones are slower, and exact.
    features = get_host_cpu_features()
    if not (features.get("avx512vnni") or features.get("avxvnni")):
        options.add_session_config_entry("session.x64quantprecision", "1")
    return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])


@lru_cache(maxsize=4)
def load(encoder: EncoderSpec) -> Callable[[Samples], np.ndarray]:
    """A function from samples to [layer + 1, frames, values]. Four fit: two live ones and their successors."""
    family = PRESETS[encoder.preset].family
    if family == "mfcc":
        return mfcc_states
    on_gpu = _hardware.gpu and encoder.precision == "float32" and not encoder.is_local
    if on_gpu or family == "transformers" or not (graph := _compiled(encoder) / GRAPH_FILE).exists():
        from buddybird.encoders.pretrained import Pretrained

        folder = model_folder(encoder.preset, encoder.revision)
        return Pretrained(folder, encoder, "cuda" if _hardware.gpu else "cpu")
    session = open_session(graph)

    def run_whisper(samples: Samples) -> np.ndarray:
        states = session.run(None, {GRAPH_INPUT: whisper_power(samples, encoder.tail)})
        return np.stack([state[: whisper_frames(samples)] for state in states])

    def run_wav2vec(samples: Samples) -> np.ndarray:
        return np.stack(session.run(None, {GRAPH_INPUT: samples[:, None]}))

    def run_shipped(samples: Samples) -> np.ndarray:
        return np.stack(session.run(None, {GRAPH_INPUT: levelled_mel(samples)}))

    return {"whisper": run_whisper, "wav2vec": run_wav2vec, "buddybird": run_shipped}[family]


def _compiled(encoder: EncoderSpec) -> Path:
    """The folder of its graph, empty if its architecture has none.

    A damaged graph still runs, and gives wrong verdicts, so it is checked at each load.
    """
    target = models_dir() / "encoders" / encoder.model_key
    if _is_whole(target):
        return target
    with FileLock(f"{target}.lock"), tempfile.TemporaryDirectory(dir=target.parent) as scratch:
        if not _is_whole(target):
            if (target / DIGEST_FILE).exists():
                logger.error("%s is damaged, and is made again.", target)
            discard_damaged(model_folder(encoder.preset, encoder.revision))
            draft = Path(scratch) / "graph"
            draft.mkdir()
            arguments = [json.dumps(asdict(encoder)), str(model_folder(encoder.preset, encoder.revision)), str(draft)]
            command = [sys.executable, "-m", "buddybird.encoders.compiler", *arguments]
            done = subprocess.run(command, capture_output=True, text=True, check=False)
            if done.returncode:
                raise ModelError(f"{encoder.title} could not be prepared: {done.stderr.strip()[-1000:]}")
            (draft / DIGEST_FILE).write_text(folder_revision(draft))
            shutil.rmtree(target, ignore_errors=True)
            draft.rename(target)
    return target


def _is_whole(folder: Path) -> bool:
    digest = folder / DIGEST_FILE
    return digest.exists() and digest.read_bytes() == folder_revision(folder).encode()
