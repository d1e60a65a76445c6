"""Clips that the server has not yet taken, a file each."""

import threading
from dataclasses import dataclass
from pathlib import Path
from uuid import uuid4

from buddybird.common.files import write_whole


@dataclass(frozen=True)
class HeldClip:
    """Its file is named TIME_OFFSET_ID.wav. The offset to the server's clock is empty if it was not yet known."""

    path: Path

    @property
    def client_id(self) -> str:
        return self.path.stem.rpartition("_")[2]

    def captured_at(self, present_offset: float) -> float:
        time, offset, _id = self.path.stem.split("_")
        return float(time) + float(offset or present_offset)


class Outbox:
    def __init__(self, folder: Path) -> None:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.folder = folder
        self.filled = threading.Event()
        self._clips = [HeldClip(path) for path in sorted(folder.glob("[0-9]*_*_*.wav"))]

    def __len__(self) -> int:
        return len(self._clips)

    def add(self, wav: bytes, time: float, offset: float | None) -> None:
        path = self.folder / f"{time:.3f}_{'' if offset is None else f'{offset:.3f}'}_{uuid4()}.wav"
        write_whole(path, wav)
        self._clips.append(HeldClip(path))
        self.filled.set()

    def newest(self) -> HeldClip | None:
        """It goes first, so that what the bird says now does not wait behind a day offline."""
        return self._clips[-1] if self._clips else None

    def postpone(self, clip: HeldClip) -> None:
        """So that one clip which the server cannot take holds up no other."""
        self._clips.remove(clip)
        self._clips.insert(0, clip)

    def remove(self, clip: HeldClip) -> None:
        clip.path.unlink(missing_ok=True)
        self._clips.remove(clip)
