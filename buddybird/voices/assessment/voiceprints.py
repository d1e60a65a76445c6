"""Speaker embeddings, by the GE2E encoder whose weights come in Resemblyzer."""

from importlib.metadata import PackageNotFoundError, distribution
from pathlib import Path

import librosa
import numpy as np
import torch

from buddybird.audio.decode import SAMPLE_RATE, Samples
from buddybird.audio.level import rms

LEVEL = 10 ** (-30 / 20)
PART_FRAMES = 160


def installed_weights() -> Path | None:
    """Found without importing the package, whose voice detector needs a setuptools that has pkg_resources."""
    try:
        return Path(str(distribution("resemblyzer").locate_file("resemblyzer/pretrained.pt")))
    except PackageNotFoundError:
        return None


class SpeakerEncoder:
    def __init__(self, weights: Path) -> None:
        self._layers = torch.nn.ModuleDict({"lstm": torch.nn.LSTM(40, 256, 3), "linear": torch.nn.Linear(256, 256)})
        state = torch.load(weights, map_location="cpu", weights_only=True)["model_state"]
        self._layers.load_state_dict({name: state[name] for name in self._layers.state_dict()})

    @torch.no_grad()
    def embed(self, samples: Samples) -> np.ndarray:
        """A unit vector: the mean over parts of about 1.6 s, the length that the encoder learned on."""
        level = samples * (LEVEL / rms(samples))
        mel = librosa.feature.melspectrogram(y=level, sr=SAMPLE_RATE, n_fft=400, hop_length=160, n_mels=40).T
        parts = np.array_split(mel, max(round(len(mel) / PART_FRAMES), 1))
        ends = [self._layers["lstm"](torch.from_numpy(part))[0][-1] for part in parts]
        return unit(np.mean([unit(self._layers["linear"](end).relu().numpy()) for end in ends], axis=0))


def unit(vector: np.ndarray) -> np.ndarray:
    return vector / max(float(np.linalg.norm(vector)), 1e-9)
