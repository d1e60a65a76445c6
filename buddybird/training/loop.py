"""The training loop. It saves as it goes, and resumes from its checkpoint."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import torch
from torch import nn
from torch.optim.swa_utils import AveragedModel

from buddybird.encoders.download import model_folder
from buddybird.encoders.encoder import Encoder
from buddybird.encoders.network import save_network
from buddybird.encoders.pretrained import Pretrained
from buddybird.encoders.spectra import levelled_mel
from buddybird.training.corpus import Corpus
from buddybird.training.inheritance import inherited
from buddybird.training.objective import TrainedHeads, losses, side_by_side
from buddybird.training.scenes import TrainingScene, draw_scenes

PARENT = "whisper-base:4"
BODY_RATE, HEAD_RATE, DISTANCE_RATE = 1.2e-4, 1e-3, 5e-3
WARM_UP_STEPS = 50
# The weights are averaged over all steps but this share. A decaying rate would fit the training voices too closely.
UNAVERAGED_SHARE = 0.1
SAVED_EVERY = 50
SAMPLE_BATCHES = 6


def train(
    model: nn.ModuleDict,
    corpus: Corpus,
    steps: int,
    checkpoint: Path,
    report: Callable[[int, dict[str, float]], None],
    rate: float = 1.0,
    bfloat16: bool = False,
) -> None:
    """`model` has `network` and `heads`. Each step's scenes follow from its number."""
    model.to(device := "cuda" if torch.cuda.is_available() else "cpu")
    distances = [value for name, value in model.named_parameters() if name.endswith("distance_bias")]
    body = [value for name, value in model.network.named_parameters() if not name.endswith("distance_bias")]
    groups = [(body, BODY_RATE), (list(model.heads.parameters()), HEAD_RATE), (distances, DISTANCE_RATE)]
    optimiser = torch.optim.Adam([{"params": values} for values, _ in groups], betas=(0.9, 0.98), fused=True)
    average, done = AveragedModel(model), 0
    if checkpoint.exists():
        saved = torch.load(checkpoint, map_location=device, weights_only=True)
        model.load_state_dict(saved["model"])
        average.load_state_dict(saved["average"])
        optimiser.load_state_dict(saved["optimiser"])
        done = saved["step"]
    for step in range(done + 1, steps + 1):
        for group, (_, usual) in zip(optimiser.param_groups, groups, strict=True):
            group["lr"] = rate * usual * min(step / WARM_UP_STEPS, 1)
        rng = np.random.default_rng([1, step])
        scenes = draw_scenes(corpus, rng)
        with torch.autocast(device, torch.bfloat16, enabled=bfloat16):
            states = model.network(_mel(scenes).to(device))
        sounds, echoes, voices = model.heads([each.float() for each in states])
        parts = losses(sounds, echoes, voices, scenes, corpus.impostors(rng))
        optimiser.zero_grad()
        torch.stack(list(parts.values())).sum().backward()
        nn.utils.clip_grad_norm_(model.parameters(), 5.0, error_if_nonfinite=True)
        optimiser.step()
        if step > UNAVERAGED_SHARE * steps:
            average.update_parameters(model)
        if step % SAVED_EVERY == 0 or step == steps:
            draft = checkpoint.with_suffix(".draft")
            kept = {"model": model, "average": average, "optimiser": optimiser}
            torch.save({name: part.state_dict() for name, part in kept.items()} | {"step": step}, draft)
            draft.replace(checkpoint)
        report(step, {name: part.item() for name, part in parts.items()})
    model.load_state_dict(average.module.state_dict())
    model.cpu()


def save_model(model: nn.ModuleDict, folder: Path) -> None:
    save_network(model.network, folder)
    model.heads.folded().save(folder)


@torch.no_grad()
def untrained(corpus: Corpus) -> nn.ModuleDict:
    torch.manual_seed(0)
    parent = Encoder.named(PARENT, "float32")
    mel = torch.cat([_mel(draw_scenes(corpus, np.random.default_rng([0, batch]))) for batch in range(SAMPLE_BATCHES)])
    network = inherited(Pretrained(model_folder(parent.preset, parent.revision), parent).model, mel)
    features = side_by_side(network(mel))
    return nn.ModuleDict({"network": network, "heads": TrainedHeads(features.mean(dim=0), features.std(dim=0))})


def _mel(scenes: Sequence[TrainingScene]) -> torch.Tensor:
    return torch.from_numpy(np.stack([levelled_mel(scene.sound) for scene in scenes]))
