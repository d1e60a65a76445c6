from datetime import UTC, datetime, timedelta

import pytest
from rest_framework.test import APIClient

from tests.sounds import as_file, tone

TEN_IN_SEOUL = datetime(2025, 3, 5, 1, tzinfo=UTC)  # On a Wednesday morning.


@pytest.fixture
def clock(monkeypatch):
    """The server's time, which stands still at `clock.time`. Ask for it before any fixture that makes rows."""

    class Clock(datetime):
        time = TEN_IN_SEOUL

        @classmethod
        def now(cls, tz=None):
            return cls.time

        @classmethod
        def advance(cls, **amount):
            cls.time += timedelta(**amount)

    monkeypatch.setattr("django.utils.timezone.datetime", Clock)
    return Clock


class PairedDevice(APIClient):
    def pair(self, code):
        answer = self.post("/api/v1/listener/pair/", {"code": code}).json()
        self.id, self.token = answer["id"], answer["token"]
        self.credentials(HTTP_AUTHORIZATION=f"Bearer {self.token}")
        return self

    def beat(self, state="listening", seconds=10**6, can_play=True, **fields):
        report = {"state": state, "seconds": seconds, "can_play": can_play, **fields}
        return self.post("/api/v1/listener/heartbeat/", report, format="json")

    def send(self, at, audio=None, client_id="one"):
        fields = {"audio": as_file(audio or tone()), "client_id": client_id, "captured_at": at.isoformat()}
        return self.post("/api/v1/listener/clips/", fields)


@pytest.fixture
def pair_device(api):
    def pair(by=api, **fields):
        added = by.post("/api/v1/listeners/", {"name": "By the cage", **fields}, format="json")
        return PairedDevice().pair(added.json()["pairing"]["code"])

    return pair


@pytest.fixture
def device(clock, pair_device, bird):
    return pair_device()
