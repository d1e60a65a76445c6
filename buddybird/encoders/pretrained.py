"""Encoders in plain transformers: the source of the graphs, and the runtime on a GPU or where there is no graph."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers

from buddybird.audio.decode import SAMPLE_RATE, Samples
from buddybird.encoders.download import ModelError
from buddybird.encoders.presets import PRESETS
from buddybird.encoders.spec import EncoderSpec
from buddybird.encoders.spectra import whisper_frames


class Pretrained:
    def __init__(self, folder: Path, encoder: EncoderSpec, device: str = "cpu") -> None:
        # Unused heads (ContentVec's final projection, a CTC layer) are expected, and would be reported at length.
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        family, depth = PRESETS[encoder.preset].family, encoder.layer
        try:
            model, report = transformers.AutoModel.from_pretrained(
                folder, dtype=torch.float32, local_files_only=True, weights_only=True, output_loading_info=True
            )
        except Exception as error:  # Each weight format raises its own kind.
            raise ModelError(f"{folder} holds no model that transformers can load: {error}") from error
        if missing := [key for key in report["missing_keys"] if "masked_spec_embed" not in key]:
            raise ModelError(f"The weights in {folder} are incomplete: {missing[0]} is missing.")
        if depth > len(model.encoder.layers):
            raise ModelError(f"The model in {folder} has {len(model.encoder.layers)} layers, not {depth}.")
        model.encoder.layers = model.encoder.layers[: max(depth, 1)]
        self.family, self.depth, self.tail, self.device = family, depth, encoder.tail, device
        self.model: Any = (model.encoder if family == "whisper" else model).eval().to(device)
        self.extractor: Any = (
            transformers.AutoFeatureExtractor.from_pretrained(folder, local_files_only=True)
            if (folder / "preprocessor_config.json").exists()
            else transformers.Wav2Vec2FeatureExtractor(do_normalize=False)
        )

    @torch.inference_mode()
    def __call__(self, samples: Samples) -> np.ndarray:
        states = self._whisper(samples) if self.family == "whisper" else self._hidden_states(samples)
        return torch.cat(states[: self.depth + 1]).cpu().numpy()

    def _hidden_states(self, samples: Samples) -> list[torch.Tensor]:
        inputs = self.extractor(samples, sampling_rate=SAMPLE_RATE, return_tensors="pt").to(self.device)
        states: list[torch.Tensor] = []
        # Hooks, since `hidden_states` ends with a final norm in some models once their later layers are cut.
        layers = self.model.encoder.layers
        hooks = [layers[0].register_forward_pre_hook(lambda _, given: states.append(given[0]))]
        hooks += [layer.register_forward_hook(lambda _, __, made: states.append(_first(made))) for layer in layers]
        try:
            self.model(**inputs)
        finally:
            for hook in hooks:
                hook.remove()
        return states

    def _whisper(self, samples: Samples) -> list[torch.Tensor]:
        tailed = np.pad(samples, (0, self.tail))
        mel = self.extractor(tailed, sampling_rate=SAMPLE_RATE, padding="longest", return_tensors="pt").input_features
        gelu = torch.nn.functional.gelu
        frames = gelu(self.model.conv2(gelu(self.model.conv1(mel.to(self.device))))).transpose(1, 2)
        states = [frames + self.model.embed_positions.weight[: frames.shape[1]]]
        for layer in self.model.layers:
            states.append(_first(layer(states[-1], None)))
        return [state[:, : whisper_frames(samples)] for state in states]


def _first(output: torch.Tensor | tuple[torch.Tensor, ...]) -> torch.Tensor:
    return output[0] if isinstance(output, tuple) else output
