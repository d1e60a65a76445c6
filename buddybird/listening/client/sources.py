"""Where the sound comes from. Each source gives blocks of mono samples at 16 kHz."""

import queue
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from types import ModuleType
from urllib.parse import urlsplit

import av
import numpy as np
import soxr

from buddybird.audio.decode import SAMPLE_RATE, Samples
from buddybird.listening.client.errors import ListenError, SourceFault

STALL_SECONDS = 10
CARD = "card:"


@dataclass(frozen=True)
class SoundSource:
    title: str  # With no password in it.
    read: Callable[[], Iterator[Samples]]
    reopens: bool


def source_named(name: str, raw_rate: int | None = None) -> SoundSource:
    if name.startswith(CARD):
        rate_of_card(name, "input")  # PortAudio lists the cards once, so one that is missing now will stay so.
        return SoundSource(name.removeprefix(CARD) or "the default microphone", partial(_from_card, name), reopens=True)
    raw = {"sample_rate": str(raw_rate)} if raw_rate else {}
    # A recorder that writes WAV to a pipe cannot know the length, and states one that a day exceeds.
    read = partial(_decoded, format="s16le" if raw else None, options=raw | {"ignore_length": "1"})
    if name == "-":
        if sys.stdin.isatty():
            raise ListenError("Pipe the sound in, as in: arecord -f S16_LE -r 16000 | buddybird listen -")
        return SoundSource("the standard input", partial(read, "pipe:0"), reopens=False)
    if "://" in name:
        url = urlsplit(name)
        # Over TCP, a weak Wi-Fi delays the sound and does not tear holes in it.
        options = raw | {"rtsp_transport": "tcp", "allowed_media_types": "audio"}
        title = f"{url.scheme}://{url.netloc.rpartition('@')[2]}"  # Some cameras take the password in the path.
        return SoundSource(title, partial(read, name, options=options, timeout=STALL_SECONDS), reopens=True)
    if (path := Path(name)).is_fifo():
        return SoundSource(name, partial(read, str(path.resolve())), reopens=True)
    if not path.is_file():
        raise ListenError(f"There is no file or pipe {name}. A sound card is {CARD}NAME, and --cards lists them.")
    return SoundSource(name, partial(read, str(path.resolve()), options=raw), reopens=False)


def sound_cards() -> ModuleType:
    try:
        import sounddevice
    except OSError as error:
        raise ListenError("A sound card needs PortAudio. On Debian: sudo apt install libportaudio2") from error
    return sounddevice


def card_named(name: str) -> int | str | None:
    """Its number, or any part of its name. None is the default."""
    name = name.removeprefix(CARD)
    return int(name) if name.isdecimal() else name or None


def rate_of_card(name: str, kind: str) -> float:
    cards = sound_cards()
    try:
        return cards.query_devices(card_named(name), kind)["default_samplerate"]
    except (cards.PortAudioError, ValueError) as error:
        problem = str(error) if card_named(name) is not None else f"There is no default {kind} device"
        raise ListenError(f"{problem}\n`buddybird listen --cards` lists the sound cards.") from error


def _from_card(name: str) -> Iterator[Samples]:
    cards = sound_cards()
    blocks: queue.Queue[Samples] = queue.Queue(STALL_SECONDS * 20)

    def take(block: Samples, *_: object) -> None:
        with suppress(queue.Full):
            blocks.put_nowait(block[:, 0].copy())

    try:
        # At the card's own rate, since few can record at ours.
        with cards.InputStream(device=card_named(name), channels=1, blocksize=2048, callback=take) as stream:
            resampler = soxr.ResampleStream(stream.samplerate, SAMPLE_RATE, 1)
            while True:
                yield resampler.resample_chunk(blocks.get(timeout=STALL_SECONDS))
    except queue.Empty:
        raise SourceFault("it stopped giving sound") from None
    except (cards.PortAudioError, ValueError) as error:
        raise SourceFault(str(error)) from error


def _decoded(url: str, *, format: str | None, options: dict[str, str], timeout: int | None = None) -> Iterator[Samples]:
    try:
        # Left alone, FFmpeg studies 5 s of a stream before it gives any.
        with av.open(url, format=format, options=options | {"analyzeduration": "500000"}, timeout=timeout) as container:
            if not container.streams.audio:
                raise SourceFault("it has no sound")
            resampler = av.AudioResampler("flt", "mono", SAMPLE_RATE)
            for packet in container.demux(audio=0):
                try:
                    frames = packet.decode()
                except av.InvalidDataError:  # One damaged packet is no reason to hang up.
                    continue
                for mono in (each for frame in frames for each in resampler.resample(frame)):  # type: ignore[arg-type]
                    yield np.nan_to_num(mono.to_ndarray()[0]).clip(-1, 1)
    except av.ExitError:
        raise SourceFault("it stopped answering") from None
    except av.FFmpegError as error:  # Its `str` would hold the address, password and all.
        raise SourceFault(error.strerror) from None
    except ValueError as error:  # The stream changed its format, which the resampler cannot follow.
        raise SourceFault(str(error)) from error
