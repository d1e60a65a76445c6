"""Against plain transformers: real weights for Whisper, and tiny models of the same classes for the rest."""

from dataclasses import replace

import numpy as np
import pytest
import torch
import transformers

from buddybird.audio.decode import SAMPLE_RATE, decode
from buddybird.encoders.download import ModelError, model_folder
from buddybird.encoders.encoder import Encoder
from buddybird.encoders.features import ClipFeatures
from buddybird.encoders.graph import Graph
from buddybird.encoders.presets import PRESETS, parse_encoder
from buddybird.encoders.pretrained import Pretrained
from buddybird.encoders.runtime import open_session
from buddybird.practice.demo import demo_clips
from gating.embedders import Embedder
from judging.published import normalised

TINY = {"hidden_size": 32, "num_hidden_layers": 3, "num_attention_heads": 2, "intermediate_size": 48}
TINY_WAV2VEC = TINY | {"conv_dim": [16] * 7, "num_conv_pos_embeddings": 16, "num_conv_pos_embedding_groups": 4}


@pytest.fixture(scope="module")
def speech():
    return ClipFeatures(decode(demo_clips()[0].path)).samples


def hidden_states(model, **inputs):
    with torch.no_grad():
        return torch.cat(model.eval()(**inputs, output_hidden_states=True).hidden_states).numpy()


def test_contentvec_loads_from_a_bare_pytorch_file_and_takes_the_raw_waveform(weights, compiled_here, speech):
    model = transformers.HubertModel(transformers.HubertConfig(**TINY_WAV2VEC))
    model.config.save_pretrained(weights / "contentvec")
    torch.save(model.state_dict() | {"final_proj.bias": torch.zeros(8)}, weights / "contentvec/pytorch_model.bin")
    encoder = Encoder.named("contentvec:2", "float32")
    expected = hidden_states(model, input_values=torch.tensor(speech[None]))[:3]
    np.testing.assert_allclose(encoder.encode(speech), expected, atol=2e-3)
    np.testing.assert_allclose(Pretrained(weights / "contentvec", encoder)(speech), expected, atol=1e-4)

    (weights / "contentvec/config.json").write_text("{}")
    with pytest.raises(ModelError, match="other files"):
        replace(encoder, layer=1).encode(speech)


def test_wav2vec2_normalises_its_input_and_stays_close_in_8_bits(weights, compiled_here, speech):
    model = transformers.Wav2Vec2ForCTC(transformers.Wav2Vec2Config(**TINY_WAV2VEC, conv_bias=True))
    model.save_pretrained(weights / "wav2vec2")
    transformers.Wav2Vec2FeatureExtractor(do_normalize=True).save_pretrained(weights / "wav2vec2")
    standard = (speech - speech.mean()) / speech.std()
    expected = hidden_states(model.wav2vec2, input_values=torch.tensor(standard[None]))[2]
    frames = Encoder.named("wav2vec2:2").encode(speech)[-1]
    assert (normalised(frames) * normalised(expected)).sum(axis=1).mean() > 0.99


def test_balancing_keeps_quiet_channels_that_plain_8_bits_lose(weights, compiled_here, speech):
    torch.manual_seed(0)
    model = transformers.Wav2Vec2Model(transformers.Wav2Vec2Config(**TINY_WAV2VEC))
    first, second = model.feature_extractor.conv_layers[:2]
    first.layer_norm.weight.data[0] *= 1000
    second.conv.weight.data[:, 0] /= 1000
    model.save_pretrained(weights / "hubert")
    exact = normalised(hidden_states(model, input_values=torch.tensor(speech[None]))[2])

    def likeness(encoder):
        return (normalised(encoder.encode(speech)[-1]) * exact).sum(axis=1).mean()

    assert likeness(Encoder.named("hubert:2")) > 0.99
    assert likeness(Encoder.named("hubert:2", "int8")) < 0.9


