"""Storing a model of any kind, and reading it back."""

import hashlib
import json
from typing import Any, Protocol

from django.core.files.base import ContentFile

from buddybird.common.outages import read_stored, using_storage
from buddybird.fitting.fitted import Arrays, pack_arrays, unpack_arrays
from buddybird.registry.models import ModelVersion


class Storable(Protocol):
    @property
    def spec(self) -> dict[str, Any]: ...
    @property
    def arrays(self) -> Arrays: ...
    @property
    def title(self) -> str: ...
    @property
    def licence(self) -> str: ...
    @property
    def servable(self) -> bool: ...
    @property
    def calibrated(self) -> bool: ...


def register_version(*, kind: str, model: Storable, **fields: Any) -> ModelVersion:
    """The version for `model`. Registering the same model again gives the same version."""
    digest = hashlib.sha256(json.dumps([kind, model.spec], sort_keys=True).encode())
    for name, array in sorted(model.arrays.items()):
        digest.update(f"{name} {array.dtype} {array.shape}".encode() + array.tobytes())
    if known := ModelVersion.objects.filter(digest=digest.hexdigest()).first():
        return known
    version = ModelVersion(
        kind=kind,
        title=model.title[:200],
        licence=model.licence,
        servable=model.servable,
        calibrated=model.calibrated,
        spec=model.spec,
        digest=digest.hexdigest(),
        **fields,
    )
    packed = pack_arrays(model.arrays)
    with using_storage():
        version.arrays.save(f"{version.digest}.npz", ContentFile(packed), save=False)
    version.save()
    return version


def arrays_of(version: ModelVersion) -> Arrays:
    return unpack_arrays(read_stored(version.arrays))
