"""The model's sizes, each with the schedule that suits it. Imports no torch."""

from dataclasses import dataclass, replace

SPEAKER_WIDTH = 16
ACCENT_WIDTH = 8


@dataclass(frozen=True)
class Config:
    token_width: int
    instance_norm: bool
    dropout: float
    context_width: int
    sketch_layers: int
    flow_steps: int
    flow_layers: int
    flow_kernel: int
    flow_width: int
    predictor_layers: int
    predictor_width: int
    prior_scale: float
    optimiser: str
    learning_rate: float
    steps: int
    batch_frames: int
    hard_alignment_from: int
    binarisation_from: int
    disentangle: bool = True

    @property
    def text_width(self) -> int:
        return self.token_width + ACCENT_WIDTH


SMALL = Config(
    token_width=152,
    instance_norm=False,  # A single word is too short for it.
    dropout=0.1,
    context_width=96,
    sketch_layers=3,
    flow_steps=4,
    flow_layers=3,
    flow_kernel=3,
    flow_width=160,
    predictor_layers=2,
    predictor_width=64,
    prior_scale=1.0,
    optimiser="Adam",
    learning_rate=1e-3,
    steps=24_000,
    batch_frames=1_000,
    hard_alignment_from=1_000,
    binarisation_from=1_500,
)
# For a GPU and a few hours of speech.
MEDIUM = replace(
    SMALL,
    token_width=248,
    dropout=0.15,
    context_width=128,
    flow_steps=8,
    flow_layers=4,
    predictor_width=128,
    steps=12_000,
    batch_frames=16_000,
)
FULL = Config(
    token_width=512,
    instance_norm=True,
    dropout=0.5,
    context_width=528,
    sketch_layers=3,
    flow_steps=8,
    flow_layers=4,
    flow_kernel=5,
    flow_width=1024,
    predictor_layers=3,
    predictor_width=256,
    prior_scale=0.05,
    optimiser="RAdam",
    learning_rate=1e-4,
    steps=500_000,
    batch_frames=4_000,
    hard_alignment_from=20_000,
    binarisation_from=25_000,
)
SIZES = {"small": SMALL, "medium": MEDIUM, "full": FULL}
