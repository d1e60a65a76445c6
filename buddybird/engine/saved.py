"""A gate and a judge with their thresholds, as one file: NumPy's npz, with a header of JSON and no pickle."""

import io
import json
import os
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import IO, Any
from zipfile import ZIP_STORED, BadZipFile, ZipFile

import numpy as np

from buddybird.engine.engine import Engine
from buddybird.fitting.fitted import Arrays, Thresholds, pack_arrays, unpack_arrays
from gating.gate import Gate
from gating.policies import DEFAULT_GATE_POLICY, GATE_POLICIES
from judging.judge import Judge
from judging.policies import DEFAULT_JUDGE_POLICY, JUDGE_POLICIES

HEADER, VERSION = "buddybird-model", 1
MAX_MODEL_BYTES = 500_000_000
FOREIGN = "is not a BuddyBird model. `buddybird evaluate --fit DEV --save FILE` makes one."


class ModelFileError(ValueError):
    """The message names the file and the cause, for people."""


@dataclass(frozen=True)
class SavedPolicy:
    name: str
    caps: dict[str, float]


@dataclass(frozen=True)
class SavedModel:
    """The policies are those that gave the engine its thresholds. `households` names those that it was fitted on."""

    engine: Engine = field(repr=False)
    gate_policy: SavedPolicy = SavedPolicy(DEFAULT_GATE_POLICY, GATE_POLICIES[DEFAULT_GATE_POLICY])
    judge_policy: SavedPolicy = SavedPolicy(DEFAULT_JUDGE_POLICY, JUDGE_POLICIES[DEFAULT_JUDGE_POLICY])
    households: Sequence[str] = ()


def save_model(path: str | os.PathLike[str], model: SavedModel) -> None:
    """An earlier file of that name stays whole until the new one is."""
    header: dict[str, Any] = {"version": VERSION, "households": sorted(model.households)}
    arrays: Arrays = {}
    for kind in ("gate", "judge"):
        part, thresholds = getattr(model.engine, kind), getattr(model.engine, f"{kind}_thresholds")
        policy = getattr(model, f"{kind}_policy")
        header[kind] = {"spec": part.spec, "thresholds": asdict(thresholds), "policy": asdict(policy)}
        arrays |= {f"{kind}/{name}": array for name, array in part.arrays.items()}
    draft = Path(f"{os.fspath(path)}.{os.getpid()}.draft")
    try:
        draft.write_bytes(pack_arrays({HEADER: np.frombuffer(json.dumps(header).encode(), np.uint8), **arrays}))
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def load_model(source: str | os.PathLike[str] | IO[bytes]) -> SavedModel:
    """From a path or an open file. Nothing in it is run. Raises ModelFileError, a ValueError, with the cause."""
    is_path = isinstance(source, str | os.PathLike)
    name = str(source if is_path else getattr(source, "name", "The file"))
    try:
        with Path(source).open("rb") if isinstance(source, str | os.PathLike) else nullcontext(source) as file:
            content = file.read(MAX_MODEL_BYTES + 1)
    except OSError as error:
        raise ModelFileError(f"{name} cannot be read: {error.strerror}.") from error
    if len(content) > MAX_MODEL_BYTES:
        raise ModelFileError(f"{name} is too large for a model: the limit is {MAX_MODEL_BYTES // 10**6} MB.")
    # The header is the archive's first member, so that even a file that is cut short says what it was.
    if not content.startswith(b"PK") or HEADER.encode() not in content[:100]:
        raise ModelFileError(f"{name} {FOREIGN}")
    try:
        with ZipFile(io.BytesIO(content)) as archive:
            members = archive.infolist()
            # Packed or overlapping members could unpack to any size.
            if any(m.compress_type != ZIP_STORED for m in members) or sum(m.file_size for m in members) > len(content):
                raise BadZipFile
            if archive.testzip():
                raise BadZipFile
        arrays = unpack_arrays(content)
        header = json.loads(arrays.pop(HEADER).tobytes())
        version = int(header["version"])
    except (BadZipFile, EOFError, LookupError, MemoryError, OSError, RuntimeError, TypeError, ValueError) as error:
        raise ModelFileError(f"{name} is damaged or cut short. Copy it again, or fit it again.") from error
    if version > VERSION:
        raise ModelFileError(f"{name} was saved by a later BuddyBird. Upgrade to use it.")
    try:
        return _built(header, arrays)
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise ModelFileError(f"{name} holds a model that this BuddyBird cannot run ({error!r}).") from error


def _built(header: dict[str, Any], arrays: Arrays) -> SavedModel:
    def part(kind: str) -> tuple[dict[str, Any], Arrays]:
        own = {name.removeprefix(f"{kind}/"): array for name, array in arrays.items() if name.startswith(f"{kind}/")}
        return header[kind]["spec"], own

    gate, judge = Gate(*part("gate")), Judge(*part("judge"))
    thresholds = [Thresholds(**header[kind]["thresholds"]) for kind in ("gate", "judge")]
    policies = [SavedPolicy(**header[kind]["policy"]) for kind in ("gate", "judge")]
    # These read most of a spec and its arrays, so that what is missing shows now and not at the first sound.
    _ = gate.title, gate.licence, gate.thresholds(policies[0].caps)
    _ = judge.title, judge.licence, judge.thresholds(policies[1].caps)
    engine = Engine(gate, thresholds[0], judge, thresholds[1])
    return SavedModel(engine, policies[0], policies[1], tuple(map(str, header["households"])))
