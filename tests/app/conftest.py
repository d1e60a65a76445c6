"""A real server, and a Chromium whose microphone is a WAV file. One test file shares one of each."""

from contextlib import ExitStack

import numpy as np
import pytest

from buddybird.audio.decode import SAMPLE_RATE, to_wav
from buddybird.ops.drill.servers import reserve_port
from tests.app.browsing import watched_page
from tests.serving.conftest import Server


class Site:
    """`buddybird serve`, which comes back on the same port."""

    def __init__(self, home):
        self.home, self.port = home, reserve_port()

    def start(self):
        self.server = Server(self.home, "--port", str(self.port))
        self.server.wait_for_line("Ready to judge clips")
        self.url = self.server.url

    def stop(self):
        self.server.stop()


class Microphone:
    def __init__(self, path):
        self.path = path
        self.hears(np.zeros(SAMPLE_RATE, np.float32))

    def hears(self, samples):
        """Over and over, from the next time that a page opens the microphone."""
        self.path.write_bytes(to_wav(samples))


@pytest.fixture(scope="module")
def microphone(tmp_path_factory):
    return Microphone(tmp_path_factory.mktemp("microphone") / "room.wav")


@pytest.fixture(scope="module")
def browser(launch_chromium, microphone):
    flags = ["--use-fake-device-for-media-stream", "--use-fake-ui-for-media-stream"]
    return launch_chromium(*flags, f"--use-file-for-fake-audio-capture={microphone.path}")


@pytest.fixture(scope="module")
def site(browser, tmp_path_factory, migrated_home):
    site = Site(migrated_home(tmp_path_factory.mktemp("site") / "home"))
    try:
        site.start()
        yield site
    finally:
        site.stop()


@pytest.fixture(scope="module")
def new_page(browser, site):
    """Each has cookies and storage of its own."""
    with ExitStack() as pages:
        yield lambda **options: pages.enter_context(watched_page(browser, site.url, **options))


@pytest.fixture(scope="module")
def page(new_page):
    return new_page()
