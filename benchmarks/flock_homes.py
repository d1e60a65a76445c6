"""Households of a scratch installation, each taught a manifest's words, with simulated sound of its home."""

import csv
import http.client
import io
import json
import os
import threading
import time
import uuid
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
from urllib3 import encode_multipart_formdata

from buddybird.audio.decode import SAMPLE_RATE, Samples, decode
from buddybird.common.home import home
from buddybird.ops.drill.installations import Installation
from buddybird.ops.drill.servers import HOST, wait_for

# The share of scenes of each kind. A scene with a mimic has one word, among calls.
MIX = {"non_speech": 0.45, "human": 0.25, "noise": 0.2, "mimic": 0.1}
SCENE_SECONDS = 5
ROOM_LEVEL = 1e-3
MODELS = {"BUDDYBIRD_MODELS": os.environ.get("BUDDYBIRD_MODELS") or str(home() / "models")}


class Sounds:
    """Of one of the manifest's households."""

    def __init__(self, manifest: Path, number: int, words: int) -> None:
        with manifest.open(encoding="utf-8") as file:
            rows = list(csv.DictReader(file))
        household = sorted({row["household"] for row in rows})[number]
        rows = [row for row in rows if row["household"] == household]
        taught = sorted({row["word"] for row in rows if row["kind"] == "reference"})[:words]
        self.references, self._files = defaultdict(list), defaultdict(list)
        for row in rows:
            if row["kind"] == "reference" and row["word"] in taught:
                self.references[row["word"]].append(manifest.parent / row["file"])
            elif row["kind"] != "mimic" or row["word"] in taught:
                self._files[row["kind"]].append(manifest.parent / row["file"])

    def scenes(self, count: int, rng: np.random.Generator) -> list[Samples]:
        """In the shares of MIX, each full of sound with short pauses."""
        bounds = np.cumsum(list(MIX.values()))
        kinds = [list(MIX)[np.searchsorted(bounds, (number + 0.5) / count)] for number in rng.permutation(count)]
        return [self._scene(kind, rng) for kind in kinds]

    def _scene(self, kind: str, rng: np.random.Generator) -> Samples:
        scene, at = room(SCENE_SECONDS, rng), SAMPLE_RATE // 2
        while at < len(scene):
            sound = decode(rng.choice(self._files[kind]))[: len(scene) - at]
            scene[at : at + len(sound)] += sound
            at, kind = at + len(sound) + int(rng.uniform(0.2, 0.7) * SAMPLE_RATE), kind.replace("mimic", "non_speech")
        return scene


def room(seconds: float, rng: np.random.Generator) -> Samples:
    return rng.normal(0, ROOM_LEVEL, int(seconds * SAMPLE_RATE)).astype(np.float32)


def new_member():
    from buddybird.accounts.users import found_household
    from buddybird.households.models import User

    user = User.objects.create_user(f"{uuid.uuid4()}@example.com")
    found_household(user=user).birds.create(name="Kiwi", species="budgerigar")
    return user.membership


def taught_member(sounds: Sounds):
    """With three recordings of each word, which the workers have encoded."""
    from buddybird.households.models import Reference
    from buddybird.households.recordings import Upload
    from buddybird.teaching.references import add_reference

    member = new_member()
    for text, paths in sounds.references.items():
        word = member.household.words.create(text=text)
        for path in paths[:3]:
            add_reference(word=word, upload=Upload(io.BytesIO(path.read_bytes())))
    references = Reference.objects.filter(word__household=member.household)
    wait_for(lambda: all(each.encodings.values("version").distinct().count() > 1 for each in references.all()), "takes")
    return member


def copy_of(member):
    """Another household with rows of its own, so that no cache is shared, but without minutes of encoding."""
    from django.db import transaction

    with transaction.atomic():
        copy = new_member()
        for word in member.household.words.prefetch_related("references__encodings"):
            new_word = copy.household.words.create(text=word.text)
            for reference in word.references.all():
                encodings, old_id = list(reference.encodings.all()), str(reference.id)
                reference.id, reference.word = uuid.uuid4(), new_word
                reference.save(force_insert=True)
                for each in encodings:
                    each.id, each.reference, each.name = None, reference, each.name.replace(old_id, str(reference.id))
                    each.save(force_insert=True)
    return copy


def call(connection: http.client.HTTPConnection, method: str, path: str, headers: dict, body=None) -> bytes:
    """By the plainest client, since it shares the cores that are being measured."""
    connection.request(method, path, body, headers)
    response = connection.getresponse()
    content = response.read()
    assert response.status < 300, (path, response.status, content[:300])
    return content


@dataclass
class Sent:
    at: float
    outcome: str = ""
    delay: float = float("inf")


@dataclass
class Home:
    """A paired listener, and Today open on a phone."""

    site: Installation
    member: object
    sent: dict[str, Sent] = field(default_factory=dict)

    def __post_init__(self) -> None:
        from buddybird.api.cookies import TOKEN_COOKIE
        from buddybird.api.devices import issue_token
        from buddybird.listening.listeners import add_listener, pair

        self.token = issue_token(self.member.user)
        self._page = {"Cookie": f"{TOKEN_COOKIE}={self.token}"}
        code = add_listener(member=self.member, name="Phone", bird=None)[1]
        self._listener = {"Authorization": f"Bearer {pair(code=code)[1]}"}
        self._uplink, self._began = self._connect(), time.monotonic()

    def beat(self) -> None:
        state = json.dumps({"state": "listening", "seconds": int(time.monotonic() - self._began) + 1})
        headers = self._listener | {"Content-Type": "application/json"}
        call(self._uplink, "POST", "/api/v1/listener/heartbeat/", headers, state)

    def send(self, wav: bytes) -> None:
        name = uuid.uuid4().hex
        fields = {"client_id": name, "captured_at": datetime.now(UTC).isoformat(), "audio": ("a.wav", wav)}
        body, kind = encode_multipart_formdata(fields)
        self.sent[name] = Sent(time.monotonic())
        call(self._uplink, "POST", "/api/v1/listener/clips/", self._listener | {"Content-Type": kind}, body)

    def open_page(self) -> None:
        stream = self._connect()
        stream.request("GET", "/api/v1/live/", headers=self._page)
        threading.Thread(target=self._follow, args=[stream.getresponse()], daemon=True).start()

    def _follow(self, lines: http.client.HTTPResponse) -> None:
        """As the page's script does: it fetches Today again for a match or a maybe."""
        connection = self._connect()
        try:
            for line in lines:
                for clip in json.loads(line[6:]).get("results", ()) if line.startswith(b"data: ") else ():
                    if (sent := self.sent.get(clip.get("client_id"))) and clip["outcome"] != "pending":
                        if clip["outcome"] in ("mimic", "maybe"):
                            call(connection, "GET", "/", self._page)
                        sent.outcome, sent.delay = clip["outcome"], min(sent.delay, time.monotonic() - sent.at)
        except (OSError, http.client.HTTPException):  # The run is over. Any verdict that is missing counts as late.
            pass

    def _connect(self) -> http.client.HTTPConnection:
        return http.client.HTTPConnection(HOST, self.site.port)


def delays(sent: list[Sent]) -> list:
    """How many, then the median, the 95th percentile and the worst, in seconds."""
    return [len(sent), *np.percentile([each.delay for each in sent] or [np.nan], [50, 95, 100], method="nearest")]
