"""Several web processes on one socket: `python -m buddybird.ops.web.group DESCRIPTOR COUNT`.

It only watches them, so it does not load Django.
"""

import signal
import sys
import time
from contextlib import suppress

from buddybird.ops import roles
from buddybird.ops.processes import Child, stop

STOP_SECONDS = 20  # For the requests in hand.
WATCH_SECONDS = 0.2


def main(descriptor: int, count: int) -> None:
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.default_int_handler)
    children = [Child("web server", roles.web(descriptor, STOP_SECONDS), sockets=[descriptor]) for _ in range(count)]
    with suppress(KeyboardInterrupt):
        while True:
            time.sleep(WATCH_SECONDS)
            for child in filter(Child.needs_restart, children):
                child.restart()
    stop(children, seconds=STOP_SECONDS + 2)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
