"""The sound track of an audio or video file, as FFmpeg reads it."""

import io
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import groupby, takewhile
from typing import Any

import av
import numpy as np
from av.stream import Discard
from numpy.typing import NDArray

from buddybird.audio.errors import AudioError

Channels = NDArray[np.float32]  # [channels, samples]

MAX_CHANNELS = 8
MIN_SOURCE_RATE = 1_000
MAX_SOURCE_RATE = 384_000
# A jump in the timestamps is lost sound. A smaller one is a recorder's jitter, and a larger one a clock that was reset.
MIN_GAP_SECONDS, MAX_GAP_SECONDS = 0.25, 10
# What a killed recorder loses. A file that lacks more, or most of itself, was copied or sent only in part.
DAMAGED_END_SECONDS = 2
MAX_READ_ERRORS = 100
SAMPLED_BYTES = 2_000_000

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
    "asf": "audio/x-ms-wma",
    "avi": "video/x-msvideo",
    "flv": "video/x-flv",
    "mpeg": "video/mpeg",
    "mpegts": "video/mp2t",
}
FORMAT_NAMES = "WAV, FLAC, MP3, M4A, AAC, 3GP, Ogg, WebM, CAF, AIFF, AMR, WMA, MP4, MOV, MKV, AVI, FLV, MPEG"
CUT_SHORT = "The file is cut short or damaged: part of the recording is missing."
NOT_AUDIO = f"The file is not audio in a supported format ({FORMAT_NAMES})."

# FFmpeg searches a WAV file's packets for another codec, which is slow. One of 8 kB costs least.
OPTIONS = {"format_whitelist": ",".join(MEDIA_TYPES), "max_probe_packets": "1", "max_size": "8192"}
# PyAV 18 refuses a title that is not UTF-8 unless told otherwise. 19 accepts it, and has no such argument.
ANY_METADATA: dict[str, Any] = {"metadata_errors": "ignore"} if av.__version__.startswith("18.") else {}


class SoundTrack:
    def __init__(self, stream: av.AudioStream, container: av.container.InputContainer) -> None:
        self.stream, self.container = stream, container
        self.format = container.format.name.split(",")[0]
        self.media_type = MEDIA_TYPES[self.format]

    @property
    def stated_seconds(self) -> float | None:
        if self.stream.duration and self.stream.time_base:
            return float(self.stream.duration * self.stream.time_base)
        return self.container.duration / av.time_base if self.container.duration else None

    def likely_seconds(self, *, over: float) -> float | None:
        """`stated_seconds`, but a claim of more than `over` is tested where the format only guesses."""
        stated = self.stated_seconds
        if not stated or stated <= over:
            return stated
        if self.format in ("mpeg", "mpegts"):  # Their last time less their first, though the clock may be reset.
            return None
        if self.format in ("mp3", "aac", "amr"):  # From the first frames' bit rate, which is low if they are silent.
            sample = list(takewhile(lambda packet: 0 <= (packet.pos or 0) < SAMPLED_BYTES, self._packets()))
            seconds = sum((packet.duration or 0) * float(packet.time_base or 0) for packet in sample)
            return min(stated, (self.container.size or 0) * seconds / max(1, sum(packet.size for packet in sample)))
        return stated

    def read(self, rate: int) -> Iterator[Channels]:
        """Short pieces at `rate`. Their number of channels may change on the way."""
        samples = 0
        for (source_rate, layout, sample_format), frames in groupby(self._frames(), _setup_of):
            if layout.nb_channels > MAX_CHANNELS or source_rate > MAX_SOURCE_RATE:
                limits = f"{MAX_CHANNELS} channels and {MAX_SOURCE_RATE} Hz"
                raise AudioError("too_large", f"The audio is too large: the limits are {limits}.")
            if source_rate < MIN_SOURCE_RATE:
                raise AudioError("not_audio", NOT_AUDIO)
            plain = (source_rate, sample_format) == (rate, "s16")
            try:
                for piece in map(_from_pcm, frames) if plain else _resampled(frames, rate):
                    samples += piece.shape[1]
                    yield piece
            except av.FFmpegError as error:
                raise AudioError("cut_short", CUT_SHORT) from error
        # These two state their length exactly; other headers guess it, or were never finished.
        stated = (self.stated_seconds or 0) if self.format in ("mov", "flac") else 0
        if stated - samples / rate > np.clip(stated / 2, MIN_GAP_SECONDS, DAMAGED_END_SECONDS):
            raise AudioError("cut_short", CUT_SHORT)

    def _frames(self) -> Iterator[av.AudioFrame]:
        """All that decodes. Silence stands for what is lost, so that later times are a player's."""
        start = self.container.start_time
        due: float | None = None if start is None else start / av.time_base
        decoded = damaged = False
        for packet in self._packets():
            try:
                frames = self.stream.decode(packet)
            except av.FFmpegError:
                damaged = True
                continue
            if not frames or not all(frame.sample_rate for frame in frames):
                continue
            time = frames[0].time
            if time is not None and due is not None and MIN_GAP_SECONDS < time - due <= MAX_GAP_SECONDS:
                yield from _silence(time - due, like=frames[0])
            due = None if time is None else time + sum(frame.samples / frame.sample_rate for frame in frames)
            decoded = True
            yield from frames
        if damaged and not decoded:
            raise AudioError("cut_short", CUT_SHORT)

    def _packets(self) -> Iterator[av.Packet]:
        # Most readers find their place again after a damaged stretch.
        for _ in range(MAX_READ_ERRORS):
            with suppress(av.FFmpegError):
                yield from self.container.demux(self.stream)
                return


