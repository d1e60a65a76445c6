"""A household's phone, which keeps each clip until the server has acknowledged it."""

import secrets
import threading
from pathlib import Path
from typing import Any

import requests

from buddybird.ops.drill.servers import DrillError, wait_for
from buddybird.practice.demo import demo_references

PASSING_FAULTS = (429, 500, 502, 503, 504)


class Phone:
    def __init__(self, url: str, name: str) -> None:
        self.url = url
        self._threads = threading.local()
        self.headers: dict[str, str] = {}
        self.setbacks = self.server_errors = 0
        self.password = secrets.token_hex(12)
        account = {"email": f"{name}@example.com", "password": self.password}
        self.headers["Authorization"] = f"Bearer {self.call('POST', 'auth/register/', json=account)['token']}"
        self.bird = self.call("POST", "birds/", json={"name": name, "species": "budgerigar"})["id"]

    def teach(self) -> None:
        """The practice flock's words, with their references."""
        for text, paths in demo_references().items():
            word = self.call("POST", "words/", json={"text": text})["id"]
            for path in paths:
                self.call("POST", f"words/{word}/references/", files={"audio": path.read_bytes()})

    def upload(self, audio: Path, client_id: str) -> str:
        form = {"bird": self.bird, "client_id": client_id}
        return self.call("POST", "clips/", data=form, files={"audio": audio.read_bytes()})["id"]

    def outcome(self, clip: str, pause: float = 0.1) -> str:
        def settled() -> str | None:
            outcome = self.call("GET", f"clips/{clip}/")["outcome"]
            return None if outcome == "pending" else outcome

        return wait_for(settled, f"the outcome of clip {clip}", pause=pause)

    def call(self, method: str, path: str, **request: Any) -> Any:
        """Repeats the request until it gets a lasting answer."""

        def attempt() -> list[Any] | None:
            try:
                response = self._send(method, path, **request)
            except requests.RequestException:
                self.setbacks += 1
                return None
            self.server_errors += response.status_code == 500
            if response.status_code in PASSING_FAULTS:
                self.setbacks += 1
                return None
            if not response.ok:
                raise DrillError(f"{method} {path} was refused for good: {response.status_code} {response.text[:300]}")
            return [response.json() if response.content else None]

        return wait_for(attempt, f"an answer to {method} {path}", pause=0.3)[0]

    def status_of(self, method: str, path: str, **request: Any) -> int:
        """Of one attempt."""
        return self._send(method, path, **request).status_code

    def _send(self, method: str, path: str, **request: Any) -> requests.Response:
        return self._session.request(method, f"{self.url}/api/v1/{path}", headers=self.headers, timeout=60, **request)

    @property
    def _session(self) -> requests.Session:
        if not hasattr(self._threads, "session"):
            self._threads.session = requests.Session()
            self._threads.session.trust_env = False
        return self._threads.session
