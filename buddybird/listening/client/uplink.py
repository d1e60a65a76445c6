"""A listener's side of the API: its heartbeat, its outbox and its cues, each in a thread of its own."""

import threading
import time
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any

import requests

from buddybird.listening.client.errors import ListenError, SourceFault
from buddybird.listening.client.outbox import HeldClip, Outbox
from buddybird.listening.client.pairing import HOW_TO_PAIR, Pairing, error_of, problem_in
from buddybird.listening.client.speaker import Loudspeaker

RETRY_SECONDS, REFUSED_SECONDS = 3, 10
SILENT_AFTER_SECONDS = 10
SLOWEST_READING_SECONDS = 1  # An answer that took longer says too little of the server's time.
LATEST_CUE_SECONDS = 0.3
UNUSABLE = (400, 413)


class Setback(Exception):
    """The server cannot be reached, or cannot take this yet."""


class Uplink:
    def __init__(
        self, pairing: Pairing, outbox: Outbox, speaker: Loudspeaker | None, say: Callable[[str], None]
    ) -> None:
        self.offset: float | None = None  # Added to our clock, it gives the server's.
        self.failure: ListenError | None = None
        self.progress_at = time.monotonic()
        self._pairing, self._outbox, self._speaker, self._say = pairing, outbox, speaker, say
        self._state, self._since, self._heard_at = "silent", time.monotonic(), 0.0
        self._cues: dict[str, float] = {}
        self._played: set[str] = set()
        self._problems: dict[Callable[..., float], str] = {}
        self._changed, self._cued, self._ending = threading.Event(), threading.Event(), threading.Event()
        self._beating = threading.Lock()

    def start(self) -> None:
        for step, wake in ((self._beat, self._changed), (self._send, self._outbox.filled), (self._play, self._cued)):
            threading.Thread(target=self._repeat, args=[step, wake], daemon=True).start()

    def note_sound(self, alive: bool) -> None:
        """Call it with each block, and each second in which none comes."""
        self._heard_at = time.monotonic() if alive else self._heard_at
        state = "listening" if alive else "silent"
        if state != self._state and (alive or time.monotonic() - self._heard_at > SILENT_AFTER_SECONDS):
            self._state, self._since = state, time.monotonic()
            self._changed.set()
            self._say("Listening." if alive else "The source gives nothing but silence. Is it muted, or unplugged?")

    def end(self, state: str) -> None:
        self._ending.set()
        self._state, self._since = state, time.monotonic()
        with requests.Session() as session:
            self._attempt(self._beat, session)

    def _repeat(self, step: Callable[[requests.Session], float], wake: threading.Event) -> None:
        with requests.Session() as session:
            while not (self._ending.is_set() or self.failure):
                wake.clear()
                wake.wait(self._attempt(step, session))

    def _attempt(self, step: Callable[[requests.Session], float], session: requests.Session) -> float:
        """Gives the seconds to wait. A problem is told once, and so is its end."""
        problem, pause = "", float(RETRY_SECONDS)
        try:
            pause = step(session)
        except ListenError as error:
            self.failure = error
            return 0
        except requests.exceptions.SSLError:
            problem = f"The certificate of {self._pairing.server} is not the one that was paired, or a clock is wrong."
        except requests.RequestException:
            problem = f"Cannot reach {self._pairing.server}. Clips wait in the outbox."
        except (Setback, SourceFault, OSError) as error:
            problem, pause = str(error), REFUSED_SECONDS
        earlier = set(self._problems.values()) - {""}
        self._problems[step] = problem
        if problem and problem not in earlier:
            self._say(problem)
        elif earlier and not any(self._problems.values()):
            self._say("All is well again.")
        return pause

    def _ask(self, session: requests.Session, method: str, path: str, **options: Any) -> requests.Response:
        response = self._pairing.request(session, method, path, **options)
        if response.status_code == 401 and error_of(response):
            raise ListenError(f"This listener was removed or paired anew. Its outbox is kept. {HOW_TO_PAIR}")
        return response

    def _beat(self, session: requests.Session) -> float:
        with self._beating:  # Or an earlier heartbeat could arrive after the last.
            played, asked_at = list(self._played)[:100], time.time()
            report = {"state": self._state, "seconds": int(time.monotonic() - self._since), "played": played}
            report |= {"waiting": len(self._outbox), "can_play": self._speaker is not None}
            response = self._ask(session, "POST", "heartbeat/", json=report)
        if response.status_code != 200:
            raise Setback(problem_in(response))
        answer, answered_at = response.json(), time.time()
        if self.offset is None or answered_at - asked_at < SLOWEST_READING_SECONDS:
            self.offset = _seconds(answer["now"]) - answered_at
        self._played -= set(played)
        self._cues = {cue["id"]: _seconds(cue["starts_at"]) - self.offset for cue in answer["cues"]}
        self._cued.set()
        return answer["next_in"]

    def _send(self, session: requests.Session) -> float:
        if self.offset is None:
            return 0.2
        if not (clip := self._outbox.newest()):
            return RETRY_SECONDS
        if clip.path.exists():
            self._upload(session, clip, self.offset)
        self._outbox.remove(clip)
        self.progress_at = time.monotonic()
        return 0

    def _upload(self, session: requests.Session, clip: HeldClip, offset: float) -> None:
        fields = {"client_id": clip.client_id, "captured_at": datetime.fromtimestamp(clip.captured_at(offset), UTC)}
        response = self._ask(session, "POST", "clips/", data=fields, files={"audio": clip.path.read_bytes()})
        if response.status_code in UNUSABLE and error_of(response):
            self._say(f"A clip was refused, and dropped: {problem_in(response)}")
        elif response.status_code not in (200, 201) or "id" not in response.json():
            self._outbox.postpone(clip)
            raise Setback(f"{problem_in(response)} Clips wait in the outbox.")

    def _play(self, session: requests.Session) -> float:
        coming = {cue: at for cue, at in self._cues.items() if at > time.time()}
        if not (self._speaker and coming):
            return RETRY_SECONDS
        cue = min(coming, key=coming.__getitem__)
        response = self._ask(session, "GET", f"cues/{cue}/audio/")
        self._ending.wait(coming[cue] - time.time())
        called_off = cue not in self._cues or self._ending.is_set()
        if response.status_code == 200 and not called_off and time.time() - coming[cue] < LATEST_CUE_SECONDS:
            self._speaker.play(response.content)
            self._played.add(cue)
        return 0


def _seconds(moment: str) -> float:
    return datetime.fromisoformat(moment).timestamp()
