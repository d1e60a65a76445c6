"""A whole installation in a scratch folder, which knows nothing of the one that the shell describes."""

import os
import secrets
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path

import psutil
import requests

from buddybird.common.environment import without_installation
from buddybird.ops.drill.servers import HOST, DrillError, Postgres, Process, Redis, Seaweed, missing_parts, reserve_port

BUDDYBIRD = (sys.executable, "-P", "-m", "buddybird")


class Installation:
    def __init__(self, folder: Path, settings: Mapping[str, str]) -> None:
        self.folder = folder
        self.port = reserve_port()
        self.url = f"http://{HOST}:{self.port}"
        self.home = folder / "home"
        self.env = without_installation() | {
            "BUDDYBIRD_HOME": str(self.home),
            "BUDDYBIRD_MODELS": str(self.home / "models"),  # Its own, since the drill damages them.
            "BUDDYBIRD_SECRET_KEY": secrets.token_urlsafe(50),
            "BUDDYBIRD_RATE_LIMITS": "false",
            "NO_PROXY": HOST,
            "no_proxy": HOST,
            **settings,
        }
        self.servers: list[Process] = []
        self.processes: list[Process] = []
        self._closing = threading.Event()
        self._keeper = threading.Thread(target=self._restart_the_dead, daemon=True)

    def start(self) -> None:
        """Start the product's processes, and wait until clips can be judged."""
        for process in self.processes:
            process.start()
        self._keeper.start()
        self.processes[0].greet = self._greet  # type: ignore[method-assign]
        self.processes[0].wait_until_ready(seconds=900)  # A first start downloads and calibrates models.

    def stop(self) -> None:
        self._closing.set()
        if self._keeper.is_alive():
            self._keeper.join()
        for process in (*self.processes, *self.servers):
            process.stop()

    def manage(self, *arguments: object) -> str:
        """Run a `buddybird` command, and give what it printed."""
        done = subprocess.run([*BUDDYBIRD, *map(str, arguments)], env=self.env, capture_output=True, text=True)
        if done.returncode:
            raise DrillError(f"`buddybird {arguments[0]}` failed:\n{done.stdout}{done.stderr}")
        return done.stdout

    def join(self) -> None:
        """Make this process one of the installation's, so that it can read the rows. Django must not be set up yet."""
        import django

        os.environ.clear()
        os.environ.update(self.env, DJANGO_SETTINGS_MODULE=self.env.get("BUDDYBIRD_SETTINGS", "buddybird.settings"))
        django.setup()

    def running(self, word: str) -> list[psutil.Process]:
        """Those of its operating-system processes that have `word` on their command line."""
        family = [member for process in self.processes for member in process.family()]
        return [member for member in family if word in member.as_dict(["cmdline"], ad_value=[])["cmdline"]]

    def _greet(self) -> None:
        with requests.Session() as session:
            session.trust_env = False
            session.get(f"{self.url}/healthz", timeout=10).raise_for_status()

    def _restart_the_dead(self) -> None:
        """As systemd or Docker would."""
        while not self._closing.wait(1):
            for process in self.processes:
                if not process.running:
                    process.start()


class Embedded(Installation):
    def __init__(self, folder: Path, settings: Mapping[str, str]) -> None:
        super().__init__(folder, settings)
        self.processes = [Process(folder / "serve", [*BUDDYBIRD, "serve", "--port", self.port], self.env)]


class Production(Installation):
    """Each process has a home of its own, as if on a machine of its own."""

    def __init__(self, folder: Path, settings: Mapping[str, str]) -> None:
        if missing := missing_parts():
            raise DrillError(f"The production stack needs {', '.join(missing)}. See docs/operations.md.")
        super().__init__(folder, settings)
        self.postgres = Postgres(folder / "postgres")
        self.redis = Redis(folder / "redis")
        self.s3 = Seaweed(folder / "s3")
        self.servers = [self.postgres, self.redis, self.s3]
        self.env |= self.postgres.settings | self.redis.settings | self.s3.settings
        self.add_machine("web", "web", "--bind", f"{HOST}:{self.port}")
        for role in ("clips", "evaluation", "clock"):
            self.add_machine(role, role)

    def add_machine(self, name: str, *role: str, cold: bool = False) -> None:
        """A `cold` one has no compiled models either, and must build them from what the live versions say."""
        home = self.folder / name
        env = self.env | {"BUDDYBIRD_HOME": str(home)} | ({"BUDDYBIRD_MODELS": str(home / "models")} if cold else {})
        self.processes.append(Process(home, [*BUDDYBIRD, "run", *role], env))

    def start(self) -> None:
        self.manage("prepare")
        super().start()


STACKS: dict[str, type[Installation]] = {"embedded": Embedded, "production": Production}


@contextmanager
def scratch_installation(stack: str, **settings: str) -> Iterator[Installation]:
    """Its servers are running, and `start()` starts the rest. All is stopped and deleted afterwards."""
    with ExitStack() as held:
        folder = Path(held.enter_context(tempfile.TemporaryDirectory(prefix="buddybird-")))
        folder.chmod(0o711)  # PostgreSQL may run as another user.
        installation = STACKS[stack](folder, settings)
        held.callback(installation.stop)
        for server in installation.servers:
            server.start()
        for server in installation.servers:
            server.wait_until_ready()
        yield installation