@pytest.mark.parametrize("kernel", [7, 16])
def test_a_long_convolution_in_blocks_is_torchs_at_every_length(kernel):
    torch.manual_seed(0)
    layer, graph = torch.nn.Conv1d(12, 12, kernel, padding=kernel // 2, groups=3), Graph(int8=True)
    session = open_session(graph.model("frames", [graph.long_convolution("frames", layer)]).SerializeToString())

    for length in (*range(1, 10), 50):
        frames = torch.randn(length, 12)
        expected = layer(frames.T).T[:length].detach()
        np.testing.assert_allclose(session.run(None, {"frames": frames.numpy()})[0], expected, atol=0.03)


def test_a_gate_keeps_the_precision_that_it_was_fitted_with():
    stored_by_0_1_0 = {"name": "wav2vec2-960h:4", "revision": "abc"}

    assert Embedder(**stored_by_0_1_0).encoder.precision == "int8"
    assert Embedder(**stored_by_0_1_0, precision="int8-balanced").encoder.precision == "int8-balanced"


def test_w2v_bert_runs_only_the_layers_asked_for(weights, speech):
    model = transformers.Wav2Vec2BertModel(transformers.Wav2Vec2BertConfig(**TINY, output_hidden_size=32))
    extractor = transformers.SeamlessM4TFeatureExtractor()
    model.save_pretrained(weights / "w2v-bert")
    extractor.save_pretrained(weights / "w2v-bert")
    expected = hidden_states(model, **extractor(speech, sampling_rate=SAMPLE_RATE, return_tensors="pt"))[:3]
    np.testing.assert_allclose(Encoder.named("w2v-bert:2").encode(speech), expected, atol=1e-4)


def test_whisper_in_8_bits_stays_close_to_transformers(speech):
    encoder = Encoder.named("whisper-base")
    exact = Pretrained(model_folder(encoder.preset, encoder.revision), encoder)(speech)[:, : len(speech) // 320]
    for ours, theirs in zip(encoder.encode(speech), exact, strict=True):
        assert (normalised(ours) * normalised(theirs)).sum(axis=1).mean() > 0.98


@pytest.mark.parametrize("name", ["whisper-base", "mfcc"])
@pytest.mark.parametrize(("seconds", "slowed"), [(0.01, True), (3.9, True), (31, False)])
def test_frames_keep_time_at_any_length(name, seconds, slowed):
    encoder = replace(Encoder.named(name), slowed=slowed)
    states = encoder.encode(np.random.default_rng(0).normal(0, 0.1, int(seconds * SAMPLE_RATE)).astype(np.float32))
    assert states.shape[1] * encoder.frame_seconds == pytest.approx(max(seconds, 0.08), abs=0.04)
    assert np.isfinite(states).all()


def test_a_shallower_encoder_shares_the_deeper_ones_pass(speech):
    deep = Encoder.named("whisper-base:4")
    heard = ClipFeatures(speech, [deep])
    assert np.shares_memory(heard.states(replace(deep, layer=2)), heard.states(deep))


@pytest.mark.parametrize("shared", [False, True])
def test_the_pieces_of_a_long_clip_are_its_states(speech, shared):
    shallow, deep = (replace(Encoder.named(f"whisper-base:{layer}"), slowed=True) for layer in (1, 2))
    heard = ClipFeatures(np.resize(speech, 9 * SAMPLE_RATE), [shallow, deep] if shared else [shallow])

    pieces = list(heard.pieces(shallow))

    assert len(pieces) == (1 if shared else 3)
    np.testing.assert_allclose(np.concatenate(pieces, axis=1), heard.states(shallow), atol=1e-5)


@pytest.mark.parametrize(
    ("text", "cause"), [("whisper", "Choose from"), ("whisper-base:7", "0 to 6"), ("hubert:x", "'x'")]
)
def test_a_wrong_name_says_what_is_right(text, cause):
    with pytest.raises(ValueError, match=cause):
        parse_encoder(text)


def test_only_the_non_commercial_preset_is_kept_from_serving():
    assert [name for name, preset in PRESETS.items() if not preset.servable] == ["mhubert-147"]
