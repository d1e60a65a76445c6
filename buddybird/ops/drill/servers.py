"""Real PostgreSQL, Redis and SeaweedFS, each in a scratch folder and on loopback ports of its own."""

import atexit
import json
import os
import secrets
import shutil
import signal
import socket
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any, TypeVar

import psutil

T = TypeVar("T")
HOST = "127.0.0.1"


class DrillError(Exception):
    """The message is for people."""


def wait_for(condition: Callable[[], T | None], what: str, seconds: float = 180, pause: float = 0.1) -> T:
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise DrillError(f"Waited {seconds:.0f} s in vain for {what}.")
        time.sleep(pause)
    return value


def reserve_port() -> int:
    """A port that the system gives to nobody else while this process lives, even before its server starts.

    The socket that holds it never listens, so a server can bind beside it with SO_REUSEADDR, as ours all do.
    """
    holder = socket.socket()
    atexit.register(holder.close)
    holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    holder.bind(("", 0))  # BSD lets two sockets share a port only on different addresses.
    return int(holder.getsockname()[1])


def find_program(name: str) -> str | None:
    # Debian keeps its servers off the PATH.
    debian = [*sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True), "/usr/sbin"]
    return shutil.which(name, path=os.pathsep.join([os.environ.get("PATH", ""), *map(str, debian)]))


def missing_parts() -> list[str]:
    programs = [name for name in ("initdb", "postgres", "redis-server", "weed") if not find_program(name)]
    return programs + [f"Python's {name}" for name in ("boto3", "psycopg", "redis", "storages") if not find_spec(name)]


class Process:
    """A program that can be killed and started again. Its output goes to a log in `folder`."""

    stop_signal = signal.SIGKILL
    user: str | None = None

    def __init__(self, folder: Path, command: Sequence[Any], env: Mapping[str, str] | None = None) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.folder, self.command, self.env = folder, [str(word) for word in command], env
        self.log = folder.with_suffix(".log")
        self.popen: subprocess.Popen[bytes] | None = None

    @property
    def running(self) -> bool:
        return self.popen is not None and self.popen.poll() is None

    def start(self) -> None:
        with self.log.open("ab") as log:
            self.popen = subprocess.Popen(
                self.command,
                cwd=self.folder,
                env=self.env,
                user=self.user,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )

    def wait_until_ready(self, seconds: float = 180) -> None:
        def ready() -> bool:
            if not self.running:
                raise DrillError(f"{self.folder.name} stopped:\n{self.log.read_text(errors='replace')[-2000:]}")
            try:
                self.greet()
            except Exception:  # Each client has its own ways to say "not yet".
                return False
            return True

        wait_for(ready, self.folder.name, seconds)

    def greet(self) -> None:
        """Raises until the program serves."""

    def stop(self) -> None:
        family = self.family()
        if self.popen and self.running:
            os.killpg(self.popen.pid, self.stop_signal)
            with suppress(subprocess.TimeoutExpired):
                self.popen.wait(30)
        for process in family:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        if self.popen:
            self.popen.wait()

    def restart(self) -> None:
        self.stop()
        self.start()
        self.wait_until_ready()

    def family(self) -> list[psutil.Process]:
        if not (self.popen and self.running):
            return []
        head = psutil.Process(self.popen.pid)
        return [head, *head.children(recursive=True)]

    def limit_file_size(self, size: str) -> None:
        """With "0", each write to a file fails, as on a full disk. "unlimited" lifts it."""
        for process in self.family():
            command = ["prlimit", "--pid", str(process.pid), f"--fsize={size}:"]
            subprocess.run(command, user=self.user, capture_output=True, check=False)  # It may have ended since.


