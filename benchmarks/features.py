"""The CPU time of each command and heavier request, at a usual size and at ten times that. Linux only.

python benchmarks/features.py
"""

import csv
import json
import os
import re
import shutil
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import requests
from service import cpu_seconds, delays, drain, mimic_of

from buddybird.ops.drill.installations import Installation, scratch_installation
from buddybird.ops.drill.phones import Phone
from buddybird.ops.drill.servers import wait_for
from buddybird.practice import FLOCK, MANIFEST, QUIET_CLIP
from buddybird.practice.demo import demo_references


def report(name: str, action: Callable[[], Any], clock: Callable[[], float]) -> Any:
    cpu, wall = clock(), time.perf_counter()
    answer = action()
    print(f"{name:<52}{clock() - cpu:>7.2f} s of CPU{time.perf_counter() - wall:>8.2f} s", flush=True)
    return answer


def children_cpu() -> float:
    return sum(os.times()[2:4])


def manifest_of(rows: int, folder: Path) -> Path:
    with MANIFEST.open(encoding="utf-8") as source:
        entries = [row for row in csv.DictReader(source) if row["household"] != "cohort"][:rows]
    folder.mkdir()
    for entry in entries:
        shutil.copy(FLOCK / entry["file"], folder)
    with (folder / "manifest.csv").open("w", encoding="utf-8", newline="") as manifest:
        writer = csv.DictWriter(manifest, entries[0].keys())
        writer.writeheader()
        writer.writerows(entries)
    return folder / "manifest.csv"


def commands(site: Installation) -> None:
    def run(name: str, *arguments: object) -> None:
        report(name, lambda: site.manage(*arguments), children_cpu)

    run("--help", "--help")
    run("prepare, a new installation with cached models", "prepare")
    references = site.folder / "references"
    for word, paths in demo_references().items():
        (references / word).mkdir(parents=True)
        for path in paths:
            shutil.copy(path, references / word)
    for count in (10, 100):
        run(f"judge, {count} clips", "judge", "--references", references, *sorted(FLOCK.glob("mimic-*"))[:count])
    for rows in (70, 700):
        folder = site.folder / str(rows)
        run(f"import, {rows} rows", "import", manifest_of(rows, folder))
        run(f"export, {rows} rows", "export", folder / "export")
        run(f"check_files --read, {rows} rows", "check_files", "--read")
        run(f"backup, {rows} rows", "backup", folder / "backup")
        with scratch_installation("embedded") as other:
            report(f"restore, {rows} rows", partial(other.manage, "restore", folder / "backup"), children_cpu)


def staff_session(site: Installation) -> requests.Session:
    browser = requests.Session()
    page = browser.get(f"{site.url}/admin/")
    password = re.search(r"password: (\w+)", site.processes[0].log.read_text())[1]
    form = {"username": "admin@localhost", "password": password, "csrfmiddlewaretoken": browser.cookies["csrftoken"]}
    browser.post(page.url, form).raise_for_status()
    return browser


def web_cpu(site: Installation) -> float:
    return sum(sum(process.cpu_times()[:2]) for process in site.running("buddybird.ops.web"))


def web_requests(site: Installation, staff: requests.Session, phone: Phone) -> None:
    def ask(name: str, request: Callable[[], Any]) -> Any:
        return report(name, request, partial(web_cpu, site))

    phone.call("PATCH", "household/", json={"research": True})
    phone.teach()
    for label, seconds in (("the first", 1), ("3 s", 3), ("30 s", 30)):
        clip = ask(f"POST clips/, {label}", partial(phone.upload, mimic_of(seconds, site.folder), label))
        phone.outcome(clip)
        for name, page in (("page with spectrograms", ""), ("alignment", "alignment/0.svg"), ("audio", "audio/")):
            address = f"{site.url}/admin/review/clips/{clip}/{page}"
            ask(f"a clip's {name}, {label}", partial(staff.get, address)).raise_for_status()
    for count, held in ((5, 8), (50, 58)):
        form = {"clips": json.dumps([{"bird": phone.bird}] * count)}
        files = [("audio", QUIET_CLIP.read_bytes())] * count
        ask(f"POST clips/batch/, {count} clips", partial(phone.call, "POST", "clips/batch/", data=form, files=files))
        drain()
        export = partial(requests.get, f"{site.url}/api/v1/household/export/", headers=phone.headers)
        ask(f"GET household/export/, {held} clips", export).raise_for_status()


def dashboard(site: Installation, staff: requests.Session, phone: Phone) -> None:
    """A judge study on each imported dataset, with an owner's clip now and then, and then its pages."""
    from evaluation.jobs.queue import start_job
    from evaluation.models import Dataset, Job

    def ask(name: str, address: str) -> str:
        page = report(name, partial(staff.get, f"{site.url}{address}"), partial(web_cpu, site))
        page.raise_for_status()
        return page.text

    def study(dataset: Dataset) -> Job:
        params = {"encoders": ["whisper-base:4"], "precision": "int8", "with_live": True}
        job = start_job(kind="judge", title="benchmark", dataset=dataset, unsplit=True, params=params)
        sound, late = mimic_of(3, site.folder), []

        def is_done() -> bool:
            late.extend(delays(phone, sound, 1))
            return Job.objects.filter(id=job.id, state=Job.State.DONE).exists()

        wait_for(is_done, "the study", seconds=900, pause=2)
        print(f"meanwhile, the worst delay of {len(late)} clips: {max(late):.2f} s")
        return job

    for dataset in Dataset.objects.order_by("id"):
        size = f"{dataset.items.count()} rows"
        job = report(f"a judge study, {size}", partial(study, dataset), lambda: cpu_seconds(site).sum())
        ask(f"the dataset's page, {size}", f"/admin/evaluation/dataset/{dataset.id}/change/")
        page = ask(f"the job's page, {size}", f"/admin/evaluation/job/{job.id}/change/")
        for chart in re.findall(r'"([^"]+/chart/\d+\.svg)"', page)[:2]:
            ask(f"a chart, {size}", chart)
        ask(f"the report as CSV, {size}", f"/admin/evaluation/job/{job.id}/report.csv")


if __name__ == "__main__":
    with scratch_installation("embedded") as installation:
        commands(installation)
        report("serve, until /healthz answers 200", installation.start, lambda: cpu_seconds(installation).sum())
        installation.join()
        browser, owner = staff_session(installation), Phone(installation.url, "owner")
        web_requests(installation, browser, owner)
        dashboard(installation, browser, owner)
    print(f"Load average {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores")
