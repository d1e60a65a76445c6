"""The processes that `serve` and `run web` keep running."""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress

RESTART_PAUSE_SECONDS = 2
STOP_SECONDS = 5


class Child:
    def __init__(
        self, name: str, command: Sequence[str], *, env: Mapping[str, str] | None = None, sockets: Sequence[int] = ()
    ) -> None:
        """`command` is what would follow `python -m`."""
        self.name = name
        self._command, self._env, self._sockets = command, env or {}, sockets
        self._start()

    def _start(self) -> None:
        self._started = time.monotonic()
        self.process = subprocess.Popen(
            # -P: a folder named like one of our packages in the user's directory must not be imported.
            [sys.executable, "-P", "-m", "buddybird.ops.child", *self._command],
            stdin=subprocess.PIPE,
            env={**os.environ, **self._env},
            pass_fds=self._sockets,
            start_new_session=True,  # Ctrl-C goes to the parent alone, which stops each child in order.
        )

    def needs_restart(self) -> bool:
        return self.process.poll() is not None and time.monotonic() - self._started > RESTART_PAUSE_SECONDS

    def restart(self) -> None:
        self.kill()
        self._start()

    def replace(self, env: Mapping[str, str]) -> None:
        """Let it finish what it has in hand, and start it again with these variables changed."""
        stop([self])
        self._env = {**self._env, **env}
        self._start()

    def kill(self) -> None:
        """End the process and any that it left behind."""
        with suppress(ProcessLookupError, PermissionError):  # macOS gives the latter for a group of zombies.
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.communicate()


def stop(children: Iterable[Child], seconds: float = STOP_SECONDS) -> None:
    """Ask, then insist. A clip that was being judged is requeued at the next start."""
    children = list(children)
    try:
        for child in children:
            child.process.terminate()
        deadline = time.monotonic() + seconds
        for child in children:
            with suppress(subprocess.TimeoutExpired):
                child.process.wait(max(0, deadline - time.monotonic()))
    finally:
        for child in children:
            child.kill()
