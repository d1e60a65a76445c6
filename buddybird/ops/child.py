"""Runs a module as a child of `serve` or `run web`: `python -m buddybird.ops.child MODULE ARGUMENTS...`.

Its standard input is a pipe that the parent never writes to. When the parent dies, however suddenly, the pipe
closes, and the child takes its whole process group with it.
"""

import os
import runpy
import signal
import sys
import threading


def die_with_parent(pipe: int) -> None:
    os.read(pipe, 1)
    os.killpg(0, signal.SIGKILL)


if __name__ == "__main__":
    threading.Thread(target=die_with_parent, args=[os.dup(0)], daemon=True).start()
    del sys.argv[0]
    runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
