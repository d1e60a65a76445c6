"""A RAD-MMM model of our own, run from its ONNX graphs."""

import zlib
from collections.abc import Mapping
from typing import Any

import numpy as np

from buddybird.audio.decode import Samples
from buddybird.encoders.runtime import open_session
from buddybird.voices.contract import Delivery
from buddybird.voices.mel import BANDS, griffin_lim
from buddybird.voices.text import ipa

# The spread of the flow's noise. Lower is clearer, and flatter.
SIGMA = 0.5


class OwnVoice:
    def __init__(self, spec: Mapping[str, Any], graphs: Mapping[str, bytes | memoryview]) -> None:
        self.speakers: dict[str, str] = spec["speakers"]
        self.accents: list[str] = spec["accents"]
        self._token_ids: dict[str, int] = spec["tokens"]
        self._sessions = {name: open_session(graph) for name, graph in graphs.items()}

    def speak(self, pronunciation: str, delivery: Delivery) -> Samples:
        return griffin_lim(self.spectrogram(pronunciation, delivery)[0])

    def spectrogram(self, pronunciation: str, delivery: Delivery) -> tuple[np.ndarray, np.ndarray]:
        """[bands, frames] and Hz by frame. The same request always gives the same."""
        tokens = ipa.tokenize(pronunciation)
        ipa.require_learned(tokens, self._token_ids)
        who = {
            "speaker": np.array([sorted(self.speakers).index(delivery.speaker)]),
            "accent": np.array([self.accents.index(delivery.accent)]),
        }
        ids = np.array([[self._token_ids[token] for token in tokens]])
        text, lengths = self._sessions["read"].run(None, {"tokens": ids, **who})
        # Rounding where tokens end, not their lengths, keeps the pace exact.
        ends = np.floor(np.cumsum(np.maximum(lengths.ravel() / delivery.pace, 1)) + 0.5).astype(int)
        ends[-1] += ends[-1] % 2
        random = np.random.default_rng(zlib.crc32(pronunciation.encode()))
        inputs = {
            "frames": np.repeat(text, np.diff(ends, prepend=0), axis=2),
            "pitch": np.array([2 ** (delivery.pitch / 12)], np.float32),
            "z": SIGMA * random.standard_normal((1, 2 * BANDS, ends[-1] // 2), np.float32),
        }
        mel, hz = self._sessions["utter"].run(None, inputs | who)
        return mel[0], hz.ravel()
