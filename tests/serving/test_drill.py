"""The drill takes minutes, so `.ci/run` runs it apart. These show that it is safe, and that it can fail."""

import socket
from types import SimpleNamespace

import pytest

from buddybird.households.models import Clip
from buddybird.ops.drill import audit
from buddybird.ops.drill.installations import scratch_installation
from buddybird.ops.drill.servers import HOST, reserve_port
from buddybird.practice import QUIET_CLIP

SOMEONE_ELSES = ("AWS_PROFILE", "BUDDYBIRD_SMTP_HOST", "CELERY_BROKER_URL", "DATABASE_URL", "REDIS_URL", "S3_BUCKET")


def test_a_scratch_installation_knows_nothing_of_the_real_one(monkeypatch):
    for name in (*SOMEONE_ELSES, "BUDDYBIRD_HOME", "BUDDYBIRD_MODELS"):
        monkeypatch.setenv(name, "the-real-one")

    with scratch_installation("embedded") as site:
        assert not [name for name, value in site.env.items() if "the-real-one" in value]

    assert not site.folder.exists()


def test_a_reserved_port_stays_taken_while_its_server_is_down():
    ports = [reserve_port() for _ in range(2)]

    for port in ports * 2:
        with socket.socket() as stranger, pytest.raises(OSError, match="in use"):
            stranger.bind(("", port))
        with socket.create_server((HOST, port)):
            socket.create_connection((HOST, port)).close()
    assert ports[0] != ports[1]


@pytest.mark.usefixtures("own_files")
@pytest.mark.parametrize(
    ("mishap", "complaint"),
    [
        (lambda clip: clip.delete(), "1 acknowledged clips are lost."),
        (lambda clip: clip.results.all().delete(), "1 clips lack exactly one current result."),
        (lambda clip: Clip.objects.update(outcome="mimic"), "1 clips have another outcome than without faults."),
        (lambda clip: clip.audio.storage.delete(clip.audio.name), "1 rows lack their file, or have a damaged one."),
    ],
)
def test_the_audit_sees_each_mishap(make_clip, work, mishap, complaint):
    make_clip(QUIET_CLIP)  # The control, which is judged before any fault.
    clip = make_clip(QUIET_CLIP)
    work()
    traffic = SimpleNamespace(
        acknowledged={str(clip.id): QUIET_CLIP},
        expected={QUIET_CLIP: "too_quiet"},
        flooder=SimpleNamespace(bird=clip.bird_id, server_errors=0),
    )
    assert audit.broken_promises(traffic) == ["The new judge never reached the workers."]

    mishap(clip)

    assert complaint in audit.broken_promises(traffic)
