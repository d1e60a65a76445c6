"""A synthesiser as it is stored: JSON settings and arrays, like every other model version."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from buddybird.fitting.fitted import Arrays, pack_arrays, unpack_arrays
from buddybird.voices import piper
from buddybird.voices.contract import Synthesiser
from buddybird.voices.errors import VoiceError
from buddybird.voices.own import OwnVoice
from buddybird.voices.text.ipa import TOKENS

OWN = "rad-mmm"
PIPER = "piper"


@dataclass(frozen=True)
class Bundle:
    """The arrays hold files as bytes, so that workers need nothing but the version."""

    spec: dict[str, Any]
    arrays: Arrays
    # Whether a voice may be offered is settled for each language, by the listening test.
    servable = calibrated = True

    @classmethod
    def of(cls, spec: dict[str, Any], files: Mapping[str, bytes]) -> "Bundle":
        return cls(spec, {name: np.frombuffer(content, np.uint8) for name, content in files.items()})

    @classmethod
    def of_piper(cls, name: str, licence: str) -> "Bundle":
        model, config = piper.fetch(name)
        title = f"Piper {Path(name).stem}"
        try:
            piper.PiperVoice(model, config)
            known = [token for token in TOKENS if set(token) <= config["phoneme_id_map"].keys()]
        except Exception as error:  # ONNX Runtime's errors share no narrower base.
            raise VoiceError("unknown_voice", f"{name} is not a Piper voice: {error!r}") from error
        spec = {"kind": PIPER, "title": title, "licence": licence, "credits": [title], "tokens": known}
        return cls.of(spec | {"name": name, "config": config}, {"model": model})

    @classmethod
    def read(cls, folder: Path) -> "Bundle":
        spec = json.loads((folder / "voice.json").read_bytes())
        return cls(spec, unpack_arrays((folder / "voice.npz").read_bytes()))

    def write(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "voice.npz").write_bytes(pack_arrays(self.arrays))
        (folder / "voice.json").write_text(json.dumps(self.spec, ensure_ascii=False, indent=1) + "\n", "utf-8")

    @property
    def title(self) -> str:
        return str(self.spec["title"])

    @property
    def licence(self) -> str:
        return str(self.spec["licence"])

    def synthesiser(self) -> Synthesiser:
        files = {name: array.data for name, array in self.arrays.items()}
        if self.spec["kind"] == PIPER:
            return piper.PiperVoice(files["model"], self.spec["config"])
        return OwnVoice(self.spec, files)
