"""The two linear heads that the shipped encoder was trained with. Both read `layer_features`."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np

from buddybird.encoders.download import model_folder
from buddybird.encoders.encoder import Encoder
from buddybird.encoders.presets import PRESETS

HEADS_FILE = "heads.npz"
SOUND_VALUES = 128


@dataclass(frozen=True)
class Heads:
    """From features less `mean`, `sounds` gives a frame's place among speech sounds, and `voices` a logit a `Voice`."""

    mean: np.ndarray
    sounds: np.ndarray
    voices: np.ndarray
    voice_bias: np.ndarray

    def speech_sounds(self, features: np.ndarray) -> np.ndarray:
        sounds = (features - self.mean) @ self.sounds
        return sounds / np.linalg.norm(sounds, axis=1, keepdims=True).clip(1e-9)

    def voice_logits(self, features: np.ndarray) -> np.ndarray:
        return (features - self.mean) @ self.voices + self.voice_bias

    def save(self, folder: Path) -> None:
        np.savez_compressed(folder / HEADS_FILE, allow_pickle=False, **vars(self))


def log_probabilities(logits: np.ndarray) -> np.ndarray:
    """Of each voice class, for each frame."""
    return logits - np.logaddexp.reduce(logits, axis=1, keepdims=True)


def has_heads(encoder: Encoder) -> bool:
    return encoder.is_local and encoder.layer == PRESETS[encoder.preset].layers


@lru_cache(maxsize=3)
def load_heads(encoder: Encoder) -> Heads:
    with np.load(model_folder(encoder.preset, encoder.revision) / HEADS_FILE, allow_pickle=False) as arrays:
        return Heads(**arrays)


def layer_features(states: np.ndarray, encoder: Encoder) -> np.ndarray:
    """[frames, layers * values]: the encoder's telling layers side by side, each at unit length."""
    layers = np.stack([states[layer] for layer in encoder.telling_layers], axis=1)
    layers /= np.sqrt(np.einsum("flv,flv->fl", layers, layers)).clip(1e-9)[..., None]
    return layers.reshape(len(layers), -1)
