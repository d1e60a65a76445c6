"""The shipped encoder in torch: Whisper's first layers, made narrower and deaf to all but their surroundings.

Attention reaches REACH frames each way and knows only how far apart two frames are. So a frame is
the same wherever it lies in a recording, and however that is cut into pieces.
"""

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


def by_head(frames: torch.Tensor) -> torch.Tensor:
    """[scenes, heads, frames, values]"""
    return frames.unflatten(2, (HEADS, -1)).transpose(1, 2)
