import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from tests.servers import wait_for


class Server:
    """A real `buddybird serve` on a free port."""

    def __init__(self, home: Path, *options):
        self.home = home
        self._log = home.parent / f"serve-{time.monotonic_ns()}.log"
        with self._log.open("w") as log:
            self.process = subprocess.Popen(
                [sys.executable, "-m", "buddybird", "serve", "--port", "0", *options],
                env=os.environ | {"BUDDYBIRD_HOME": str(home)},
                cwd=home.parent,
                stdout=log,
                stderr=subprocess.STDOUT,
            )

    @property
    def output(self):
        return self._log.read_text()

    @property
    def url(self):
        return re.search(r"http://127\.0\.0\.1:\d+", self.output)[0]

    def wait_for_line(self, text):
        wait_for(lambda: text in self.output or self.process.poll() is not None, seconds=300)
        assert text in self.output, self.output

    def stop(self):
        self.process.send_signal(signal.SIGINT)
        return self.process.wait(30)


@pytest.fixture(scope="module")
def start_server(tmp_path_factory):
    """Starts servers on one home."""
    home, servers = tmp_path_factory.mktemp("serve") / "home", []

    def start(*options):
        servers.append(Server(home, *options))
        return servers[-1]

    yield start
    for server in servers:
        server.process.kill()
        server.process.wait()


@pytest.fixture
def own_files(settings, tmp_path):
    """A storage that holds nothing of other tests."""
    settings.MEDIA_ROOT = tmp_path / "files"
    settings.MEDIA_ROOT.mkdir()
