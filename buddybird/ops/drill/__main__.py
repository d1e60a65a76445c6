"""One stack's drill, as `buddybird drill` starts it: in a process whose Django is not yet tied to any database."""

import signal
import sys
from functools import partial

from buddybird.ops.drill.installations import Production, scratch_installation
from buddybird.ops.drill.servers import DrillError

say = partial(print, flush=True)


def drill(stack: str, clips: int) -> bool:
    with scratch_installation(stack, BUDDYBIRD_SETTINGS="buddybird.ops.drill.settings") as site:
        if isinstance(site, Production):
            site.add_machine("more-clips", "clips", cold=True)
        site.start()
        site.join()
        from buddybird.ops.drill.scenario import Drill

        try:
            problems = Drill(site, say).run(clips)
        except DrillError as error:
            problems = [str(error)]
        if problems:
            for process in site.processes:
                say(f"\nThe end of {process.log.name}:\n{process.log.read_text(errors='replace')[-3000:]}")
    say("\n".join(f"  FAILED: {problem}" for problem in problems) or "  Each has one result, the right one.")
    return not problems


if __name__ == "__main__":
    for number in (signal.SIGHUP, signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.default_int_handler)  # So that its servers are stopped.
    try:
        sys.exit(0 if drill(sys.argv[1], int(sys.argv[2])) else 1)
    except (DrillError, KeyboardInterrupt) as error:
        sys.exit(str(error) or "Stopped.")
