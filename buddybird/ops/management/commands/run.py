import os
import shutil
import sys
from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError

from buddybird.ops import roles
from buddybird.ops.sockets import listen_at


class Command(BaseCommand):
    help = "Run one process of a production installation: the web server, a worker or the clock."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("role", choices=["web", *roles.QUEUES, "clock"], help="clips and evaluation are workers")
        parser.add_argument("--bind", default="127.0.0.1:8000", help="HOST:PORT or unix:PATH; default %(default)s")
        parser.add_argument("--processes", type=int, default=2, help="the web server's processes; default %(default)s")
        parser.add_argument("--name", default="", help="tells apart the workers of one machine and queue")

    def handle(self, *args: Any, role: str, bind: str, processes: int, name: str, **options: Any) -> None:
        if role == "web":
            if processes < 1:
                raise CommandError("--processes must be at least 1.")
            listener = listen_at(bind)
            listener.set_inheritable(True)
            command = roles.web_group(listener.fileno(), processes)
            # The processes add up their request counts through files, which must start empty.
            counts = settings.HOME_DIR / "metrics" / bind.replace("/", "-")
            shutil.rmtree(counts, ignore_errors=True)
            counts.mkdir(parents=True)
            env = {"PROMETHEUS_MULTIPROC_DIR": str(counts)}
        else:
            command = list(roles.CLOCK) if role == "clock" else roles.worker(role, name)
            env = roles.CELERY_ENV
        os.execve(sys.executable, [sys.executable, "-P", "-m", *command], os.environ | env)
