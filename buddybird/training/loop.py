"""The training loop. It saves as it goes, and resumes from its checkpoint."""

import math
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import torch
from torch import nn

from buddybird.encoders.download import model_folder
from buddybird.encoders.encoder import Encoder
from buddybird.encoders.pretrained import Pretrained
from buddybird.encoders.spectra import levelled_mel
from buddybird.training.corpus import Corpus
from buddybird.training.inheritance import inherited
from buddybird.training.objective import TrainedHeads, losses
from buddybird.training.scenes import TrainingScene, draw_scenes

PARENT = "whisper-base:4"
BODY_RATE, HEAD_RATE, DISTANCE_RATE = 1.6e-4, 1e-3, 5e-3
WARM_UP_STEPS = 50
SAVED_EVERY = 50
SAMPLE_BATCHES = 6


def train(
    corpus: Corpus, steps: int, checkpoint: Path, report: Callable[[int, dict[str, float]], None]
) -> nn.ModuleDict:
    """Gives `network` and `heads`. Each step's scenes follow from its number."""
    model = _untrained(corpus)
    distances = [value for name, value in model.named_parameters() if name.endswith("distance_bias")]
    body = [value for name, value in model.network.named_parameters() if not name.endswith("distance_bias")]
    groups = [(body, BODY_RATE), (list(model.heads.parameters()), HEAD_RATE), (distances, DISTANCE_RATE)]
    optimiser = torch.optim.Adam([{"params": values} for values, _ in groups], betas=(0.9, 0.98), fused=True)
    done = 0
    if checkpoint.exists():
        saved = torch.load(checkpoint, weights_only=True)
        model.load_state_dict(saved["model"])
        optimiser.load_state_dict(saved["optimiser"])
        done = saved["step"]
    for step in range(done + 1, steps + 1):
        for group, (_, rate) in zip(optimiser.param_groups, groups, strict=True):
            group["lr"] = rate * min(step / WARM_UP_STEPS, 1, 0.02 + math.sin(math.pi / 2 * (1 - step / steps)) * 1.2)
        scenes = draw_scenes(corpus, np.random.default_rng([1, step]))
        parts = losses(*model.heads(model.network(_mel(scenes))), scenes)
        optimiser.zero_grad()
        torch.stack(list(parts.values())).sum().backward()
        nn.utils.clip_grad_norm_(model.parameters(), 5.0, error_if_nonfinite=True)
        optimiser.step()
        report(step, {name: part.item() for name, part in parts.items()})
        if step % SAVED_EVERY == 0 or step == steps:
            draft = checkpoint.with_suffix(".draft")
            torch.save({"model": model.state_dict(), "optimiser": optimiser.state_dict(), "step": step}, draft)
            draft.replace(checkpoint)
    return model


@torch.no_grad()
def _untrained(corpus: Corpus) -> nn.ModuleDict:
    torch.manual_seed(0)
    parent = Encoder.named(PARENT, "float32")
    mel = torch.cat([_mel(draw_scenes(corpus, np.random.default_rng([0, batch]))) for batch in range(SAMPLE_BATCHES)])
    network = inherited(Pretrained(model_folder(parent.preset, parent.revision), parent).model, mel)
    return nn.ModuleDict({"network": network, "heads": TrainedHeads(network(mel))})


def _mel(scenes: Sequence[TrainingScene]) -> torch.Tensor:
    return torch.from_numpy(np.stack([levelled_mel(scene.sound) for scene in scenes]))
