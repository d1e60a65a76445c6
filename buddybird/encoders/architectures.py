"""The first layers of each encoder family as a graph. State n is transformers' `hidden_states[n]`."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from onnx import TensorProto

from buddybird.encoders.graph import Graph, array, integers
from buddybird.encoders.network import REACH, Network

if TYPE_CHECKING:  # transformers takes seconds to import, and the shipped encoder needs none of it.
    from buddybird.encoders.pretrained import Pretrained

ATTENTION_BLOCK = 24


def whisper_states(graph: Graph, power: str, pretrained: "Pretrained") -> list[str]:
    model, depth = pretrained.model, pretrained.depth
    mel = _log_mel(graph, power, pretrained.extractor.mel_filters.astype(np.float32))
    frames = graph.gelu(graph.convolution(mel, model.conv1, exact=True))
    frames = graph.gelu(graph.convolution(frames, model.conv2))
    positions = graph.op("Slice", array(model.embed_positions.weight), integers(0), graph.length(frames))
    return _whisper_layers(graph, graph.op("Add", frames, positions), model.layers[:depth], graph.attention)


def shipped_states(graph: Graph, mel: str, network: Network, depth: int) -> list[str]:
    def attention(frames: str, block: Any) -> str:
        return graph.local_attention(frames, block, array(block.bias(ATTENTION_BLOCK + 2 * REACH))[:, REACH:-REACH])

    frames = graph.gelu(graph.convolution(mel, network.conv1, exact=True))
    frames = graph.op("Add", graph.gelu(graph.convolution(frames, network.conv2)), array(network.offset))
    return _whisper_layers(graph, frames, network.layers[:depth], attention)


def _whisper_layers(graph: Graph, frames: str, layers: Any, attention: Callable[[str, Any], str]) -> list[str]:
    states = [frames]
    for layer in layers:
        attended = attention(graph.norm(states[-1], layer.self_attn_layer_norm), layer.self_attn)
        frames = graph.op("Add", states[-1], attended)
        fed = graph.feed_forward(graph.norm(frames, layer.final_layer_norm), layer.fc1, layer.fc2)
        states.append(graph.op("Add", frames, fed))
    return states


def is_base_wav2vec(config: Any) -> bool:
    """Whether `wav2vec_states` describes this model, as it does every preset of the family."""
    return (
        config.model_type in ("wav2vec2", "hubert")
        and config.feat_extract_norm == "group"
        and config.hidden_act == config.feat_extract_activation == "gelu"
        and not config.do_stable_layer_norm
        and not getattr(config, "conv_pos_batch_norm", False)
    )


def wav2vec_states(graph: Graph, waveform: str, pretrained: "Pretrained") -> list[str]:
    model, depth = pretrained.model, pretrained.depth
    if pretrained.extractor.do_normalize:
        waveform = graph.op("LayerNormalization", waveform, _number(1), axis=0, epsilon=1e-7)
    first, *others = model.feature_extractor.conv_layers
    frames = graph.gelu(_normalised_filters(graph, waveform, first.conv, first.layer_norm))
    for layer in others:
        frames = graph.gelu(graph.convolution(frames, layer.conv))
    if hasattr(model.feature_projection, "layer_norm"):
        frames = graph.norm(frames, model.feature_projection.layer_norm)
    frames = graph.linear(frames, model.feature_projection.projection)
    frames = graph.op("Add", frames, _relative_positions(graph, frames, model.encoder.pos_conv_embed.conv))
    states = [graph.norm(frames, model.encoder.layer_norm)]
    for layer in model.encoder.layers[:depth]:
        attended = graph.attention(states[-1], layer.attention)
        frames = graph.norm(graph.op("Add", states[-1], attended), layer.layer_norm)
        fed = graph.feed_forward(frames, layer.feed_forward.intermediate_dense, layer.feed_forward.output_dense)
        states.append(graph.norm(graph.op("Add", frames, fed), layer.final_layer_norm))
    return states


def _normalised_filters(graph: Graph, waveform: str, conv: torch.nn.Conv1d, norm: torch.nn.GroupNorm) -> str:
    """The first convolution with its norm over time folded in.

    Each filter's variance follows from the windows' small covariance, which spares three passes
    over the model's largest tensor.
    """
    filters = array(conv.weight)[:, 0].T
    windows = graph.windows(waveform, conv)
    centred = graph.op("Sub", windows, graph.op("ReduceMean", windows, integers(0)))
    # In float32, the variance of a filter that rejects most of the signal drowns in rounding.
    precise = graph.op("Cast", centred, to=TensorProto.DOUBLE)
    scatter = graph.op("MatMul", graph.op("Transpose", precise), precise)
    squares = graph.op("Mul", graph.op("MatMul", scatter, filters.astype(np.float64)), filters.astype(np.float64))
    total = graph.op("Cast", graph.op("ReduceSum", squares, integers(0)), to=TensorProto.FLOAT)
    variance = graph.op("Div", total, graph.op("Cast", graph.length(windows), to=TensorProto.FLOAT))
    deviation = graph.op("Sqrt", graph.op("Add", variance, _number(norm.eps)))
    return graph.op("Gemm", centred, graph.op("Div", filters * array(norm.weight), deviation), array(norm.bias))


def _relative_positions(graph: Graph, frames: str, conv: Any) -> str:
    if graph.levels:  # In plain `int8`, this layer stays exact.
        return graph.gelu(graph.long_convolution(frames, conv))
    channels_first = graph.op("Unsqueeze", graph.op("Transpose", frames), integers(0))
    kernel = conv.kernel_size[0]
    pads = [kernel // 2, (kernel - 1) // 2]
    convolved = graph.op("Conv", channels_first, array(conv.weight), array(conv.bias), group=conv.groups, pads=pads)
    return graph.gelu(graph.op("Transpose", graph.op("Squeeze", convolved, integers(0))))


def _log_mel(graph: Graph, power: str, filters: np.ndarray) -> str:
    mel = graph.op("Max", graph.op("MatMul", power, filters), _number(1e-10))
    bels = graph.op("Div", graph.op("Log", mel), _number(np.log(10)))
    floored = graph.op("Max", bels, graph.op("Sub", graph.op("ReduceMax", bels), _number(8)))
    return graph.op("Div", graph.op("Add", floored, _number(4)), _number(4))


def _number(value: float) -> np.ndarray:
    return np.array([value], dtype=np.float32)
