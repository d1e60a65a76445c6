"""Stretches of a long file, cut in one pass and kept on disk, so that memory does not grow with either."""

import os
import tempfile
import weakref
from collections import deque
from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np

from buddybird.audio.decode import MAX_SECONDS, SAMPLE_RATE, Samples, stream
from buddybird.audio.errors import AudioError
from buddybird.audio.segment import Segment

SAMPLE_BYTES = np.dtype(np.float32).itemsize


class _Excerpt(NamedTuple):
    """In samples. `place` is where the scratch file holds it."""

    first: int
    stop: int
    place: int


class Excerpts:
    """Add every stretch first: the file is decoded when one is first loaded.

    A pickled copy reads the same scratch file, which lasts as long as the original does.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self._wanted: list[_Excerpt] = []
        self._size = 0

    def add(self, segment: Segment) -> Callable[[], Samples]:
        """Gives what loads it. Of a stretch that is longer than a clip may be, nothing is kept."""
        first, stop = round(segment.start * SAMPLE_RATE), round(segment.end * SAMPLE_RATE)
        excerpt = _Excerpt(first, stop if stop - first <= MAX_SECONDS * SAMPLE_RATE else first, self._size)
        self._wanted.append(excerpt)
        self._size += excerpt.stop - first
        return partial(self._load, excerpt)

    def seconds(self) -> float:
        """Of the whole file. Raises AudioError."""
        return self._result()[1] / SAMPLE_RATE

    def __getstate__(self) -> dict[str, Any]:
        return {"path": self.path, "_cut": self._result()}

    def _load(self, excerpt: _Excerpt) -> Samples:
        scratch, length = self._result()
        if excerpt.first >= length:
            raise AudioError("too_short", f"The stretch starts after the recording's {length / SAMPLE_RATE:.2f} s.")
        count = min(excerpt.stop, length) - excerpt.first
        return np.fromfile(scratch, np.float32, count, offset=excerpt.place * SAMPLE_BYTES)

    def _result(self) -> tuple[Path, int]:
        if isinstance(self._cut, AudioError):
            raise AudioError(self._cut.code, str(self._cut))
        return self._cut

    @cached_property
    def _cut(self) -> tuple[Path, int] | AudioError:
        """A fault is remembered too, or each stretch of a damaged file would decode it again."""
        with tempfile.NamedTemporaryFile(prefix="buddybird-excerpts-", delete=False) as scratch:
            weakref.finalize(self, _discard, Path(scratch.name), os.getpid())
            try:
                return Path(scratch.name), self._copy_to(scratch)  # type: ignore[arg-type]
            except AudioError as error:
                return error

    def _copy_to(self, scratch: BinaryIO) -> int:
        waiting, position = deque(sorted(self._wanted)), 0
        begun: list[_Excerpt] = []
        for block in stream(self.path):
            stop = position + len(block)
            while waiting and waiting[0].first < stop:
                begun.append(waiting.popleft())
            for excerpt in begun:
                first = max(excerpt.first, position)
                scratch.seek((excerpt.place + first - excerpt.first) * SAMPLE_BYTES)
                scratch.write(block[first - position : excerpt.stop - position].tobytes())
            begun, position = [excerpt for excerpt in begun if excerpt.stop > stop], stop
        return position


def _discard(scratch: Path, owner: int) -> None:
    if os.getpid() == owner:  # Not in a forked child, whose parent still reads it.
        scratch.unlink(missing_ok=True)
