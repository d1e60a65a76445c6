"""A published Piper voice, run in ONNX Runtime and fed our own IPA."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import soxr

from buddybird.audio.decode import SAMPLE_RATE, Samples
from buddybird.encoders.download import hub_file
from buddybird.encoders.runtime import open_session
from buddybird.voices.contract import Delivery
from buddybird.voices.errors import VoiceError
from buddybird.voices.text import ipa
from buddybird.voices.text.british import to_british

REPOSITORY = "rhasspy/piper-voices"
REVISION = "787e2bde51f316fdd6727dbe37b765f37c766413"
# The share of a voice's published randomness that we keep. With all of it, lone words are often slurred.
CLEAR_NOISE = 0.45


def fetch(name: str) -> tuple[bytes, dict[str, Any]]:
    """The model and settings of a voice on the hub, named like en_US-john-medium, or of an .onnx file."""
    model = Path(name) if name.endswith(".onnx") else _download(name)
    try:
        return model.read_bytes(), json.loads(Path(f"{model}.json").read_bytes())
    except OSError as error:
        raise VoiceError("unknown_voice", f"{error.filename} cannot be read: {error.strerror}.") from error
    except ValueError as error:
        raise VoiceError("unknown_voice", f"{model}.json is not JSON: {error}.") from error


def _download(name: str) -> Path:
    parts = re.fullmatch(r"(([a-z]+)_[A-Z]+)-(\w+)-(\w+)", name)
    if not parts:
        raise VoiceError("unknown_voice", f"“{name}” is not named as Piper voices are, like en_US-john-medium.")
    locale, language, speaker, quality = parts.groups()
    model = f"{language}/{locale}/{speaker}/{quality}/{name}.onnx"
    hub_file(REPOSITORY, f"{model}.json", REVISION)
    return hub_file(REPOSITORY, model, REVISION)


class PiperVoice:
    def __init__(self, model: bytes | memoryview, config: Mapping[str, Any], noise: float = CLEAR_NOISE) -> None:
        import onnxruntime

        self._config, self._noise = config, noise
        onnxruntime.set_seed(0)  # The graph draws its own noise. This way, a run of the same requests repeats.
        self._session = open_session(model)
        # A long phrase takes twice the memory of any clip, and the arena would keep it.
        self._options = onnxruntime.RunOptions()
        self._options.add_run_config_entry("memory.enable_memory_arena_shrinkage", "cpu:0")
        self._speaker_ids = self._config["speaker_id_map"] or {self._config["dataset"]: 0}
        self.accents = [self._config["language"]["code"].replace("_", "-")]
        self.speakers = dict.fromkeys(self._speaker_ids, self.accents[0])

    def speak(self, pronunciation: str, delivery: Delivery) -> Samples:
        settings = self._config["inference"]
        ids = self._ids(pronunciation)
        length = settings["length_scale"] / delivery.pace
        scales = self._noise * settings["noise_scale"], length, self._noise * settings["noise_w"]
        inputs = {
            "input": np.array([ids], np.int64),
            "input_lengths": np.array([len(ids)], np.int64),
            "scales": np.array(scales, np.float32),
        }
        if self._config["num_speakers"] > 1:
            inputs["sid"] = np.array([self._speaker_ids[delivery.speaker]], np.int64)
        spoken = self._session.run(None, inputs, self._options)[0].ravel()
        samples: Samples = soxr.resample(spoken, self._config["audio"]["sample_rate"], SAMPLE_RATE)
        if delivery.pitch:
            from buddybird.voices.prosody import reshape, track_pitch

            samples = reshape(samples, track_pitch(samples), pitch=2 ** (delivery.pitch / 12))
        return samples

    def _ids(self, pronunciation: str) -> list[int]:
        """Start, then each sign, with a pad after every one, then end."""
        known = self._config["phoneme_id_map"]
        sentence = "".join(ipa.tokenize(pronunciation)).strip()
        # Some American voices, too, learned from eSpeak's default English, which is British.
        if re.fullmatch("en|en-gb.*", self._config["espeak"]["voice"]):
            sentence = to_british(sentence)
        # Piper learned from whole sentences, and cuts a word short that has no stop after it.
        if sentence[-1] not in ipa.PUNCTUATION:
            sentence += "."
        ipa.require_learned(sentence, known)
        return [n for sign in f"^{sentence}" for n in known[sign] + known["_"]] + known["$"]