class Postgres(Process):
    stop_signal = signal.SIGQUIT  # Its immediate shutdown: the next start recovers as after a crash.

    def __init__(self, folder: Path) -> None:
        port = reserve_port()
        password = secrets.token_hex(12)
        self.url = f"postgresql://buddybird:{password}@{HOST}:{port}/postgres"
        super().__init__(folder, [find_program("postgres"), "-D", "data", "-h", HOST, "-p", port, "-k", ""])
        (folder / "password").write_text(password)
        if os.geteuid() == 0:  # It refuses to run as root.
            self.user = "nobody"
            for path in (folder, folder / "password"):
                shutil.chown(path, self.user)
        folder.chmod(0o700)
        options = ["-D", "data", "-U", "buddybird", "--pwfile", "password", "-A", "scram-sha-256", "--no-sync"]
        command = [str(find_program("initdb")), *options, "--encoding", "UTF8", "--locale", "C"]
        subprocess.run(command, cwd=folder, user=self.user, stdout=subprocess.DEVNULL, check=True)

    @property
    def settings(self) -> dict[str, str]:
        return {"DATABASE_URL": self.url}

    def greet(self) -> None:
        import psycopg

        psycopg.connect(self.url, connect_timeout=2).close()


class Redis(Process):
    def __init__(self, folder: Path) -> None:
        port = reserve_port()
        password = secrets.token_hex(12)
        self.url = f"redis://:{password}@{HOST}:{port}/0"
        options = ["--bind", HOST, "--port", port, "--requirepass", password, "--save", ""]
        super().__init__(folder, [find_program("redis-server"), *options])

    @property
    def settings(self) -> dict[str, str]:
        return {"REDIS_URL": self.url}

    def greet(self) -> None:
        self.execute("PING")

    def execute(self, *command: str) -> None:
        import redis

        with redis.Redis.from_url(self.url) as client:
            client.execute_command(*command)


class Seaweed(Process):
    BUCKET = "buddybird"

    def __init__(self, folder: Path) -> None:
        flags = [f"-{part}.port{kind}" for part in ("s3", "filer", "master", "volume") for kind in ("", ".grpc")]
        ports = {flag: reserve_port() for flag in flags}
        self.url = f"http://{HOST}:{ports['-s3.port']}"
        self._ports = list(ports.values())
        self.keys = {"accessKey": secrets.token_hex(8), "secretKey": secrets.token_hex(16)}
        options = [
            *(f"{flag}={port}" for flag, port in ports.items()),
            *("-s3", "-s3.config=identities.json", "-s3.port.iceberg=0", f"-ip={HOST}", "-dir=.", "-volume.max=40"),
            *("-master.telemetry=false", "-master.volumeSizeLimitMB=256", "-volume.minFreeSpace=100MiB"),
        ]
        super().__init__(folder, [find_program("weed"), "server", *options], env={"HOME": str(folder)})
        folder.chmod(0o700)
        identity = {"name": "buddybird", "credentials": [self.keys], "actions": ["Admin", "List", "Read", "Write"]}
        (folder / "identities.json").write_text(json.dumps({"identities": [identity]}))

    @property
    def settings(self) -> dict[str, str]:
        return {
            "S3_BUCKET": self.BUCKET,
            "S3_ENDPOINT_URL": self.url,
            "AWS_ACCESS_KEY_ID": self.keys["accessKey"],
            "AWS_SECRET_ACCESS_KEY": self.keys["secretKey"],
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
        }

    def stop(self) -> None:
        super().stop()
        for port in self._ports:  # It has no option to put all of its sockets elsewhere.
            for leftover in Path("/tmp").glob(f"seaweedfs-*-{port}.sock"):
                leftover.unlink()

    def client(self) -> Any:
        import boto3
        from botocore.config import Config

        keys = {"aws_access_key_id": self.keys["accessKey"], "aws_secret_access_key": self.keys["secretKey"]}
        config = Config(read_timeout=5, retries={"total_max_attempts": 1}, proxies={})
        return boto3.client("s3", "us-east-1", endpoint_url=self.url, config=config, **keys)

    def greet(self) -> None:
        client = self.client()
        with suppress(client.exceptions.BucketAlreadyExists, client.exceptions.BucketAlreadyOwnedByYou):
            client.create_bucket(Bucket=self.BUCKET)
        # It answers before it has a volume to write to, and may take one write before it stalls to make more.
        for _ in range(2):
            client.put_object(Bucket=self.BUCKET, Key="greeting", Body=bytes(4096))
        client.delete_object(Bucket=self.BUCKET, Key="greeting")
