import os
import signal
from argparse import ArgumentParser
from contextlib import ExitStack, suppress
from typing import TYPE_CHECKING, Any

from django.conf import settings
from django.core.management import CommandError, call_command

from buddybird.accounts.users import DEMO_EMAIL, STAFF_EMAIL
from buddybird.common.addresses import EVERY_ADDRESS, in_url
from buddybird.common.commands import TalkingCommand
from buddybird.common.leases import Status
from buddybird.common.refusal import Refusal
from buddybird.ops.commands import home_locked
from buddybird.ops.sockets import listen
from buddybird.ops.staff import create_staff_account
from buddybird.pipeline.models import Heartbeat

if TYPE_CHECKING:
    from buddybird.ops.supervisor import Supervisor


class Command(TalkingCommand):
    help = "Run the pages, the API and the workers, until Ctrl-C."
    requires_system_checks = []  # `migrate` runs them.

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--host", default="127.0.0.1", help="where to listen; 0.0.0.0 lets phones in, by HTTPS")
        parser.add_argument("--port", type=int, default=8000, help="default 8000; 0 takes any free port")
        parser.add_argument("--demo", action="store_true", help="load the practice flock as a household")

    def handle(self, *args: Any, host: str, port: int, demo: bool, **options: Any) -> None:
        from buddybird.ops.supervisor import Supervisor

        # SIGINT too: a shell starts a background job with it ignored.
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, signal.default_int_handler)
        with suppress(KeyboardInterrupt), ExitStack() as held:
            held.enter_context(home_locked())
            listener = held.enter_context(listen(host, port))
            call_command("migrate", interactive=False, verbosity=0, skip_checks=False)
            supervisor = Supervisor(listener, host, self.say)
            held.callback(supervisor.stop)
            supervisor.start_web(allowed_hosts(host))
            self.run(supervisor, base_url(host, listener.getsockname()[1], bool(supervisor.identity)), demo)
        self.say("Stopped.")

    def run(self, supervisor: "Supervisor", url: str, demo: bool) -> None:
        from buddybird.ops import demo as flock
        from evaluation.demo import start_demo_job

        self.say(f"BuddyBird keeps its data in {settings.HOME_DIR}")
        if os.geteuid() == 0:
            self.say("It is running as root, which it does not need.")
        if supervisor.run_command("prepare"):
            raise CommandError("The models could not be prepared. Nothing is lost; start again to retry.")
        supervisor.start_workers()
        self.say(f"\n  BuddyBird    {url}/")
        self.say(f"  API          {url}/api/v1/\n  API docs     {url}/api/docs/\n  Staff pages  {url}/admin/\n")
        if supervisor.identity:
            self.say(supervisor.identity.instructions)
        # After the slow steps, so that the passwords do not scroll away behind progress bars.
        try:
            if password := create_staff_account():
                self.say(f"  Staff account: {STAFF_EMAIL}  password: {password}  (shown only this once)")
        except Refusal as refusal:
            self.say(f"  {refusal}")
        if demo and (password := flock.create_demo_account()):
            self.say(f"  Demo owner:    {DEMO_EMAIL}   password: {password}  (shown only this once)")
        clips = flock.load_demo() if demo else None
        if demo:
            start_demo_job()
        supervisor.watch(until=lambda: bool(Heartbeat.alive()))
        self.say("\nReady to judge clips. Ctrl-C stops everything.")
        if clips is not None:
            supervisor.watch(until=lambda: not clips.filter(status__in=[Status.QUEUED, Status.RUNNING]).exists())
            self.say("\n".join(["\nThe demo's clips, all simulated:", *map(flock.describe, clips)]))
        supervisor.watch()


def base_url(host: str, port: int, own_https: bool) -> str:
    """For this machine, whose own traffic crosses no network and so needs no certificate."""
    if host in EVERY_ADDRESS:
        return f"http://localhost:{port}"
    return f"{'https' if own_https else 'http'}://{in_url(host)}:{port}"


def allowed_hosts(host: str) -> list[str]:
    if os.environ.get("BUDDYBIRD_ALLOWED_HOSTS"):
        return settings.ALLOWED_HOSTS
    # Listening everywhere, we cannot know by which name or address a phone will call.
    return ["*"] if host in EVERY_ADDRESS else [*settings.ALLOWED_HOSTS, in_url(host)]
