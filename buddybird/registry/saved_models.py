"""A model that was saved as a file, as versions like any other."""

from uuid import UUID

from buddybird.engine.saved import SavedModel
from buddybird.registry.models import Kind, ModelVersion, name_digest
from buddybird.registry.versions import register_version


def register_saved_model(*, model: SavedModel, file: str, by_id: UUID | None = None) -> list[ModelVersion]:
    """Its gate and its judge. Neither serves until it has been compared with the live one and promoted."""
    fitted_on = sorted(map(name_digest, model.households))
    fields = {"fitted_on": fitted_on, "note": file, "created_by_id": by_id}
    return [
        register_version(kind=Kind.GATE, model=model.engine.gate, **fields),
        register_version(kind=Kind.JUDGE, model=model.engine.judge, **fields),
    ]
