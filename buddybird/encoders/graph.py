"""A small vocabulary for writing an encoder as an ONNX graph. Every tensor is [frames, channels]."""

import math
from functools import partial
from typing import Any

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper

from buddybird.encoders.levels import Levels

CONTRIB = "com.microsoft"
MOST_STEPS = np.array(127, dtype=np.float32)
ZERO_POINT = np.array(128, dtype=np.uint8)
BLOCK = 4


def array(tensor: torch.Tensor) -> np.ndarray:
    return tensor.detach().float().numpy()


def integers(*values: int) -> np.ndarray:
    return np.array(values, dtype=np.int64)


class Graph:
    """With `int8`, matrix products run on 8-bit weights and activations. Layers that have `levels` are balanced.

    Weights of up to 63 `weight_steps` cannot overflow x86's fast signed products, so ONNX Runtime keeps to those.
    """

    def __init__(self, *, int8: bool, weight_steps: int = 127) -> None:
        self.int8 = int8
        self.weight_steps = np.array(weight_steps, dtype=np.float32)
        self.levels: Levels = {}
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []

    def op(self, kind: str, *inputs: str | np.ndarray, **attributes: Any) -> str:
        return self._node(kind, inputs, 1, attributes)[0]

    def linear(self, frames: str, *layers: torch.nn.Linear) -> str:
        """Several layers give their outputs side by side, from one product."""
        weight = np.concatenate([array(layer.weight) for layer in layers]).T
        bias = np.concatenate([_bias(layer) for layer in layers])
        frames, weight = self._balanced(frames, weight, layers[0])
        return self._product(frames, weight, bias, self._peaks(frames) if self.int8 else None)

    def convolution(self, frames: str, layer: torch.nn.Conv1d, *, exact: bool = False) -> str:
        """As one product over gathered windows: ONNX Runtime's 8-bit products far outrun its convolutions."""
        weight = array(layer.weight).transpose(2, 1, 0).reshape(-1, layer.out_channels)
        frames, weight = self._balanced(frames, weight, layer)
        if padding := int(layer.padding[0]):
            frames = self.op("Pad", frames, integers(padding, 0, padding, 0))
        peaks = None
        if self.int8 and not exact:
            peaks = self.op("ReduceMax", self.windows(self._peaks(frames), layer), integers(1))
        return self._product(self.windows(frames, layer), weight, _bias(layer), peaks)

    def windows(self, frames: str, layer: torch.nn.Conv1d) -> str:
        """[positions, kernel * channels]: what the layer sees at each position."""
        return self._windows(frames, layer.kernel_size[0], layer.stride[0])

    def long_convolution(self, frames: str, layer: torch.nn.Conv1d) -> str:
        """A grouped one that keeps the length, in 8 bits with one scale, which suits frames of an even level.

        Each row of a group's product gives BLOCK frames, so that far fewer of its long windows are gathered.
        """
        kernel, width = layer.kernel_size[0], layer.in_channels // layer.groups
        span = math.ceil((kernel - 1) / BLOCK) + 1
        ragged = self.op("Mod", self.op("Neg", self.length(frames)), integers(BLOCK))
        after = self.op("Add", ragged, integers((span - 1) * BLOCK - kernel // 2))
        padded = self.op("Pad", frames, self.op("Concat", integers(kernel // 2, 0), after, integers(0), axis=0))
        step = self.op("Div", self.op("ReduceMax", self._peaks(frames), keepdims=0), MOST_STEPS)
        small = self.op("QuantizeLinear", padded, step, ZERO_POINT)
        groups = self._node("Split", [small], layer.groups, {"axis": 1, "num_outputs": layer.groups})
        outputs = []
        for group, weight in zip(groups, np.split(array(layer.weight), layer.groups), strict=True):
            taps = np.pad(weight.transpose(2, 1, 0), [(0, span * BLOCK - kernel), (0, 0), (0, 0)])
            shifted = np.concatenate([np.roll(taps, shift, axis=0) for shift in range(BLOCK)], axis=2)
            rows = self._windows(self.op("Reshape", group, integers(-1, BLOCK * width)), span, 1)
            product = self._small_product(rows, step, shifted.reshape(-1, BLOCK * width))
            outputs.append(self.op("Reshape", product, integers(-1, width)))
        joined = self.op("Slice", self.op("Concat", *outputs, axis=1), integers(0), self.length(frames))
        return self.op("Add", joined, _bias(layer))

    def length(self, frames: str) -> str:
        return self.op("Shape", frames, end=1)

    def gelu(self, frames: str) -> str:
        return self.op("Gelu", frames)

    def norm(self, frames: str, layer: torch.nn.LayerNorm) -> str:
        return self.op("LayerNormalization", frames, array(layer.weight), array(layer.bias), epsilon=layer.eps)

    def attention(self, frames: str, block: Any) -> str:
        projected = self.linear(frames, block.q_proj, block.k_proj, block.v_proj)
        heads = self._node("Split", [self.op("Unsqueeze", projected, integers(0))], 3, {"axis": 2, "num_outputs": 3})
        mixed = self.op("MultiHeadAttention", *heads, num_heads=block.num_heads, domain=CONTRIB)
        return self.linear(self.op("Squeeze", mixed, integers(0)), block.out_proj)

    def local_attention(self, frames: str, block: Any, bias: np.ndarray) -> str:
        """In blocks of frames, so the cost grows only with the length. `bias` is [heads, block, block + reach]."""
        size, span = bias.shape[1:]
        length, last = self.length(frames), self.op("Sub", self.length(frames), integers(1))
        starts = self.op("Range", np.array(0), self.op("Squeeze", length), np.array(size))
        asking, asked = (
            self.op("Add", self.op("Unsqueeze", starts, integers(1)), steps)
            for steps in (np.arange(size), np.arange(span) - (span - size) // 2)
        )
        asking_within, asked_within = (
            self.op("Max", self.op("Min", rows, last), integers(0)) for rows in (asking, asked)
        )
        projected = self.linear(frames, block.q_proj, block.k_proj, block.v_proj)
        parts = self._node("Split", [projected], 3, {"axis": 1, "num_outputs": 3})
        heads = map(partial(self.op, "Gather"), parts, (asking_within, asked_within, asked_within))
        exists = self.op("Cast", self.op("Equal", asked, asked_within), to=onnx.TensorProto.INT32)
        mixed = self.op("MultiHeadAttention", *heads, "", exists, bias[None], num_heads=block.num_heads, domain=CONTRIB)
        joined = self.op("Slice", self.op("Flatten", mixed, axis=2), integers(0), length)
        return self.linear(joined, block.out_proj)

    def feed_forward(self, frames: str, widen: torch.nn.Linear, narrow: torch.nn.Linear) -> str:
        return self.linear(self.gelu(self.linear(frames, widen)), narrow)

    def model(self, source: str, outputs: list[str]) -> onnx.ModelProto:
        def described(name: str) -> onnx.ValueInfoProto:
            return helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [None, None])

        graph = helper.make_graph(
            self._nodes, "encoder", [described(source)], [described(name) for name in outputs], self._constants
        )
        opsets = [helper.make_opsetid("", 20), helper.make_opsetid(CONTRIB, 1)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=9)

    def _balanced(self, frames: str, weight: np.ndarray, layer: torch.nn.Module) -> tuple[str, np.ndarray]:
        """The same product, with each channel's size shared between its activations and its weights (SmoothQuant).

        A few loud channels would otherwise leave the others hardly any of a row's 8 bits.
        """
        if layer not in self.levels:
            return frames, weight
        by_channel = weight.reshape(-1, len(self.levels[layer]), weight.shape[1])
        sizes = self.levels[layer], np.sqrt(np.square(by_channel).mean(axis=(0, 2)))
        activations, weights = (np.maximum(size, 0.1 * np.median(size) + 1e-12) for size in sizes)
        # Powers of two, so that machines whose levels differ in the last digits still write the same graph.
        factors = np.exp2(np.round(np.log2(activations / weights) / 2))
        return self.op("Mul", frames, 1 / factors), (by_channel * factors[:, None]).reshape(weight.shape)

    def _windows(self, frames: str, kernel: int, stride: int) -> str:
        limit = self.op("Squeeze", self.op("Sub", self.length(frames), integers(kernel - 1)))
        starts = self.op("Range", np.array(0), limit, np.array(stride))
        rows = self.op("Add", self.op("Unsqueeze", starts, integers(1)), np.arange(kernel))
        return self.op("Flatten", self.op("Gather", frames, rows))

    def _peaks(self, frames: str) -> str:
        highest, lowest = (self.op(kind, frames, integers(1)) for kind in ("ReduceMax", "ReduceMin"))
        return self.op("Max", highest, self.op("Neg", lowest), np.array(1e-12, dtype=np.float32))

    def _product(self, rows: str, weight: np.ndarray, bias: np.ndarray, peaks: str | None) -> str:
        """Given each row's peak, the product runs in 8 bits.

        Every row has its own scale: one for a whole clip would spend all the bits on its few
        extreme frames, which leaves wav2vec2's output unrecognisable.
        """
        if peaks is None:
            return self.op("Gemm", rows, weight, bias)
        steps = self.op("Div", peaks, MOST_STEPS)
        zeros = self.op("Expand", ZERO_POINT, self.length(rows))
        small = self.op("QuantizeLinear", rows, self.op("Squeeze", steps, integers(1)), zeros, axis=0)
        product = self.op("Mul", self._small_product(small, np.array(1, dtype=np.float32), weight), steps)
        return self.op("Add", product, bias) if bias.any() else product

    def _small_product(self, rows: str, step: str | np.ndarray, weight: np.ndarray) -> str:
        weight_steps = np.maximum(np.abs(weight).max(axis=0), 1e-12) / self.weight_steps
        small_weight = np.round(weight / weight_steps).astype(np.int8)
        return self.op("MatMulIntegerToFloat", rows, small_weight, step, weight_steps, ZERO_POINT, domain=CONTRIB)

    def _node(self, kind: str, inputs: Any, count: int, attributes: dict[str, Any]) -> list[str]:
        outputs = [f"{kind}_{len(self._nodes)}_{index}" for index in range(count)]
        self._nodes.append(helper.make_node(kind, [self._name(value) for value in inputs], outputs, **attributes))
        return outputs

    def _name(self, value: str | np.ndarray) -> str:
        if isinstance(value, str):
            return value
        self._constants.append(numpy_helper.from_array(value, f"constant_{len(self._constants)}"))
        return self._constants[-1].name


def _bias(layer: torch.nn.Linear | torch.nn.Conv1d) -> np.ndarray:
    return np.zeros(len(layer.weight), dtype=np.float32) if layer.bias is None else array(layer.bias)
