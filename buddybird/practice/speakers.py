"""The synthetic speakers behind the practice flock. Only making the flock needs them, and espeak-ng."""

import io
import json
import subprocess
from functools import cache
from typing import Any

import numpy as np
import soxr

from buddybird.audio.decode import SAMPLE_RATE, Samples, decode
from buddybird.audio.level import trim, with_peak
from buddybird.encoders.download import hub_file
from buddybird.encoders.runtime import open_session

PIPER_REVISION = "787e2bde51f316fdd6727dbe37b765f37c766413"
PIPER_SPEAKERS = ("ljspeech", "john", "kristin", "bryce")
ESPEAK_SPEAKERS = ("f3", "m3")
SPEAKERS = PIPER_SPEAKERS + ESPEAK_SPEAKERS
# Piper's speakers know English alone, so other sounds get their nearest English one: an accent.
_ACCENT = str.maketrans(
    {"r": "ɹ", "ʁ": "ɹ", "ʀ": "ɹ", "x": "h", "ç": "ʃ", "ɕ": "ʃ", "ʑ": "ʒ", "β": "b", "ɣ": "ɡ", "y": "u", "ʏ": "ʊ"}
    | {"ɯ": "ʊ", "ø": "ɜ", "œ": "ɜ", "ɲ": "nj", "ʲ": "j", "ɭ": "l", "ɫ": "l", "ʈ": "t", "ʋ": "v", "ɟ": "dʒ", "c": "tʃ"}
    | {"a": "ɑ", "o": "oʊ", "e": "ɛ", "q": "k", "ɵ": "oʊ", "̃": "n", "ʰ": "", "-": ""}
)


def speak(speaker: str, language: str, word: str, rng: np.random.Generator) -> Samples:
    if speaker in ESPEAK_SPEAKERS:
        manner = ["-s", str(rng.integers(125, 165)), "-p", str(rng.integers(35, 65))]
        speech = decode(
            io.BytesIO(_espeak(word, "-v", f"{language.removesuffix('-fr')}+{speaker}", *manner, "--stdout"))
        )
    else:
        sounds = _espeak(word, "-v", language, "-q", "--ipa").decode().strip()
        sounds, slowness = sounds if language == "en-us" else sounds.translate(_ACCENT), rng.uniform(1, 1.4)
        # Given one word, Piper now and then rambles on after it.
        speech = min((piper(speaker, sounds, slowness) for _ in range(2)), key=len)
    return with_peak(speech[trim(speech, 40)], 0.7)


def _espeak(word: str, *options: str) -> bytes:
    return subprocess.run(["espeak-ng", *options], input=word.encode(), capture_output=True, check=True).stdout


def piper(speaker: str, sounds: str, slowness: float) -> Samples:
    session, config = _piper_model(speaker)
    known = config["phoneme_id_map"]
    ids = [index for sound in f"^{sounds}." if sound in known for index in known[sound] + known["_"]] + known["$"]
    scales = np.array([0.5, slowness, 0.6], dtype=np.float32)
    [audio] = session.run(None, {"input": np.array([ids]), "input_lengths": np.array([len(ids)]), "scales": scales})
    return soxr.resample(audio.ravel(), config["audio"]["sample_rate"], SAMPLE_RATE)


@cache
def _piper_model(speaker: str) -> tuple[Any, dict[str, Any]]:
    stem = f"en/en_US/{speaker}/medium/en_US-{speaker}-medium.onnx"
    model, config = (hub_file("rhasspy/piper-voices", file, PIPER_REVISION) for file in (stem, f"{stem}.json"))
    return open_session(model), json.loads(config.read_bytes())
