"""The few real recordings that a study compares a voice with."""

import json
import zlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from buddybird.audio.decode import SAMPLE_RATE, Samples
from buddybird.common.spelling import language_of
from buddybird.fitting.fitted import pack_arrays, unpack_arrays
from buddybird.voices.corpus.manifest import TEST, Line
from buddybird.voices.corpus.speech import read_speech

EACH = 24
LONGEST_SECONDS = 4


@dataclass(frozen=True)
class Recorded:
    """Held-out ones are spoken again. The others say what their speaker sounds like."""

    text: str
    pronunciation: str
    speaker: str
    language: str
    held_out: bool
    samples: Samples


def choose_recordings(lines: Sequence[Line]) -> list[Recorded]:
    """Short ones, in an order that is arbitrary but fixed: some held out in each language, and some of each speaker."""
    chosen, counts = [], Counter[tuple[str, str]]()
    for line in sorted(lines, key=lambda line: zlib.crc32(line.text.encode())):
        language, held_out = language_of(line.accent), line.split == TEST
        group = line.split, language if held_out else line.speaker
        if counts[group] < EACH and len(samples := read_speech(line)) <= LONGEST_SECONDS * SAMPLE_RATE:
            counts[group] += 1
            chosen.append(Recorded(line.text, line.pronunciation, line.speaker, language, held_out, samples))
    return chosen


def pack_recordings(recordings: Sequence[Recorded]) -> bytes:
    rows = [{name: value for name, value in vars(each).items() if name != "samples"} for each in recordings]
    audio = {str(number): each.samples.astype(np.float16) for number, each in enumerate(recordings)}
    return pack_arrays({"rows": np.array(json.dumps(rows)), **audio})


def unpack_recordings(packed: bytes) -> list[Recorded]:
    arrays = unpack_arrays(packed)
    rows = json.loads(arrays["rows"].item())
    return [Recorded(**row, samples=arrays[str(number)].astype(np.float32)) for number, row in enumerate(rows)]
