"""Whisper as the listener."""

import math
import re
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import torch
import transformers

from buddybird.audio.decode import SAMPLE_RATE, Samples
from buddybird.audio.level import with_peak
from buddybird.encoders.download import current_revision, hub_file, local_folder, model_folder
from buddybird.encoders.presets import PRESETS
from buddybird.voices.errors import VoiceError

BATCH = 12
LEAD_IN = SAMPLE_RATE // 5
FULL_WINDOW_SECONDS = 30
# A shorter window is several times quicker, but makes Whisper repeat itself: small now and then, the others often.
QUICK_WINDOW_SECONDS = {"whisper-small": 6}
ECHO = re.compile(r"(\w.{2,}?)\W*\1", re.IGNORECASE)
POSITIONS_A_SECOND = 50
DECODER_FILES = ("generation_config.json", "tokenizer.json", "tokenizer_config.json")


class Recogniser:
    def __init__(self, preset: str) -> None:
        whispers = [name for name, each in PRESETS.items() if each.family == "whisper"]
        if preset not in whispers:
            raise VoiceError("unknown_recogniser", f"The recogniser must be one of {', '.join(whispers)}.")
        revision = current_revision(preset)
        folder = model_folder(preset, revision)
        for file in () if local_folder(preset) else DECODER_FILES:
            hub_file(PRESETS[preset].repository, file, revision)
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        self._window = QUICK_WINDOW_SECONDS.get(preset, FULL_WINDOW_SECONDS)
        self._features = partial(transformers.WhisperFeatureExtractor.from_pretrained, folder)
        self._tokenizer = transformers.WhisperTokenizer.from_pretrained(folder)
        # Twice as quick on a CPU that has it, and several times slower on one that has not.
        precision = torch.bfloat16 if torch.ops.mkldnn._is_mkldnn_bf16_supported() else torch.float32
        self._model: Any = transformers.WhisperForConditionalGeneration.from_pretrained(folder, dtype=precision)
        self._model.to("cuda" if torch.cuda.is_available() else "cpu")
        self._positions = self._model.model.encoder.embed_positions.weight

    def transcribe(self, clips: Sequence[Samples], language: str) -> list[str]:
        """Greedy, told the language and nothing of the text."""
        heard = self._listen(clips, language, self._window)
        if self._window < FULL_WINDOW_SECONDS:
            doubted = [index for index, text in enumerate(heard) if ECHO.search(text)]
            again = self._listen([clips[index] for index in doubted], language, FULL_WINDOW_SECONDS)
            for index, text in zip(doubted, again, strict=True):
                heard[index] = text
        return heard

    def _listen(self, clips: Sequence[Samples], language: str, seconds: int) -> list[str]:
        features = self._features(chunk_length=seconds)
        self._model.config.max_source_positions = count = seconds * POSITIONS_A_SECOND
        self._model.model.encoder.embed_positions = torch.nn.Embedding.from_pretrained(self._positions[:count])
        heard: list[str] = []
        for start in range(0, len(clips), BATCH):
            batch = [np.pad(with_peak(clip, 0.8), (LEAD_IN, 0)) for clip in clips[start : start + BATCH]]
            inputs = features(batch, sampling_rate=SAMPLE_RATE, return_tensors="pt", return_attention_mask=True)
            tokens = self._model.generate(
                **inputs.to(self._model.device, self._model.dtype),
                language=language,
                task="transcribe",
                # Whisper can repeat itself for hundreds of tokens, which no one could say so fast.
                max_new_tokens=4 + math.ceil(8 * max(map(len, batch)) / SAMPLE_RATE),
            )
            heard += self._tokenizer.batch_decode(tokens, skip_special_tokens=True)
        return [text.strip() for text in heard]
