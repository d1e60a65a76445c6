from evaluation.models.datasets import (
    ArchivePiece,
    Dataset,
    DatasetRecording,
    Feature,
    FittedOn,
    Item,
    LongRecording,
    Placement,
    Side,
)
from evaluation.models.jobs import Chunk, Job, LiveModel, ShadowClip

__all__ = [
    "ArchivePiece",
    "Chunk",
    "Dataset",
    "DatasetRecording",
    "Feature",
    "FittedOn",
    "Item",
    "Job",
    "LiveModel",
    "LongRecording",
    "Placement",
    "ShadowClip",
    "Side",
]
