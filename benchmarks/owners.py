"""An owner who uses the API of a scratch installation, all in this process, so that its CPU time is the whole cost."""

import io
import os
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from buddybird.audio.decode import Samples, to_wav
from buddybird.common.environment import without_installation
from buddybird.common.home import models_dir


@contextmanager
def scratch_home() -> Iterator[None]:
    import django
    from django.core.management import call_command

    with tempfile.TemporaryDirectory(prefix="buddybird-") as home:
        env = without_installation() | {"BUDDYBIRD_MODELS": str(models_dir()), "BUDDYBIRD_HOME": home}
        os.environ.clear()
        os.environ.update(env, DJANGO_SETTINGS_MODULE="buddybird.settings", BUDDYBIRD_RATE_LIMITS="false")
        django.setup()
        from buddybird.deployment.promotion import set_up_first_versions

        call_command("migrate", verbosity=0)
        set_up_first_versions(print)
        yield


class Owner:
    """Of a new household with one bird."""

    def __init__(self) -> None:
        from rest_framework.test import APIClient

        self.client = APIClient(HTTP_HOST="localhost")
        account = {"email": f"{uuid.uuid4()}@example.com", "password": "sunflower-seeds"}
        self.client.credentials(HTTP_AUTHORIZATION=f"Bearer {self.call('post', 'auth/register/', account)['token']}")
        self.call("post", "birds/", {"name": "Kiwi"})
        self.words: dict[str, str] = {}

    def call(self, method: str, path: str, fields: dict[str, Any] | None = None, *, may_fail: bool = False) -> Any:
        response = getattr(self.client, method)(f"/api/v1/{path}", fields)
        assert may_fail or response.status_code < 300, response.text
        return response.json()

    def teach(self, word: str, recording: Samples) -> None:
        """A recording that is refused is left out."""
        if word not in self.words:
            self.words[word] = self.call("post", "words/", {"text": word})["id"]
        self.call("post", f"words/{self.words[word]}/references/", {"audio": _file(recording)}, may_fail=True)

    def upload(self, samples: Samples) -> str:
        """It names no word."""
        return self.call("post", "clips/", {"audio": _file(samples)})["id"]

    def answer(self, clip: str, said: str, word: str = "", **stretch: float) -> None:
        fields = {"said": said} | ({"word": self.words[word]} if word else {})
        self.call("post", f"clips/{clip}/answers/", fields | stretch)


def judge_all() -> None:
    from buddybird.pipeline.worker import ClipWorker

    while ClipWorker("benchmark").work(600):
        pass


def _file(samples: Samples) -> io.BytesIO:
    return io.BytesIO(to_wav(samples))
