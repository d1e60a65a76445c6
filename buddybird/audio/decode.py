"""The one place where files become samples."""

import io
import wave
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any, BinaryIO

import av
import numpy as np
from av.container import InputContainer
from numpy.typing import NDArray

Samples = NDArray[np.float32]

SAMPLE_RATE = 16_000
MAX_BYTES = 25_000_000
MAX_SECONDS = 60
MIN_SECONDS = 0.1
MAX_CHANNELS = 8
MAX_SOURCE_RATE = 384_000
# Lossy codecs pad a recording, and a recording of exactly the limit must still pass.
CODEC_PADDING_SECONDS = 0.25

# Only self-contained formats: a playlist would make FFmpeg open the files that it names.
MEDIA_TYPES = {
    "wav": "audio/wav",
    "w64": "audio/x-w64",
    "flac": "audio/flac",
    "mp3": "audio/mpeg",
    "ogg": "audio/ogg",
    "mov": "audio/mp4",
    "matroska": "audio/webm",
    "aac": "audio/aac",
    "caf": "audio/x-caf",
    "aiff": "audio/aiff",
    "amr": "audio/amr",
}
CUT_SHORT = "The file is cut short or damaged: part of the recording is missing."
NOT_AUDIO = "The file is not audio in a supported format (WAV, FLAC, MP3, M4A, AAC, 3GP, Ogg, WebM, CAF, AIFF or AMR)."


class AudioError(ValueError):
    """Audio that trying again cannot mend. `code` is stable; the message is for people."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


def decode(source: BinaryIO | Path) -> Samples:
    """Mono samples at 16 kHz. The format is told by content and the length by decoding."""
    return decode_with_type(source)[0]


def decode_with_type(source: BinaryIO | Path) -> tuple[Samples, str]:
    """The samples, and the file's media type."""
    with _open(source) as container:
        channels, media_type = _read_channels(container), MEDIA_TYPES[container.format.name.split(",")[0]]
    if not np.isfinite(channels).all():
        raise AudioError("not_finite", "The audio holds samples that are not finite numbers.")
    if channels.shape[1] < MIN_SECONDS * SAMPLE_RATE:
        raise AudioError("too_short", f"The audio is too short: it must last at least {MIN_SECONDS} s.")
    # Averaging would halve a clip with one dead channel and cancel one in opposite phase.
    loudest = channels[np.argmax(np.square(channels, dtype=np.float64).sum(axis=1))]
    return loudest / max(1.0, float(np.abs(loudest).max())), media_type


def to_wav(samples: Samples) -> bytes:
    buffer = io.BytesIO()
    with wave.open(buffer, "wb") as writer:
        writer.setparams((1, 2, SAMPLE_RATE, 0, "NONE", ""))
        writer.writeframes(np.round(np.clip(samples, -1, 1) * 32767).astype("<i2").tobytes())
    return buffer.getvalue()


@contextmanager
def _open(source: BinaryIO | Path) -> Iterator[InputContainer]:
    content = _read_bytes(source)
    try:
        # A nameless buffer keeps the file's extension out of FFmpeg's guess.
        container = av.open(
            io.BytesIO(content),
            "r",
            metadata_errors="ignore",
            # FFmpeg searches a WAV file's packets for another codec, which is slow. One of 8 kB costs least.
            options={"format_whitelist": ",".join(MEDIA_TYPES), "max_probe_packets": "1", "max_size": "8192"},
        )
    except (av.FFmpegError, ValueError) as error:
        if content[4:8] == b"ftyp" or content[8:12] == b"WAVE" or content[:4] in (b"fLaC", b"OggS", b"caff"):
            raise AudioError("cut_short", CUT_SHORT) from error
        raise AudioError("not_audio", NOT_AUDIO) from error
    with container:
        if not container.streams.audio or container.streams.audio[0].codec_context is None:
            raise AudioError("not_audio", NOT_AUDIO)
        yield container


def _read_bytes(source: BinaryIO | Path) -> bytes:
    try:
        with source.open("rb") if isinstance(source, Path) else nullcontext(source) as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        if not isinstance(source, Path):
            raise  # A fault of the store behind the stream is not the recording's, and may pass.
        raise AudioError("unreadable", f"The file cannot be read: {error.strerror}.") from error
    if not isinstance(source, Path):
        source.seek(0)
    if not content:
        raise AudioError("empty", "The file is empty.")
    if len(content) > MAX_BYTES:
        raise AudioError("too_large", f"The file is too large: the limit is {MAX_BYTES // 10**6} MB.")
    return content


def _read_channels(container: InputContainer) -> Samples:
    """[channels, samples] at 16 kHz."""
    stream = container.streams.audio[0]
    resampler = av.AudioResampler(format="fltp", rate=SAMPLE_RATE)
    blocks: list[av.AudioFrame] = []
    seconds = 0.0
    try:
        for frame in container.decode(stream):
            if frame.layout.nb_channels > MAX_CHANNELS or frame.sample_rate > MAX_SOURCE_RATE:
                raise AudioError(
                    "too_large",
                    f"The audio is too large: the limits are {MAX_CHANNELS} channels and {MAX_SOURCE_RATE} Hz.",
                )
            seconds += frame.samples / frame.sample_rate
            if seconds > MAX_SECONDS + CODEC_PADDING_SECONDS:
                raise AudioError("too_long", f"The audio is too long: the limit is {MAX_SECONDS} s.")
            blocks += resampler.resample(frame)
        blocks += resampler.resample(None)
    except AudioError:
        raise
    except (av.FFmpegError, ValueError) as error:
        raise AudioError("cut_short", CUT_SHORT) from error
    # These two state their length exactly; other headers guess it, or were never finished.
    exact = container.format.name.split(",")[0] in ("mov", "flac")
    if exact and seconds < (stream.duration or 0) * (stream.time_base or 0) - CODEC_PADDING_SECONDS:
        raise AudioError("cut_short", CUT_SHORT)
    if not blocks:
        return np.zeros((1, 0), dtype=np.float32)
    return np.concatenate([_planes(block) for block in blocks], axis=1)


def _planes(block: av.AudioFrame) -> list[Samples]:
    """Not `to_ndarray`, which reads past the last plane of a frame with eight channels."""
    planes: Sequence[Any] = block.planes[: block.layout.nb_channels]
    return [np.frombuffer(plane, np.float32, block.samples) for plane in planes]
