"""Writes an encoder's graph. It runs as its own process, so that a worker never holds torch's memory."""

import json
import sys
from pathlib import Path

import onnx

from buddybird.encoders.architectures import is_base_wav2vec, shipped_states, wav2vec_states, whisper_states
from buddybird.encoders.download import ModelError
from buddybird.encoders.encoder import Encoder
from buddybird.encoders.graph import Graph
from buddybird.encoders.levels import input_levels
from buddybird.encoders.network import WEIGHT_STEPS, load_network
from buddybird.encoders.runtime import GRAPH_FILE, GRAPH_INPUT


def write_graph(encoder: Encoder, weights: Path, target: Path) -> None:
    graph = Graph(int8=encoder.precision != "float32", weight_steps=WEIGHT_STEPS if encoder.is_local else 127)
    if encoder.is_local:
        states = shipped_states(graph, GRAPH_INPUT, load_network(weights), encoder.layer)
    else:
        states = _pretrained_states(graph, encoder, weights)
    onnx.save(graph.model(GRAPH_INPUT, states), target / GRAPH_FILE, save_as_external_data=True, location="weights")


def _pretrained_states(graph: Graph, encoder: Encoder, weights: Path) -> list[str]:
    from buddybird.encoders.pretrained import Pretrained

    pretrained = Pretrained(weights, encoder)
    if pretrained.family == "whisper" and pretrained.model.config.model_type == "whisper":
        return whisper_states(graph, GRAPH_INPUT, pretrained)
    if pretrained.family == "wav2vec" and is_base_wav2vec(pretrained.model.config):
        if encoder.precision == "int8-balanced":
            graph.levels = input_levels(pretrained)
        return wav2vec_states(graph, GRAPH_INPUT, pretrained)
    raise ModelError(f"The model in {weights} does not have {encoder.preset}'s architecture.")


if __name__ == "__main__":
    fields, source, destination = sys.argv[1:]
    try:
        write_graph(Encoder(**json.loads(fields)), Path(source), Path(destination))
    except ModelError as error:
        sys.exit(str(error))
