"""The one place where files become samples."""

import io
import wave
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import groupby
from pathlib import Path
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray

from buddybird.audio.channels import liveliest_channel
from buddybird.audio.containers import Channels, SoundTrack, open_sound_track
from buddybird.audio.errors import AudioError

Samples = NDArray[np.float32]

SAMPLE_RATE = 16_000
BLOCK_SECONDS = 5
MAX_BYTES = 25_000_000
MAX_SECONDS = 60
MIN_SECONDS = 0.1
# Lossy codecs pad a recording, and a recording of exactly the limit must still pass.
CODEC_PADDING_SECONDS = 0.25


def decode(source: BinaryIO | Path) -> Samples:
    """Mono samples at 16 kHz. The format is told by content and the length by decoding."""
    return decode_with_type(source)[0]


def decode_with_type(source: BinaryIO | Path) -> tuple[Samples, str]:
    """The samples, and the file's media type."""
    blocks: list[Samples] = []
    with open_sound_track(io.BufferedReader(io.BytesIO(_read_bytes(source)))) as track:
        for block in _mono_blocks(track):
            blocks.append(block)
            if sum(map(len, blocks)) > (MAX_SECONDS + CODEC_PADDING_SECONDS) * SAMPLE_RATE:
                raise AudioError("too_long", f"The audio is too long: the limit is {MAX_SECONDS} s.")
        return np.concatenate(blocks), track.media_type


def stream(path: Path) -> Iterator[Samples]:
    """What `decode` gives, in blocks of up to 5 s, for audio or video of any length.

    A fault late in the file (`cut_short`, `not_finite`) is raised after the blocks that precede it.
    """
    with _open_file(path) as file:
        yield from stream_file(file)


def stream_file(file: io.BufferedReader) -> Iterator[Samples]:
    """`stream`, of an open file whose name has no extension."""
    with open_sound_track(file) as track:
        yield from _mono_blocks(track)


def stated_seconds(path: Path) -> float | None:
    """The length that the file claims, which can be a guess. None if it claims none, or cannot be read."""
    # A pipe can be read only once.
    if path.is_file():
        with suppress(AudioError), _open_file(path) as file, open_sound_track(file) as track:
            return track.stated_seconds
    return None


def to_wav(samples: Samples) -> bytes:
    buffer = io.BytesIO()
    with wave.open(buffer, "wb") as writer:
        writer.setparams((1, 2, SAMPLE_RATE, 0, "NONE", ""))
        writer.writeframes(np.round(np.clip(samples, -1, 1) * 32767).astype("<i2").tobytes())
    return buffer.getvalue()


def _mono_blocks(track: SoundTrack) -> Iterator[Samples]:
    held: list[Samples] = []
    samples = 0
    for block in liveliest_channel(map(_finite, _in_blocks(track.read(SAMPLE_RATE)))):
        held.append(block / max(1.0, float(np.abs(block).max())))
        samples += len(block)
        if samples >= MIN_SECONDS * SAMPLE_RATE:
            yield from held
            held.clear()
    if samples < MIN_SECONDS * SAMPLE_RATE:
        raise AudioError("too_short", f"The audio is too short: it must last at least {MIN_SECONDS} s.")


def _in_blocks(pieces: Iterable[Channels]) -> Iterator[Channels]:
    size = BLOCK_SECONDS * SAMPLE_RATE
    held: list[Channels] = []
    try:
        for _, alike in groupby(pieces, len):
            samples = 0
            for piece in alike:
                held.append(piece)
                samples += piece.shape[1]
                while samples >= size:
                    joined = np.concatenate(held, axis=1)
                    held, samples = [joined[:, size:]], samples - size
                    yield joined[:, :size]
            yield from _joined(held)
            held = []
    except AudioError:
        yield from _joined(held)
        raise


def _joined(pieces: list[Channels]) -> Iterator[Channels]:
    if any(piece.size for piece in pieces):
        yield np.concatenate(pieces, axis=1)


def _finite(block: Channels) -> Channels:
    if not np.isfinite(block).all():
        raise AudioError("not_finite", "The audio holds samples that are not finite numbers.")
    return block


@contextmanager
def _open_file(path: Path) -> Iterator[io.BufferedReader]:
    try:
        with io.FileIO(path) as file:
            file.name = ""
            yield io.BufferedReader(file)
    except OSError as error:
        raise AudioError("unreadable", f"The file cannot be read: {error.strerror}.") from error


def _read_bytes(source: BinaryIO | Path) -> bytes:
    if isinstance(source, Path):
        with _open_file(source) as file:
            content = file.read(MAX_BYTES + 1)
    else:
        # A fault of the store behind a stream is not the recording's, so it is left to the caller.
        content = source.read(MAX_BYTES + 1)
        source.seek(0)
    if len(content) > MAX_BYTES:
        raise AudioError("too_large", f"The file is too large: the limit is {MAX_BYTES // 10**6} MB.")
    return content
