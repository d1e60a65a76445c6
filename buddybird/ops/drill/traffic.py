"""The drill's households, and what they were told."""

import itertools
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from buddybird.ops.drill.phones import Phone
from buddybird.practice import QUIET_CLIP
from buddybird.practice.demo import demo_clips

TRICKLE_SECONDS = 0.5


class Traffic:
    def __init__(self, url: str) -> None:
        self.flooder, self.neighbour = Phone(url, "flooder"), Phone(url, "neighbour")
        self.acknowledged: dict[str, Path] = {}
        self._numbers = itertools.count()
        sounds = [clip.path for clip in demo_clips()]
        self.flooder.teach()
        # What each sound gets while nothing is wrong is what it must get throughout.
        self.expected = {sound: self.flooder.outcome(self.flooder.upload(sound, sound.name)) for sound in sounds}
        # The queue treats all clips alike, so most are too quiet to cost a model's time.
        self._sounds = itertools.cycle([sound for loud in sounds for sound in (loud, QUIET_CLIP, QUIET_CLIP)])

    def send(self, phone: Phone | None = None, sound: Path | None = None) -> str:
        sound = sound or next(self._sounds)
        clip = (phone or self.flooder).upload(sound, f"drill-{next(self._numbers)}")
        self.acknowledged[clip] = sound
        return clip

    def flood(self, count: int) -> None:
        with ThreadPoolExecutor(4) as senders:
            list(senders.map(lambda _: self.send(), range(count)))

    @contextmanager
    def trickling(self) -> Iterator[None]:
        """Uploads go on meanwhile, so that each fault also meets a request."""
        done = threading.Event()

        def trickle() -> None:
            while not done.wait(TRICKLE_SECONDS):
                self.send()

        with ThreadPoolExecutor(1) as sender:
            sending = sender.submit(trickle)
            try:
                yield
            finally:
                done.set()
            sending.result()
