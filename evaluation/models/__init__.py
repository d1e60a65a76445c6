from evaluation.models.datasets import Dataset, Feature, FittedOn, Item, Placement, Side
from evaluation.models.jobs import Chunk, Job, LiveModel

__all__ = ["Chunk", "Dataset", "Feature", "FittedOn", "Item", "Job", "LiveModel", "Placement", "Side"]
