"""Hundreds of tests hear the same few recordings, so in each process an encoder runs once on the same samples."""

import tracemalloc
from functools import lru_cache

import numpy as np
import pytest

from buddybird.encoders.runtime import load


@lru_cache(maxsize=600)  # About a megabyte each.
def _states(encoder, content, dtype):
    return load(encoder)(np.frombuffer(content, dtype).copy())


def _load_sharing(encoder):
    run = load(encoder)
    if tracemalloc.is_tracing():  # What is kept here would count against a test of memory.
        return run
    return lambda samples: _states(encoder, samples.tobytes(), samples.dtype).copy()


@pytest.fixture(scope="session", autouse=True)
def shared_passes():
    """A test that needs two real passes over the same samples calls `runtime.load`."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("buddybird.encoders.encoder.load", _load_sharing)
        yield
