"""What a fitted model stores: named arrays, and the thresholds that a policy gives it."""

import io
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from buddybird.fitting.caps import Threshold

Arrays = dict[str, np.ndarray]


@dataclass(frozen=True)
class Thresholds:
    """`values` are served. `plain` meet the caps on the calibration data alone, with no margin."""

    values: dict[str, float]
    plain: dict[str, float]
    proven: bool

    @classmethod
    def strictest(cls, thresholds: Mapping[str, Sequence[Threshold]]) -> Self:
        """Each named threshold holds all of its caps."""
        return cls(
            values={name: max(threshold.bounded for threshold in each) for name, each in thresholds.items()},
            plain={name: max(threshold.plain for threshold in each) for name, each in thresholds.items()},
            proven=all(threshold.proven for each in thresholds.values() for threshold in each),
        )


def pack_arrays(arrays: Mapping[str, np.ndarray]) -> bytes:
    buffer = io.BytesIO()
    np.savez(buffer, allow_pickle=False, **arrays)
    return buffer.getvalue()


def unpack_arrays(packed: bytes) -> Arrays:
    with np.load(io.BytesIO(packed), allow_pickle=False) as archive:
        return dict(archive)


def save_fitted(path: Path, spec: dict[str, Any], arrays: Arrays) -> None:
    draft = path.with_suffix(".draft")
    draft.write_bytes(pack_arrays({"spec": np.frombuffer(json.dumps(spec).encode(), np.uint8), **arrays}))
    draft.replace(path)


def load_fitted(path: Path) -> tuple[dict[str, Any], Arrays]:
    arrays = unpack_arrays(path.read_bytes())
    return json.loads(arrays.pop("spec").tobytes()), arrays
