"""From a source, through the cutter, into the outbox."""

import queue
import threading
import time
from collections.abc import Callable, Iterable

from buddybird.audio.cutter import Cut, Cutter
from buddybird.audio.decode import MIN_SECONDS, SAMPLE_RATE, Samples, to_wav
from buddybird.listening.client.errors import ListenError, SourceFault
from buddybird.listening.client.outbox import Outbox
from buddybird.listening.client.sources import SoundSource
from buddybird.listening.client.uplink import Uplink

RECONNECT_SECONDS = 2
GAP_SECONDS = 3  # With no sound for this long, the clip in hand is over.
PATIENCE_SECONDS = 15


class Listening:
    def __init__(self, source: SoundSource, outbox: Outbox, uplink: Uplink, say: Callable[[str], None]) -> None:
        self._source, self._outbox, self._uplink, self._say = source, outbox, uplink, say
        self._cutter, self._heard_at = Cutter(), time.time()
        # A thread reads, because FFmpeg would not let Ctrl-C through. Each pass over the source ends in a non-array.
        self._blocks: queue.Queue[Samples | Exception | None] = queue.Queue(1000)
        self._ended = threading.Event()

    def run(self) -> None:
        """Until a source that cannot be opened again has ended, and its clips are sent."""
        threading.Thread(target=self._read, daemon=True).start()
        self._uplink.start()
        try:
            self._cut_until_the_end()
        finally:
            self._ended.set()
            self._keep(self._cutter.flush())
        self._wait_for_outbox()

    def _read(self) -> None:
        while not self._ended.is_set():
            try:
                for block in self._source.read():
                    if self._ended.is_set():
                        return
                    self._blocks.put(block)
                self._blocks.put(None)
            except Exception as error:
                self._blocks.put(error)
            if not self._source.reopens:
                return
            self._ended.wait(RECONNECT_SECONDS)

    def _cut_until_the_end(self) -> None:
        told = ""
        while not self._uplink.failure:
            try:
                block = self._blocks.get(timeout=GAP_SECONDS)
            except queue.Empty:
                self._note_gap()
                continue
            if not (block is None or isinstance(block, Exception)):
                self._heard_at, told = time.time(), ""
                self._keep(self._cutter.push(block))
                self._uplink.note_sound(self._cutter.alive)
                continue
            self._note_gap()
            if block and not isinstance(block, SourceFault):
                raise block
            if not self._source.reopens:
                if block:
                    raise ListenError(f"Cannot read {self._source.title}: {block}.")
                return
            if told != (problem := f"No sound from {self._source.title}: {block or 'it ended'}. Trying again."):
                self._say(told := problem)

    def _note_gap(self) -> None:
        self._keep(self._cutter.flush())
        self._uplink.note_sound(alive=False)

    def _keep(self, cuts: Iterable[Cut]) -> None:
        for cut in (each for each in cuts if len(each.samples) >= MIN_SECONDS * SAMPLE_RATE):
            began = self._heard_at - (self._cutter.heard - cut.start) / SAMPLE_RATE
            try:
                self._outbox.add(to_wav(cut.samples), began, self._uplink.offset)
            except OSError as error:
                self._say(f"A clip is lost, since {self._outbox.folder} cannot be written: {error.strerror}.")

    def _wait_for_outbox(self) -> None:
        self._uplink.progress_at = time.monotonic()
        while not self._uplink.failure and len(self._outbox):
            if time.monotonic() - self._uplink.progress_at > PATIENCE_SECONDS:
                raise ListenError(f"Clips left in the outbox, which the next start will send: {len(self._outbox)}")
            time.sleep(0.05)
        if self._uplink.failure:
            raise self._uplink.failure
