"""Writes an encoder's graph. It runs as its own process, so that a worker never holds torch's memory."""

import json
import sys
from pathlib import Path

import onnx

from buddybird.encoders.architectures import is_base_wav2vec, wav2vec_states, whisper_states
from buddybird.encoders.download import ModelError
from buddybird.encoders.encoder import Encoder
from buddybird.encoders.graph import Graph
from buddybird.encoders.levels import input_levels
from buddybird.encoders.pretrained import Pretrained
from buddybird.encoders.runtime import GRAPH_FILE, GRAPH_INPUT


def write_graph(encoder: Encoder, weights: Path, target: Path) -> None:
    pretrained = Pretrained(weights, encoder)
    graph = Graph(int8=encoder.precision != "float32")
    if pretrained.family == "whisper" and pretrained.model.config.model_type == "whisper":
        states = whisper_states(graph, GRAPH_INPUT, pretrained)
    elif pretrained.family == "wav2vec" and is_base_wav2vec(pretrained.model.config):
        if encoder.precision == "int8-balanced":
            graph.levels = input_levels(pretrained)
        states = wav2vec_states(graph, GRAPH_INPUT, pretrained)
    else:
        raise ModelError(f"The model in {weights} does not have {encoder.preset}'s architecture.")
    onnx.save(graph.model(GRAPH_INPUT, states), target / GRAPH_FILE, save_as_external_data=True, location="weights")


if __name__ == "__main__":
    fields, source, destination = sys.argv[1:]
    try:
        write_graph(Encoder(**json.loads(fields)), Path(source), Path(destination))
    except ModelError as error:
        sys.exit(str(error))
