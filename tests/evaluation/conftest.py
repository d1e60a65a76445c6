from collections import Counter
from dataclasses import replace
from pathlib import Path

import pytest

from buddybird.audio.decode import to_wav
from buddybird.manifests import read_examples, write_manifest
from buddybird.practice import COHORT, MANIFEST

WORDS = ("안녕", "안녕하세요", "pretty bird")
PER_HOUSEHOLD = {"reference": 1, "mimic": 2, "non_speech": 3, "human": 2, "noise": 1}


@pytest.fixture(scope="session")
def manifest(tmp_path_factory):
    """A corner of the practice flock: six households, each with three words. As WAV, which decodes soonest."""
    folder, taken, entries = tmp_path_factory.mktemp("flock"), Counter(), []
    for entry in read_examples(MANIFEST):
        word = entry.word if entry.kind in ("reference", "mimic") else ""
        taken[key := (entry.household, entry.kind, word)] += 1
        if entry.household != COHORT and word in ("", *WORDS) and taken[key] <= PER_HOUSEHOLD[entry.kind]:
            entries.append(replace(entry, file=f"{Path(entry.file).stem}.wav"))
            (folder / entries[-1].file).write_bytes(to_wav(entry.load()))
    (folder / "flock.csv").write_bytes(write_manifest(entries))
    return folder / "flock.csv"


@pytest.fixture
def dataset(db, manifest):
    from evaluation.datasets.importing import import_manifests

    return import_manifests(manifest).dataset


@pytest.fixture
def run_jobs():
    """Call it to run every chunk that is waiting, as a worker would."""
    from evaluation.jobs.worker import JobWorker

    def run(*jobs):
        worker = JobWorker("test")
        while worker.run_chunk():
            pass
        for job in jobs:
            job.refresh_from_db()

    return run


@pytest.fixture(autouse=True)
def no_pulse(request, monkeypatch):
    """A test inside a transaction holds SQLite's write lock, for which the lease's thread would wait."""
    if "transactional_db" not in request.fixturenames:
        monkeypatch.setattr("evaluation.jobs.worker.PULSE_SECONDS", 3600)


@pytest.fixture
def mfcc_study(dataset):
    from evaluation.jobs.queue import start_job

    params = {"encoders": ["mfcc:0"], "precision": "float32", "with_live": False}
    return lambda **fields: start_job(kind="judge", title="mfcc", dataset=dataset, **{"params": params} | fields)


@pytest.fixture
def member(db, django_user_model):
    """A member of staff in one group."""
    from django.contrib.auth.models import Group

    def make(group):
        user = django_user_model.objects.create_user(f"{group}@example.com", is_staff=True)
        user.groups.add(Group.objects.get(name=group))
        return user

    return make
