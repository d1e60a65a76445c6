"""Synthetic training speech: runs of common words, for sounds that telephone prompts never put together."""

import io
import json
import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from buddybird.audio.decode import SAMPLE_RATE, Samples, decode
from buddybird.common.spelling import language_of
from buddybird.encoders.download import hub_file
from buddybird.voices import piper
from buddybird.voices.contract import Delivery
from buddybird.voices.corpus.manifest import TRAIN, Line
from buddybird.voices.text import lexicon
from buddybird.voices.text.phrases import PHRASES
from buddybird.voices.text.pronounce import pronounce_all

# Owners type short things.
WORDS_A_TEXT = (1, 1, 1, 1, 2, 2, 3, 3, 4, 5, 6)
TEXTS_A_MINUTE = 120
TEACHING_PACE = 0.85


def piper_speech(name: str, credit: str, minutes: float, seed: int) -> Iterator[tuple[Line, Samples]]:
    voice = piper.PiperVoice(*piper.fetch(name), noise=1)
    speaker, accent = next(iter(voice.speakers.items()))
    delivery = Delivery(speaker, accent, pace=TEACHING_PACE)
    return _speech(lambda _, ipa: voice.speak(ipa, delivery), speaker, accent, credit, minutes, seed)


def espeak_speech(accent: str, minutes: float, seed: int) -> Iterator[tuple[Line, Samples]]:
    def speak(text: str, _: str) -> Samples:
        command = ["espeak-ng", "-v", accent, "-s", "150", "--stdout"]
        done = subprocess.run(command, input=text.encode(), capture_output=True, check=True)
        return decode(io.BytesIO(done.stdout))

    return _speech(speak, "espeak", accent, "Synthesised by eSpeak NG", minutes, seed)


def _speech(
    speak: Callable[[str, str], Samples], speaker: str, accent: str, credit: str, minutes: float, seed: int
) -> Iterator[tuple[Line, Samples]]:
    language = language_of(accent)
    texts = _texts(language, int(minutes * TEXTS_A_MINUTE), np.random.default_rng(seed))
    seconds = 0.0
    for number, (text, ipa) in enumerate(zip(texts, pronounce_all(texts, language), strict=True)):
        if seconds >= 60 * minutes:
            return
        samples = speak(text, ipa)
        seconds += len(samples) / SAMPLE_RATE
        yield Line(Path(speaker) / f"{number:05}.wav", text, speaker, accent, TRAIN, credit), samples


def _texts(language: str, count: int, random: np.random.Generator) -> list[str]:
    # A byte-pair vocabulary lists words roughly by how common they are. Ġ marks a word's start.
    vocabulary = json.loads(hub_file("openai/whisper-base", "vocab.json", "main").read_bytes())
    allowed = lexicon.known_words(language) - {phrase.lower() for phrase in PHRASES[language]}
    tokens = sorted(vocabulary, key=vocabulary.__getitem__)
    words = [token[1:] for token in tokens if len(token) > 2 and token[0] == "Ġ" and token[1:] in allowed]
    weights = (np.arange(len(words)) + 30.0) ** -0.6
    lengths = random.choice(WORDS_A_TEXT, count)
    drawn = random.choice(words, lengths.sum(), p=weights / weights.sum())
    return [" ".join(run) + "." for run in np.split(drawn, lengths.cumsum()[:-1])]
