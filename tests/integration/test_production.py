"""An embedded installation is used, moved to real PostgreSQL, Redis and S3, and used again."""

import gzip
import json
from contextlib import ExitStack
from types import SimpleNamespace

import pytest
import requests

from buddybird.common.home import models_dir
from buddybird.ops.drill.installations import scratch_installation
from buddybird.ops.drill.phones import Phone
from buddybird.ops.drill.servers import DrillError, missing_parts

pytestmark = [
    pytest.mark.integration,
    pytest.mark.skipif(bool(missing_parts()), reason=f"It needs {', '.join(missing_parts())}."),
]
SETTINGS = {"BUDDYBIRD_LOG_JSON": "true", "BUDDYBIRD_LOG_LEVEL": "INFO", "BUDDYBIRD_METRICS_TOKEN": "scrape"}


def rows_of(installation, folder):
    installation.manage("backup", folder)
    tables = {path.name: gzip.decompress(path.read_bytes()).splitlines() for path in folder.glob("rows/*")}
    del tables["pipeline_heartbeat.jsonl.gz"], tables["households_changecounter.jsonl.gz"]  # A restore resets these.
    return {name: sorted(json.dumps(json.loads(row), sort_keys=True) for row in rows) for name, rows in tables.items()}


@pytest.fixture(scope="module")
def moved(tmp_path_factory, demo_mimic, migrated_home):
    backups = tmp_path_factory.mktemp("backups")
    with ExitStack() as held:
        models = {"BUDDYBIRD_MODELS": str(models_dir())}  # Compiled already. The drill starts from none.
        production = held.enter_context(scratch_installation("production", **SETTINGS, **models))
        embedded = held.enter_context(scratch_installation("embedded", BUDDYBIRD_CLIP_WORKERS="1", **models))
        migrated_home(embedded.home)
        embedded.start()
        phone = Phone(embedded.url, "owner")
        phone.teach()
        clip = phone.upload(demo_mimic.path, "before")
        assert phone.outcome(clip) == "mimic"
        with pytest.raises(DrillError, match="Stop it"):
            production.manage("move", embedded.home)
        embedded.stop()

        production.manage("move", embedded.home)
        rows = rows_of(embedded, backups / "embedded"), rows_of(production, backups / "production")
        production.start()
        phone.url = production.url
        yield SimpleNamespace(site=production, phone=phone, clip=clip, rows=rows, backups=backups)


def test_the_move_keeps_every_row_of_every_table(moved):
    before, after = moved.rows

    assert after == before
    assert all(before[f"{table}.jsonl.gz"] for table in ("judging_encoding", "pipeline_result"))


def test_the_phone_keeps_its_token_and_new_clips_are_judged_alike(moved, demo_mimic):
    clip = moved.phone.upload(demo_mimic.path, "after")

    assert moved.phone.outcome(clip) == "mimic"
    old, new = (moved.phone.call("GET", f"clips/{key}/") for key in (moved.clip, clip))
    [before], [after] = old["matches"], new["matches"]
    assert (after | {"id": before["id"]}, new["versions"]) == (before, old["versions"])
    assert not [path for machine in moved.site.processes for path in machine.folder.glob("files/**/*")]


def test_audio_is_heard_by_signed_link_and_never_from_the_bucket(moved, demo_mimic):
    link = moved.phone.call("GET", f"clips/{moved.clip}/")["audio_url"]
    key = moved.clip.replace("-", "")
    bucket, name = moved.site.s3.BUCKET, f"clips/{key[:2]}/{key}"

    assert requests.get(link).content == demo_mimic.path.read_bytes()
    assert requests.get(f"{link}x").status_code == 403
    assert moved.site.s3.client().head_object(Bucket=bucket, Key=name)
    assert requests.get(f"{moved.site.s3.url}/{bucket}/{name}").status_code == 403


def test_metrics_add_up_over_processes_and_logs_are_json(moved):
    for _ in range(10):
        requests.get(f"{moved.site.url}/api/docs/")

    metrics = requests.get(f"{moved.site.url}/metrics", headers={"Authorization": "Bearer scrape"}).text

    assert 'buddybird_request_seconds_count{method="GET",status="200",view="api-docs"} 10.0' in metrics
    lines = [json.loads(line) for line in moved.site.processes[0].log.read_text().splitlines()]
    assert sum(line.get("view") == "api-docs" for line in lines) == 10


def test_a_backup_of_production_restores_on_an_embedded_installation(moved, migrated_home):
    with scratch_installation("embedded") as laptop:
        migrated_home(laptop.home)
        laptop.manage("restore", moved.backups / "production")

        assert rows_of(laptop, moved.backups / "laptop") == moved.rows[0]
        assert "Missing: 0. Damaged: 0." in laptop.manage("check_files", "--read")


def test_a_lost_object_is_found_and_a_lost_bucket_is_an_outage(moved, monkeypatch):
    s3 = moved.site.s3.client()
    name = s3.list_objects_v2(Bucket=moved.site.s3.BUCKET, Prefix="references/")["Contents"][0]["Key"]
    s3.delete_object(Bucket=moved.site.s3.BUCKET, Key=name)

    with pytest.raises(DrillError, match=rf"(?s)missing: {name}.*Missing: 1\. Damaged: 0\."):
        moved.site.manage("check_files", "--read")

    monkeypatch.setitem(moved.site.env, "S3_BUCKET", "mistyped")
    with pytest.raises(DrillError, match="The file storage cannot be used"):
        moved.site.manage("backup", moved.backups / "empty")
