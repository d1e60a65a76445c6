import shutil
import signal
import subprocess
import sys
from argparse import ArgumentParser
from typing import Any

from django.core.management import CommandError

from buddybird.common.commands import TalkingCommand

STACKS = ["embedded", "production"]


class Command(TalkingCommand):
    help = (
        "Kill, starve and restart a throwaway installation, and check that no clip is lost.\n"
        "It starts servers of its own, and touches no others, whatever the environment names."
    )
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--stack", choices=STACKS, help="default: one after the other")
        parser.add_argument("--clips", type=int, default=1000, help="how many are in flight; default %(default)s")

    def handle(self, *args: Any, stack: str | None, clips: int, **options: Any) -> None:
        if clips < 50:
            raise CommandError("The drill needs at least 50 clips, so that every fault finds some waiting.")
        if not shutil.which("prlimit"):
            raise CommandError("The drill needs Linux, and util-linux's `prlimit` to make writes fail.")
        failed = []
        for name in [stack] if stack else STACKS:
            self.say(f"The {name} stack, with {clips:,} clips:")
            if self.drill(name, clips):
                failed.append(name)
        if failed:
            raise CommandError(f"The drill failed on: {', '.join(failed)}.")

    def drill(self, stack: str, clips: int) -> int:
        child = subprocess.Popen(
            [sys.executable, "-P", "-m", "buddybird.ops.drill", stack, str(clips)], process_group=0
        )
        for number in (signal.SIGHUP, signal.SIGINT, signal.SIGTERM):
            signal.signal(number, signal.default_int_handler)
        try:
            return child.wait()
        except KeyboardInterrupt:
            child.terminate()
            child.wait()  # It has servers to stop.
            raise CommandError("The drill was interrupted.") from None
