import json
import logging
import os
import resource
import secrets
import subprocess
import sys

import pytest
from django.db import OperationalError, connection
from django.utils import timezone
from prometheus_client.parser import text_string_to_metric_families

from buddybird.common.logs import JsonLines
from buddybird.ops.health import prove_writable
from buddybird.pipeline.models import Heartbeat

pytestmark = pytest.mark.usefixtures("own_files")
PROBES = ("/livez", "/readyz", "/healthz")
PRODUCTION = {
    "BUDDYBIRD_ALLOWED_HOSTS": "birds.example.com",
    "BUDDYBIRD_HTTPS": "true",
    "BUDDYBIRD_SECRET_KEY": secrets.token_urlsafe(50),
    "BUDDYBIRD_SMTP_HOST": "127.0.0.1",
    "DATABASE_URL": "sqlite://:memory:",
    "REDIS_URL": "redis://127.0.0.1:1",
    "S3_BUCKET": "never-opened",
}


def statuses(client, **request):
    prove_writable.cache_clear()
    return [client.get(probe, **request).json()["status"] for probe in PROBES]


def database_down():
    def refuse(*_):
        raise OperationalError("the server closed the connection")

    return connection.execute_wrapper(refuse)


@pytest.fixture
def scrape(client, settings, db):
    settings.METRICS_TOKEN = "for prometheus"

    def scrape():
        text = client.get("/metrics", headers={"Authorization": "Bearer for prometheus"}).text
        samples = [sample for family in text_string_to_metric_families(text) for sample in family.samples]
        return {(s.name.removeprefix("buddybird_"), *sorted(s.labels.values())): s.value for s in samples}

    return scrape


def test_each_probe_answers_its_own_question(client, db, settings, tmp_path):
    assert statuses(client) == ["ok", "ok", "no_worker"]
    assert client.get("/healthz").status_code == 503

    Heartbeat.objects.create(worker="one", seen_at=timezone.now())
    assert statuses(client) == ["ok", "ok", "ok"]

    with database_down():
        assert statuses(client) == ["ok", "no_database", "no_database"]

    settings.MEDIA_ROOT = tmp_path / "unplugged"
    assert statuses(client) == ["ok", "no_storage", "no_storage"]


def test_a_full_disk_is_not_ready(client, db):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, limits[1]))
    try:
        full = statuses(client)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)

    assert full == ["ok", "no_storage", "no_storage"]
    assert client.get("/readyz").status_code == 200


def test_a_database_that_can_only_be_read_is_not_ready(client, db):
    def read_only(execute, sql, *rest):
        if sql.startswith("INSERT"):
            raise OperationalError("database or disk is full")
        return execute(sql, *rest)

    with connection.execute_wrapper(read_only):
        assert statuses(client) == ["ok", "no_database", "no_database"]


def test_a_probe_may_call_by_address_over_plain_http(client, db, settings):
    settings.SECURE_SSL_REDIRECT = True

    assert statuses(client, headers={"Host": "10.0.0.7"})[:2] == ["ok", "ok"]
    assert client.get("/").status_code == 301


def test_the_home_page_links_to_the_api_and_the_staffs_pages(client, db):
    for address in ("/api/docs/", "/admin/"):
        assert f'href="{address}"' in client.get("/").text
        assert client.get(address, follow=True).status_code == 200


def test_metrics_need_their_token(client, settings):
    assert client.get("/metrics", headers={"Authorization": "Bearer "}).status_code == 404

    settings.METRICS_TOKEN = "for prometheus"
    assert client.get("/metrics", headers={"Authorization": "Bearer a guess"}).status_code == 401


def test_metrics_follow_a_clip(scrape, make_clip, work):
    make_clip()
    waiting = scrape()
    work()
    judged = scrape()

    assert (waiting["work", "households.clip", "queued"], judged["work", "households.clip", "queued"]) == (1, 0)
    assert waiting[("oldest_waiting_seconds",)] > judged[("oldest_waiting_seconds",)] == 0
    assert sum(value for key, value in judged.items() if key[0] == "recent_results") == 1
    assert judged[("recent_delay_seconds",)] > judged[("recent_computing_seconds",)] > 0
    assert judged[("clip_workers",)] == 1


def test_metrics_outlast_the_database(scrape):
    assert scrape()[("database_up",)] == 1
    with database_down():
        assert scrape()[("database_up",)] == 0


def test_a_request_is_counted_and_logged_without_its_address(scrape, client, caplog):
    key = ("request_seconds_count", "403", "GET", "signed-audio")
    before = scrape().get(key, 0)

    with caplog.at_level(logging.INFO, "buddybird.ops.traffic"):
        client.get("/audio/?key=hush")

    [line] = [JsonLines().format(record) for record in caplog.records if record.name.startswith("buddybird")]
    assert json.loads(line).items() >= {"view": "signed-audio", "status": 403, "level": "INFO"}.items()
    assert "hush" not in line
    assert scrape()[key] == before + 1


def test_a_traceback_stays_on_one_line(caplog):
    try:
        raise ValueError("two\nlines")
    except ValueError:
        logging.getLogger("buddybird").exception("안녕")

    line = JsonLines().format(caplog.records[0])

    assert "\n" not in line
    assert json.loads(line)["traceback"].endswith("ValueError: two\nlines")


@pytest.mark.parametrize("left_out", [None, "BUDDYBIRD_SECRET_KEY"])
def test_the_deployment_check_is_clean_or_names_what_is_missing(left_out):
    env = os.environ | {name: value for name, value in PRODUCTION.items() if name != left_out}
    command = [sys.executable, "-m", "buddybird", "check", "--deploy", "--fail-level", "WARNING"]

    done = subprocess.run(command, env=env, capture_output=True, text=True)

    assert done.returncode == bool(left_out), done.stderr
    assert (left_out or "no issues (0 silenced)") in done.stdout + done.stderr
