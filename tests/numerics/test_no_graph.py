import numpy as np
import torch
import transformers

from buddybird.encoders.encoder import Encoder


def test_an_architecture_with_no_graph_runs_in_torch(weights, compiled_here):
    sizes = {"hidden_size": 32, "num_hidden_layers": 3, "num_attention_heads": 2, "intermediate_size": 48}
    model = transformers.WavLMModel(transformers.WavLMConfig(**sizes, conv_dim=[16] * 7)).eval()
    model.save_pretrained(weights / "hubert")
    sound = np.random.default_rng(0).standard_normal(16_000, dtype=np.float32)
    with torch.no_grad():
        expected = torch.cat(model(torch.tensor(sound[None]), output_hidden_states=True).hidden_states[:3])

    np.testing.assert_allclose(Encoder.named("hubert:2").encode(sound), expected, atol=1e-4)
