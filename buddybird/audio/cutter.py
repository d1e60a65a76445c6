"""Cutting a microphone's endless sound into clips. The pages' listen/cutter.js does the same, to the sample."""

from collections import deque
from dataclasses import dataclass

import numpy as np

from buddybird.audio.decode import SAMPLE_RATE, Samples
from buddybird.audio.level import SILENCE_DBFS

FRAME = SAMPLE_RATE // 50  # 20 ms. The lengths below are in frames.
LEAD_IN, TAIL, LONGEST = 25, 40, 500
SHORTEST_SOUND = 3
SPLIT_WITHIN, SPLIT_PAUSE = 100, 10
ROOM_MEMORY, WARM_UP = 750, 50
ABOVE_ROOM_DB, FAINTEST_DB, DEAD_DB = 8, -58, -110
# With automatic gain off, a phone hears a small bird far below what the engine calls too quiet.
WANTED_DB, MOST_GAIN_DB = -20, 24


@dataclass(frozen=True)
class Cut:
    start: int  # In samples since the first.
    samples: Samples


@dataclass
class _Frame:
    samples: Samples
    level: float
    sound: bool = False


class Cutter:
    """A clip is what stands out from the room, with a lead-in and a tail. No sample is in two clips."""

    def __init__(self) -> None:
        self.heard = 0  # Samples.
        self.alive = False  # Whether the latest frames held anything but digital silence.
        self._spare = np.zeros(0, np.float32)
        self._levels: deque[float] = deque(maxlen=ROOM_MEMORY)
        self._waiting: list[_Frame] = []  # Until the room's level is known.
        self._held: list[_Frame] = []
        self._first = 0  # The number of the first frame that is held.
        self._open = False
        self._loud = self._quiet = 0  # Frames in a row.

    def push(self, samples: Samples) -> list[Cut]:
        self.heard += len(samples)
        joined = np.concatenate([self._spare, samples])
        whole = len(joined) // FRAME * FRAME
        self._spare, cuts = joined[whole:], []
        frames = [_Frame(each, _level(each)) for each in joined[:whole].reshape(-1, FRAME)]
        if frames:
            self.alive = any(frame.level > DEAD_DB for frame in frames)
        for frame in frames:
            self._levels.append(frame.level)
            self._waiting.append(frame)
            if len(self._levels) >= WARM_UP:
                cuts += self._take_waiting()
        return cuts

    def flush(self) -> list[Cut]:
        """At the end, or before a gap."""
        cuts = self._take_waiting() + self._cut(len(self._held))
        self._open, self._loud = False, 0
        return cuts

    def _take_waiting(self) -> list[Cut]:
        waiting, self._waiting = self._waiting, []
        # The room is its quietest tenth, which a bird that chatters on does not raise.
        room = sorted(self._levels)[len(self._levels) // 10] if waiting else 0
        return [cut for frame in waiting for cut in self._take(frame, max(room + ABOVE_ROOM_DB, FAINTEST_DB))]

    def _take(self, frame: _Frame, threshold: float) -> list[Cut]:
        self._held.append(frame)
        self._loud = self._loud + 1 if frame.level > threshold else 0
        frame.sound = self._loud >= SHORTEST_SOUND
        self._quiet = 0 if frame.sound else self._quiet + 1
        self._open = self._open or frame.sound
        if not self._open:
            return self._cut(max(0, len(self._held) - LEAD_IN - SHORTEST_SOUND + 1))
        if self._quiet >= TAIL:
            self._open = False
            return self._cut(len(self._held))
        return self._cut(self._quietest()) if len(self._held) >= LONGEST else []

    def _quietest(self) -> int:
        """The middle of the quietest pause near the end, so that no word is cut in two."""
        starts = range(LONGEST - SPLIT_WITHIN, LONGEST - SPLIT_PAUSE - SHORTEST_SOUND)
        pause = min(starts, key=lambda start: max(each.level for each in self._held[start : start + SPLIT_PAUSE]))
        return pause + SPLIT_PAUSE // 2

    def _cut(self, count: int) -> list[Cut]:
        """Lets go of the first frames, which are a clip if they hold a sound."""
        frames, self._held, start = self._held[:count], self._held[count:], self._first * FRAME
        self._first += count
        if not any(frame.sound for frame in frames):
            return []
        samples = np.concatenate([frame.samples for frame in frames])
        gain = 10 ** (min(WANTED_DB - max(frame.level for frame in frames), MOST_GAIN_DB) / 20)
        return [Cut(start, samples * max(1.0, min(gain, 0.9 / float(np.abs(samples).max()))))]


def _level(frame: Samples) -> float:
    """In dBFS, less each millisecond's mean, which takes out hum and rumble."""
    power = frame.astype(np.float64).reshape(-1, SAMPLE_RATE // 1000).var(axis=1).mean()
    return float(10 * np.log10(max(power, 10 ** (SILENCE_DBFS / 10))))
