"""The network's first weights, taken from Whisper so that it starts out hearing nearly as Whisper does."""

from typing import Any

import torch
from torch.nn import functional

from buddybird.encoders.network import FEED_FORWARD, REACH, Layer, Network, by_head

# Whisper's first positions are special to it, so the sample is laid at others.
POSITIONS = range(20, 320)


@torch.no_grad()
def inherited(whisper: Any, mel: torch.Tensor) -> Network:
    """`whisper` is transformers' encoder, and `mel` a sample of [scenes, steps, bands] to compare the two on."""
    network = Network()
    network.conv1.load_state_dict(whisper.conv1.state_dict())
    network.conv2.load_state_dict(whisper.conv2.state_dict())
    ours = network(mel)[0]
    starts = torch.linspace(POSITIONS.start, POSITIONS.stop, len(mel)).long()
    positions = whisper.embed_positions.weight[starts[:, None] + torch.arange(ours.shape[1])]
    network.offset.copy_(positions.mean(dim=(0, 1)))
    theirs, ours = ours + positions, ours + network.offset
    for layer, source in zip(network.layers, whisper.layers, strict=False):
        kept = {name: value for name, value in source.state_dict().items() if not name.startswith("fc")}
        layer.load_state_dict(kept, strict=False)
        layer.self_attn.distance_bias.copy_(_by_distance(layer, theirs) - _by_distance(layer, ours))
        layer.self_attn.distance_bias -= layer.self_attn.distance_bias.mean(dim=1, keepdim=True)
        _narrow(layer, source, layer.final_layer_norm(ours + layer.self_attn(layer.self_attn_layer_norm(ours))))
        theirs, ours = source(theirs, None), layer(ours)
    return network


def _by_distance(layer: Layer, frames: torch.Tensor) -> torch.Tensor:
    """[heads, distances]: the mean logit of attention."""
    normed = layer.self_attn_layer_norm(frames)
    query, key = by_head(layer.self_attn.q_proj(normed)), by_head(layer.self_attn.k_proj(normed))
    logits = query @ key.mT / query.shape[-1] ** 0.5
    return torch.stack([logits.diagonal(step, 2, 3).mean(dim=(0, 2)) for step in range(-REACH, REACH + 1)], dim=1)


def _narrow(layer: Layer, source: Any, frames: torch.Tensor) -> None:
    """Keeps the units that matter most, and has them make up for the others by least squares."""
    active = functional.gelu(source.fc1(frames.flatten(0, 1)))
    kept = (active.std(dim=0) * source.fc2.weight.norm(dim=0)).topk(FEED_FORWARD).indices
    layer.fc1.load_state_dict({"weight": source.fc1.weight[kept], "bias": source.fc1.bias[kept]})
    wanted, active, weight = source.fc2(active), active[:, kept], source.fc2.weight[:, kept]
    centred = active - active.mean(dim=0)
    scatter = centred.T @ centred
    ridge = 0.02 * scatter.diagonal().mean() * torch.eye(FEED_FORWARD)
    weight = weight + torch.linalg.solve(scatter + ridge, centred.T @ (wanted - active @ weight.T)).T
    layer.fc2.load_state_dict({"weight": weight, "bias": (wanted - active @ weight.T).mean(dim=0)})
