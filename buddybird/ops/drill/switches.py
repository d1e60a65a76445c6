"""Files by which the drill tells the workers how to misbehave."""

from pathlib import Path

from buddybird.common.home import home

FATAL_CLIENT_ID = "fatal"


class Switch:
    def __init__(self, name: str) -> None:
        self.name = name

    def __bool__(self) -> bool:
        return self._path.exists()

    def set(self, on: bool) -> None:
        if on:
            self._path.touch()
        else:
            self._path.unlink(missing_ok=True)

    @property
    def _path(self) -> Path:
        return home().parent / f"{self.name}.switch"  # Every home of the installation lies in one folder.


HOLD = Switch("hold")  # Claim nothing, so that a backlog builds.
SLOW = Switch("slow")  # Dwell on each clip, so that every fault finds clips claimed and clips waiting.
CRASH = Switch("crash")  # Die on the fatal clip.
BUSY = Switch("busy")  # The evaluation worker is in its long job.
