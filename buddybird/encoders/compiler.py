"""Writes an encoder's graph. It runs as its own process, so that a worker never holds torch's memory."""

import json
import sys
from pathlib import Path

import onnx

from buddybird.encoders.architectures import is_base_wav2vec, shipped_states, wav2vec_states, whisper_states
from buddybird.encoders.download import ModelError
from buddybird.encoders.graph import Graph
from buddybird.encoders.levels import input_levels
from buddybird.encoders.network import WEIGHT_STEPS, load_network
from buddybird.encoders.runtime import GRAPH_FILE, GRAPH_INPUT
from buddybird.encoders.spec import EncoderSpec


def write_graph(encoder: EncoderSpec, weights: Path, target: Path) -> None:
    graph = Graph(int8=encoder.precision != "float32", weight_steps=WEIGHT_STEPS if encoder.is_local else 127)
    if encoder.is_local:
        states = shipped_states(graph, GRAPH_INPUT, load_network(weights), encoder.layer)
    else:
        states = _pretrained_states(graph, encoder, weights)
    if states:
        onnx.save(graph.model(GRAPH_INPUT, states), target / GRAPH_FILE, save_as_external_data=True, location="weights")


def _pretrained_states(graph: Graph, encoder: EncoderSpec, weights: Path) -> list[str]:
    """Empty for an architecture that architectures.py does not describe."""
    from buddybird.encoders.pretrained import Pretrained

    pretrained = Pretrained(weights, encoder)
    if (pretrained.family == "whisper") != (pretrained.model.config.model_type == "whisper"):
        raise ModelError(f"The model in {weights} does not have {encoder.preset}'s architecture.")
    if pretrained.family == "whisper":
        return whisper_states(graph, GRAPH_INPUT, pretrained)
    if is_base_wav2vec(pretrained.model.config):
        if encoder.precision == "int8-balanced":
            graph.levels = input_levels(pretrained)
        return wav2vec_states(graph, GRAPH_INPUT, pretrained)
    return []


if __name__ == "__main__":
    fields, source, destination = sys.argv[1:]
    try:
        write_graph(EncoderSpec(**json.loads(fields)), Path(source), Path(destination))
    except ModelError as error:
        sys.exit(str(error))
