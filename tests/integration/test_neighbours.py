"""What stands between BuddyBird and its servers in production: a pooler, a proxy and TLS."""

import socket
import subprocess
import sys
import tarfile
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit

import pytest
import requests

from buddybird.ops.drill.installations import Installation
from buddybird.ops.drill.servers import HOST, Postgres, Process, find_program, missing_parts, reserve_port
from buddybird.ops.drill.stalls import stalled_uploads, statuses

ROOT = Path(__file__).parents[2]
PROGRAMS = {name: find_program(name) for name in ("caddy", "openssl", "pgbouncer")}
MISSING = missing_parts() + [name for name, path in PROGRAMS.items() if not path]
pytestmark = [pytest.mark.integration, pytest.mark.skipif(bool(MISSING), reason=f"It needs {', '.join(MISSING)}.")]

# Each fetch, left to itself, goes to another of the pooler's connections.
WALK = """
from django.contrib.auth.models import Permission
from buddybird.pipeline.models import Heartbeat
assert len(list(Permission.objects.iterator(chunk_size=2))) == Permission.objects.count()
assert [Heartbeat.alive() for _ in range(5)] == [[]] * 5
"""


@pytest.fixture
def folder():
    """Not tmp_path, which a server that runs as another user could not enter."""
    with TemporaryDirectory() as name:
        Path(name).chmod(0o711)
        yield Path(name)


@pytest.fixture
def run(folder):
    with ExitStack() as held:

        def run(process, port=None):
            if port:
                process.greet = lambda: socket.create_connection((HOST, port)).close()
            held.callback(process.stop)
            process.restart()
            return process

        yield run


def test_behind_pgbouncer_in_transaction_mode(folder, run):
    postgres, port = run(Postgres(folder / "postgres")), reserve_port()
    direct = urlsplit(postgres.url)
    pooler = Process(folder / "pooler", [PROGRAMS["pgbouncer"], "pgbouncer.ini"])
    pooler.user = postgres.user
    (pooler.folder / "users").write_text(f'"{direct.username}" "{direct.password}"\n')
    (pooler.folder / "pgbouncer.ini").write_text(
        f"[databases]\npostgres = host={HOST} port={direct.port}\n[pgbouncer]\nlisten_addr = {HOST}\n"
        f"listen_port = {port}\nunix_socket_dir =\nauth_type = scram-sha-256\nauth_file = users\n"
        "pool_mode = transaction\nserver_round_robin = 1\nmin_pool_size = 3\n"
    )
    run(pooler, port)
    pooled = postgres.url.replace(f":{direct.port}/", f":{port}/")
    site = Installation(folder, {"DATABASE_URL": pooled})
    with tarfile.open(ROOT / "tests/serving/first_release_backup.tar.xz") as archive:
        archive.extractall(folder, filter="data")

    assert "and 8 files" in site.manage("restore", folder / "backup")
    site.manage("shell", "--command", WALK)
    assert "and 8 files" in site.manage("backup", folder / "again")


@pytest.mark.parametrize(
    ("name", "trusted", "said"),
    [(HOST, True, "connected"), (HOST, False, "self-signed certificate"), ("127.0.0.2", True, "address mismatch")],
)
def test_rediss_takes_only_a_trusted_certificate_with_the_right_name(folder, run, name, trusted, said):
    port, key, certificate = reserve_port(), folder / "key.pem", folder / "certificate.pem"
    subject = ["-subj", "/CN=a test", "-addext", f"subjectAltName=IP:{name}"]
    made = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", key, "-out", certificate]
    subprocess.run([PROGRAMS["openssl"], "req", "-x509", *subject, *made], check=True, capture_output=True)
    tls = ["--tls-port", port, "--tls-cert-file", certificate, "--tls-key-file", key, "--tls-auth-clients", "no"]
    run(
        Process(folder / "redis", [find_program("redis-server"), "--bind", HOST, "--port", 0, "--save", "", *tls]), port
    )
    url = f"rediss://{HOST}:{port}/0" + (f"?ssl_ca_certs={certificate}" if trusted else "")
    script = "from buddybird.celery import app; app.connection_for_write().connect(); print('connected')"

    env = Installation(folder, {"REDIS_URL": url}).env
    done = subprocess.run([sys.executable, "-c", script], env=env, capture_output=True, text=True)

    assert said in done.stdout + done.stderr.replace(script, "")


def test_others_are_served_through_caddy_behind_stalled_uploads(folder, run):
    site, port = Installation(folder, {"BUDDYBIRD_SETTINGS": "buddybird.ops.drill.settings"}), reserve_port()
    web = [sys.executable, "-m", "buddybird", "run", "web", "--bind", f"{HOST}:{site.port}", "--processes", "1"]
    run(Process(folder / "web", web, site.env), site.port)
    requests.get(f"{site.url}/livez", timeout=60).raise_for_status()
    env = {"DOMAIN": f"http://{HOST}:{port}", "HOME": str(folder)}
    caddy = Process(folder / "caddy", [PROGRAMS["caddy"], "run", "--config", "Caddyfile"], env)
    shipped = (ROOT / "docker/Caddyfile").read_text()
    here = shipped.replace("web:8000", f"{HOST}:{site.port}\n\tbind {HOST}")
    # Caddy passes the 408 on only when it has stopped reading too.
    (caddy.folder / "Caddyfile").write_text(here.replace("read_body 10m", "read_body 12s"))
    run(caddy, port)

    with stalled_uploads(port, 200) as stalled:
        assert requests.get(f"http://{HOST}:{port}/livez", timeout=30).status_code == 200
        assert statuses(stalled) == {408}
