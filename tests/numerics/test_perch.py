"""Perch's two loaders, on tiny models with its signature: each embeds a window as its first 1,536 samples."""

import numpy as np
import onnx
import pytest

from buddybird.audio.decode import SAMPLE_RATE
from buddybird.encoders.features import ClipFeatures
from buddybird.encoders.perch import WINDOW, windows
from gating.embedders import Embedder

GRAPH = """
<ir_version: 9, opset_import: ["" : 18]>
perch (float[batch, 160000] inputs) => (float[batch, 1536] embedding, float[batch, 1536] label)
<int64[1] start = {0}, int64[1] stop = {1536}, int64[1] axis = {1}>
{
    embedding = Slice(inputs, start, stop, axis)
    label = Neg(embedding)
}
"""


def save_onnx(folder):
    folder.mkdir(parents=True)
    onnx.save(onnx.parser.parse_model(GRAPH), folder / "perch_v2.onnx")


def save_tensorflow(folder):
    tensorflow = pytest.importorskip("tensorflow")
    module = tensorflow.Module()
    signature = [tensorflow.TensorSpec([None, WINDOW], name="inputs")]
    module.embed = tensorflow.function(lambda inputs: {"embedding": inputs[:, :1536]}, input_signature=signature)
    tensorflow.saved_model.save(module, str(folder), signatures={"serving_default": module.embed})


def sound(seconds):
    return np.random.default_rng(0).normal(0, 0.1, int(seconds * SAMPLE_RATE)).astype(np.float32)


@pytest.mark.parametrize(("seconds", "count"), [(1, 1), (5, 1), (6, 2), (7.5, 2), (10.5, 4)])
def test_windows_cover_the_clip_at_the_studys_peak(seconds, count):
    cut = windows(sound(seconds))
    assert cut.shape == (count, WINDOW)
    assert np.abs(cut).max() == pytest.approx(0.25)
    assert cut[-1, -100:].any() == (seconds >= 5)


@pytest.mark.parametrize(("name", "save"), [("perch-onnx", save_onnx), ("perch-tensorflow", save_tensorflow)])
def test_an_embedding_is_the_mean_over_windows(weights, name, save):
    save(weights / name)
    embedding = Embedder.named(name).embed(ClipFeatures(sound(8)))
    np.testing.assert_allclose(embedding, windows(sound(8))[:, :1536].mean(axis=0), atol=1e-6)
