"""The shipped encoder in torch: Whisper's first layers, made narrower and deaf to all but their surroundings.

Attention reaches REACH frames each way and knows only how far apart two frames are. So a frame is
the same wherever it lies in a recording, and however that is cut into pieces.
"""

from pathlib import Path

import numpy as np
import torch
from torch import nn
from torch.nn import functional

MELS = 80
WIDTH = 512
HEADS = 8
LAYERS = 4
FEED_FORWARD = 1024
REACH = 12
OUT_OF_REACH = -1e4
# Stored, a large layer has this many steps each side of zero, as in its graph.
WEIGHT_STEPS = 63
NETWORK_FILE = "network.npz"


class Attention(nn.Module):
    num_heads = HEADS

    def __init__(self) -> None:
        super().__init__()
        self.q_proj, self.v_proj, self.out_proj = (nn.Linear(WIDTH, WIDTH) for _ in range(3))
        self.k_proj = nn.Linear(WIDTH, WIDTH, bias=False)
        self.distance_bias = nn.Parameter(torch.zeros(HEADS, 2 * REACH + 1))

    def bias(self, frames: int) -> torch.Tensor:
        """[heads, frames, frames]"""
        distance = torch.arange(frames) - torch.arange(frames)[:, None]
        padded = functional.pad(self.distance_bias, (1, 1), value=OUT_OF_REACH)
        return padded[:, distance.clamp(-REACH - 1, REACH + 1) + REACH + 1]

    def forward(self, frames: torch.Tensor) -> torch.Tensor:
        query, key, value = (by_head(part(frames)) for part in (self.q_proj, self.k_proj, self.v_proj))
        mixed = functional.scaled_dot_product_attention(query, key, value, self.bias(frames.shape[1]))
        return self.out_proj(mixed.transpose(1, 2).flatten(2))


class Layer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.self_attn_layer_norm, self.final_layer_norm = nn.LayerNorm(WIDTH), nn.LayerNorm(WIDTH)
        self.self_attn = Attention()
        self.fc1, self.fc2 = nn.Linear(WIDTH, FEED_FORWARD), nn.Linear(FEED_FORWARD, WIDTH)

    def forward(self, frames: torch.Tensor) -> torch.Tensor:
        frames = frames + self.self_attn(self.self_attn_layer_norm(frames))
        return frames + self.fc2(functional.gelu(self.fc1(self.final_layer_norm(frames))))


class Network(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.conv1 = nn.Conv1d(MELS, WIDTH, 3, padding=1)
        self.conv2 = nn.Conv1d(WIDTH, WIDTH, 3, stride=2, padding=1)
        self.offset = nn.Parameter(torch.zeros(WIDTH))
        self.layers = nn.ModuleList(Layer() for _ in range(LAYERS))

    def forward(self, mel: torch.Tensor) -> list[torch.Tensor]:
        """From [scenes, steps, MELS], the input of the first layer and each one's output: [scenes, frames, WIDTH]."""
        convolved = functional.gelu(self.conv2(functional.gelu(self.conv1(mel.transpose(1, 2)))))
        states = [convolved.transpose(1, 2) + self.offset]
        for layer in self.layers:
            states.append(layer(states[-1]))
        return states


def save_network(network: Network, folder: Path) -> None:
    arrays = {}
    for name, tensor in network.state_dict().items():
        arrays[name] = weight = tensor.numpy()
        if name.endswith("weight") and weight.ndim > 1 and name != "conv1.weight":
            step = np.abs(weight).max(axis=tuple(range(1, weight.ndim)), keepdims=True) / WEIGHT_STEPS
            arrays |= {name: np.round(weight / step).astype(np.int8), f"{name}.step": step}
    np.savez_compressed(folder / NETWORK_FILE, allow_pickle=False, **arrays)


def load_network(folder: Path) -> Network:
    network = Network()
    with np.load(folder / NETWORK_FILE, allow_pickle=False) as arrays:
        weights = {name: arrays[name] * arrays.get(f"{name}.step", 1) for name in network.state_dict()}
    network.load_state_dict({name: torch.from_numpy(weight) for name, weight in weights.items()})
    return network.eval()


def by_head(frames: torch.Tensor) -> torch.Tensor:
    """[scenes, heads, frames, values]"""
    return frames.unflatten(2, (HEADS, -1)).transpose(1, 2)
