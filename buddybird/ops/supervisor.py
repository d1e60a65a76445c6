"""One machine's whole installation: the web server, the workers and the clock."""

import socket
import time
from collections.abc import Callable
from contextlib import suppress

from celery.beat import EmbeddedService
from django.conf import settings
from django.db import close_old_connections

from buddybird.celery import app
from buddybird.common.outages import DATABASE_OUTAGES
from buddybird.ops import roles
from buddybird.ops.processes import Child, stop
from buddybird.ops.tls.identity import Identity, current_identity, needs_own_https
from buddybird.pipeline.models import Heartbeat

WATCH_SECONDS = 0.1
IDENTITY_SECONDS = 60


class Supervisor:
    def __init__(self, listener: socket.socket, host: str, say: Callable[[str], None]) -> None:
        self._listener, self._host = listener, host
        self._say = say
        self._children: list[Child] = []
        self._task: Child | None = None
        names = ["", *map(str, range(2, roles.clip_workers() + 1))]
        self._clip_workers = {f"clip worker {name}".strip(): name for name in names}
        self.identity = self._current_identity() if needs_own_https(listener.getsockname()[0]) else None
        self._identity_checked = time.monotonic()

    def start_web(self, allowed_hosts: list[str]) -> None:
        self._forget(*self._clip_workers)
        with app.connection_for_write() as connection, suppress(*connection.connection_errors):
            # The embedded broker creates its tables and queues on first use, which children must not race to do.
            for queue in roles.QUEUES:
                app.amqp.queues[queue](connection.channel()).declare()
        descriptor = self._listener.fileno()
        env = {"BUDDYBIRD_ALLOWED_HOSTS": ",".join(allowed_hosts)}
        env |= self.identity.environment if self.identity else {}
        self._children.append(Child("web server", roles.web(descriptor), env=env, sockets=[descriptor]))

    def run_command(self, *arguments: str) -> int:
        """Run a management command apart, so that what it loads is freed afterwards. Returns its exit status."""
        self._task = Child(arguments[0], ["buddybird", *arguments])
        return self._task.process.wait()

    def start_workers(self) -> None:
        for title, name in self._clip_workers.items():
            self._children.append(Child(title, roles.worker("clips", name), env=roles.CELERY_ENV))
        self._children.append(Child("evaluation worker", roles.worker("evaluation"), env=roles.CELERY_ENV))
        EmbeddedService(app, thread=True, scheduler_cls=settings.CELERY_BEAT_SCHEDULER).start()

    def watch(self, until: Callable[[], bool] = lambda: False) -> None:
        """Start again whatever dies."""
        while True:
            with suppress(*DATABASE_OUTAGES):
                if until():
                    return
            for child in self._children:
                if child.needs_restart():
                    with suppress(OSError):  # The log may lie on a disk that is full.
                        self._say(f"The {child.name} stopped (status {child.process.returncode}); starting it again.")
                    if child.name in self._clip_workers:
                        self._forget(child.name)
                    child.restart()
            if self.identity and time.monotonic() - self._identity_checked > IDENTITY_SECONDS:
                with suppress(OSError):  # The disk is full. There are weeks left in which to try again.
                    self._follow_identity(self.identity)
            close_old_connections()
            time.sleep(WATCH_SECONDS)

    def stop(self) -> None:
        stop([*self._children, *([self._task] if self._task and self._task.process.poll() is None else [])])
        self._forget(*self._clip_workers)

    def _current_identity(self) -> Identity:
        return current_identity(self._host, self._listener.getsockname()[1])

    def _follow_identity(self, old: Identity) -> None:
        """The certificate may be due for renewal, or the machine may have been given another address."""
        self._identity_checked = time.monotonic()
        self.identity = self._current_identity()
        if self.identity != old:
            next(child for child in self._children if child.name == "web server").replace(self.identity.environment)
        if self.identity.url != old.url:
            self._say(f"This machine's address has changed.\n{self.identity.instructions}")

    def _forget(self, *clip_workers: str) -> None:
        names = [roles.worker_name("clips", self._clip_workers[title]) for title in clip_workers]
        with suppress(*DATABASE_OUTAGES):
            Heartbeat.objects.filter(worker__in=names).delete()
