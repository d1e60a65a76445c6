"""An upload's parts, read as one file."""

import io
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from buddybird.common.outages import StorageOutage, read_stored
from buddybird.recordings.models import UploadedRecording


class JoinedParts(io.RawIOBase):
    """It holds two parts at a time, since a container's index may lie far from its sound.

    FFmpeg would take an error in reading for damage and carry on. So the file ends there, and `check` raises it.
    """

    def __init__(self, recording: UploadedRecording, unsaved: Mapping[int, bytes] | None = None) -> None:
        files = {part.number: part.audio for part in recording.parts.all()}

        def content(number: int) -> bytes:
            if unsaved and number in unsaved:
                return unsaved[number]
            if number not in files:
                raise FileNotFoundError(f"Part {number} has not arrived.")
            return read_stored(files[number])

        self._content = lru_cache(2)(content)
        self._size, self._part_size, self._position = recording.size, recording.part_size, 0
        self._fault: Exception | None = None

    def check(self) -> None:
        """Raises FileNotFoundError or StorageOutage if anything that was read so far lacked a part."""
        if self._fault:
            raise self._fault

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = max(0, offset + (0, self._position, self._size)[whence])
        return self._position

    def readinto(self, buffer: Any) -> int:
        if self._fault or self._position >= self._size:
            return 0
        number, start = divmod(self._position, self._part_size)
        try:
            found = self._content(number)[start : start + len(buffer)]
        except (FileNotFoundError, StorageOutage) as error:
            self._fault = error
            return 0
        buffer[: len(found)] = found
        self._position += len(found)
        return len(found)