@contextmanager
def open_sound_track(file: io.BufferedReader) -> Iterator[SoundTrack]:
    """Give a file with no name, to keep its extension out of FFmpeg's guess."""
    head = file.peek(12)
    if not head:
        raise AudioError("empty", "The file is empty.")
    try:
        container = av.open(file, "r", options=OPTIONS, **ANY_METADATA)
    except (av.FFmpegError, ValueError) as error:
        if head[4:8] == b"ftyp" or head[8:12] == b"WAVE" or head[:4] in (b"fLaC", b"OggS", b"caff"):
            raise AudioError("cut_short", CUT_SHORT) from error
        raise AudioError("not_audio", NOT_AUDIO) from error
    with container:
        sound = next((stream for stream in container.streams.audio if stream.codec_context is not None), None)
        if sound is None:
            raise AudioError("not_audio", "The file has no sound track that can be read.")
        for stream in container.streams:
            if stream is not sound:
                stream.discard = Discard.all
        yield SoundTrack(sound, container)


def _setup_of(frame: av.AudioFrame) -> tuple[int, av.AudioLayout, str]:
    return frame.sample_rate, frame.layout, frame.format.name


def _silence(seconds: float, like: av.AudioFrame) -> Iterator[av.AudioFrame]:
    samples, step = round(seconds * like.sample_rate), 4096
    for start in range(0, samples, step):
        frame = av.AudioFrame(like.format.name, like.layout, min(step, samples - start))
        frame.sample_rate = like.sample_rate
        for plane in frame.planes[: like.layout.nb_channels]:
            plane.update((b"\x80" if like.format.name.startswith("u8") else b"\0") * plane.buffer_size)
        yield frame


def _from_pcm(frame: av.AudioFrame) -> Channels:
    """What the resampler would give, without the cost of setting one up."""
    return np.multiply(frame.to_ndarray().reshape(frame.samples, -1).T, 2**-15, dtype=np.float32)


def _resampled(frames: Iterator[av.AudioFrame], rate: int) -> Iterator[Channels]:
    resampler = av.AudioResampler(format="fltp", rate=rate)
    for frame in frames:
        yield from map(_from_planes, resampler.resample(frame))
    yield from map(_from_planes, resampler.resample(None))


def _from_planes(frame: av.AudioFrame) -> Channels:
    """Not `to_ndarray`, which reads past the last plane of a frame with eight channels."""
    planes: Sequence[Any] = frame.planes[: frame.layout.nb_channels]
    return np.array([np.frombuffer(plane, np.float32, frame.samples) for plane in planes])
