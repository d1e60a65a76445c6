"""How loud each channel runs inside a wav2vec model, which its 8-bit graph needs to know."""

from typing import Any

import numpy as np
import torch

from buddybird.audio.decode import SAMPLE_RATE, Samples

Levels = dict[torch.nn.Module, np.ndarray]


def input_levels(pretrained: Any) -> Levels:
    """Each input channel's root mean square, for the layers in which the same channels are loud on any sound."""
    levels: Levels = {}

    def measure(layer: torch.nn.Module, given: tuple[torch.Tensor, ...]) -> None:
        time_axis = 1 if isinstance(layer, torch.nn.Conv1d) else 0
        levels[layer] = given[0][0].square().mean(time_axis).sqrt().numpy()

    layers = [block.conv for block in pretrained.model.feature_extractor.conv_layers]
    for block in pretrained.model.encoder.layers:
        layers += [block.attention.q_proj, block.feed_forward.intermediate_dense]
    hooks = [layer.register_forward_pre_hook(measure) for layer in layers]
    pretrained(_buzz())
    for hook in hooks:
        hook.remove()
    return levels


def _buzz() -> Samples:
    """Syllables of a sawtooth that rises from 100 to 800 Hz. Stored versions depend on it, so it must not change."""
    seconds = np.arange(3 * SAMPLE_RATE) / SAMPLE_RATE
    cycles = np.cumsum(100 * 2**seconds) / SAMPLE_RATE
    breath = 0.03 * np.random.RandomState(0).standard_normal(len(seconds))
    return ((2 * (cycles % 1) - 1 + breath) * np.sin(4 * np.pi * seconds) ** 2 / 2).astype(np.float32)
