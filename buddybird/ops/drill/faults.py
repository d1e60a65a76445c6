"""Each fault strikes, lasts a while, and is put right. It touches only the installation that it is given."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from typing import Any

import psutil

from buddybird.deployment.promotion import go_live
from buddybird.ops import roles
from buddybird.ops.drill.installations import Installation, Production
from buddybird.ops.drill.servers import DrillError, Process, wait_for
from buddybird.registry.loading import deployed_points, load_judge, operating_point
from buddybird.registry.models import Kind
from buddybird.registry.versions import register_version

OUTAGE_SECONDS = 6


@dataclass(frozen=True)
class Fault:
    title: str
    strike: Callable[[Any], None]
    refuses_uploads: bool = False  # If no upload noticed such a fault, it missed.
    kills_workers: bool = False  # Only then may a clip lose an attempt.


def faults_of(installation: Installation) -> list[Fault]:
    """Those that kill workers come last, so that an attempt lost earlier is known to be an outage's doing."""
    # The loss of messages follows the others, to show that the clock has survived them.
    if isinstance(installation, Production):
        outages = [
            Fault("Redis restarts", lambda site: _take_away(site.redis)),
            Fault("PostgreSQL crashes and restarts", lambda site: _take_away(site.postgres), refuses_uploads=True),
            Fault("S3 is away", lambda site: _take_away(site.s3), refuses_uploads=True),
            Fault("PostgreSQL's disk is full", lambda site: _fill_disk_of(site.postgres), refuses_uploads=True),
            Fault("S3's disk is full", lambda site: _fill_disk_of(site.s3), refuses_uploads=True),
            Fault("Redis is flushed", lambda site: site.redis.execute("FLUSHALL")),
        ]
    else:
        outages = [
            Fault("The audio folder is away", _take_folder_away, refuses_uploads=True),
            Fault("The disk is full", _fill_embedded_disk, refuses_uploads=True),
            Fault("The broker loses its messages", _empty_embedded_broker),
        ]
    return [
        *outages,
        Fault("A new judge goes live", _promote),
        Fault("The web server is killed", lambda site: _kill(site, roles.WEB)),
        Fault("The clip workers are killed", lambda site: _kill(site, "clips"), kills_workers=True),
        Fault("The compiled models are damaged", _damage_models, kills_workers=True),
        Fault("Every process is killed", lambda site: _kill(site, "-m"), kills_workers=True),
    ]


def _kill(site: Installation, word: str) -> None:
    victims = wait_for(lambda: site.running(word), f"a process with {word} in its command")
    for victim in victims:
        with suppress(psutil.NoSuchProcess):
            victim.kill()


def _damage_models(site: Installation) -> None:
    """A megabyte of each is zeroed, as by a failing disk, and the workers have to load them again."""
    damaged = {path: _zeroed(path.read_bytes()) for path in site.folder.glob("*/models/encoders/*/weights")}
    if not damaged:
        raise DrillError("No compiled model was found to damage.")
    for path, weights in damaged.items():
        # Not in place, where it might reach a worker that has the file mapped.
        (site.folder / "damaged").write_bytes(weights)
        (site.folder / "damaged").replace(path)
    _kill(site, "clips")

    def rebuilt() -> bool:
        try:
            return all(path.read_bytes() != weights for path, weights in damaged.items())
        except FileNotFoundError:
            return False

    wait_for(rebuilt, "the damaged models to be built again", pause=1)


def _zeroed(content: bytes) -> bytes:
    middle = len(content) // 2
    return content[:middle] + bytes(2**20) + content[middle + 2**20 :]


def _take_away(server: Process) -> None:
    server.stop()
    time.sleep(OUTAGE_SECONDS)
    server.restart()


@contextmanager
def _full_disk(process: Process) -> Iterator[None]:
    process.limit_file_size("0")
    yield
    process.limit_file_size("unlimited")


def _fill_disk_of(server: Process) -> None:
    with _full_disk(server):
        time.sleep(OUTAGE_SECONDS)
    server.restart()  # PostgreSQL stops when it cannot write its log, and SeaweedFS seals its volumes.


def _fill_embedded_disk(site: Installation) -> None:
    with _full_disk(site.processes[0]):
        time.sleep(OUTAGE_SECONDS)


def _take_folder_away(site: Installation) -> None:
    folder = site.home / "files"
    elsewhere = folder.rename(site.folder / "files")
    folder.symlink_to(site.folder / "an unplugged disk")
    time.sleep(OUTAGE_SECONDS)
    folder.unlink()
    elsewhere.rename(folder)


def _empty_embedded_broker(site: Installation) -> None:
    from buddybird.celery import app

    with app.connection_for_write() as broker:
        broker.default_channel.queue_purge("clips")


def _promote(site: Installation) -> None:
    """A twin of the live judge, so that each clip's right outcome stays the same."""
    live = deployed_points()[Kind.JUDGE]
    judge = load_judge(live.version).model
    twin = register_version(kind=Kind.JUDGE, model=replace(judge, spec=judge.spec | {"twin_of": live.version.pk}))
    go_live(point=operating_point(version=twin, policy=live.policy), reason="A drill.")
