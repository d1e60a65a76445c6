"""Trains RAD-MMM, and returns its ONNX graphs."""

from pathlib import Path

import torch
from torch import Tensor

from buddybird.voices.radmmm.config import Config
from buddybird.voices.radmmm.export import export_acoustic
from buddybird.voices.radmmm.flow import pair
from buddybird.voices.radmmm.model import RadMMM
from buddybird.voices.training.batches import Batches
from buddybird.voices.training.features import VARIANTS, Features
from buddybird.voices.training.loop import fit

WHITENING_BATCHES = 25
WHITENING_FRAMES = 4000


def train_acoustic(features: Features, config: Config, folder: Path) -> dict[str, bytes]:
    device = _start()
    batches = Batches(features, device)
    model = RadMMM(config, len(features.speakers) * len(VARIANTS), len(features.accents)).to(device)
    model.pitch_scale.fit(*batches.every_pitch())
    model.flow.mixes[0].whiten(_frame_pairs(batches))

    def loss_terms(step: int) -> dict[str, Tensor]:
        return model.loss_terms(batches.utterances(step, config.batch_frames), step)

    fit(model, optimiser_for(model, config), loss_terms, config.steps, folder / "acoustic.safetensors")
    return export_acoustic(model)


def optimiser_for(model: RadMMM, config: Config) -> torch.optim.Optimizer:
    # Adam scales ordinary decay up, until a dead channel's weights are zero and its weight norm divides by them.
    options = {"betas": (0.9, 0.98), "weight_decay": 1e-6, "decoupled_weight_decay": True}
    if config.optimiser == "Adam":
        options["fused"] = True
    return getattr(torch.optim, config.optimiser)(model.parameters(), config.learning_rate, **options)


def _frame_pairs(batches: Batches) -> Tensor:
    """[channels, pairs] of many batches, without their padding. One batch of words would be too few."""
    drawn = (batches.utterances(step, WHITENING_FRAMES) for step in range(WHITENING_BATCHES))
    mels = (mel[None, :, :count] for batch in drawn for mel, count in zip(batch.mel, batch.frame_counts, strict=True))
    return torch.cat([pair(mel)[0] for mel in mels], 1)


def _start() -> str:
    torch.manual_seed(0)
    if not torch.cuda.is_available():
        return "cpu"
    torch.set_float32_matmul_precision("high")
    return "cuda"
