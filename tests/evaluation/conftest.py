from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from buddybird.audio.decode import SAMPLE_RATE, to_wav
from buddybird.common.spreadsheets import write_rows
from buddybird.manifests import read_examples, write_manifest
from buddybird.practice import COHORT, MANIFEST
from buddybird.practice.demo import demo_clips, demo_references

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


@pytest.fixture(scope="session")
def scenes(tmp_path_factory):
    """dev.csv and test.csv: each the demo's household by another name, with one long recording of six of its clips."""
    folder, sound, labels = tmp_path_factory.mktemp("scenes"), np.zeros(0, np.float32), []
    described = {entry.file: entry for entry in read_examples(MANIFEST)}
    bird, greeting, _part, _doubtful, untaught, *_others, person, _noise, _quiet = demo_clips()
    for entry in (described[clip.path.name] for clip in (bird, greeting, person, untaught, bird, greeting)):
        start, sound = len(sound), np.concatenate([sound, entry.load()])
        labels.append([entry.kind, entry.word, start / SAMPLE_RATE, len(sound) / SAMPLE_RATE])
        sound = np.pad(sound, (0, SAMPLE_RATE))
    for side in ("dev", "test"):
        rows = [
            ["file", "household", "kind", "word", "start", "end"],
            *([f"{side}.wav", side, *each] for each in labels),
        ]
        rows += [[path, side, "reference", word, "", ""] for word in WORDS[1:] for path in demo_references()[word]]
        (folder / f"{side}.wav").write_bytes(to_wav(sound))
        (folder / f"{side}.csv").write_text(write_rows(rows), encoding="utf-8", newline="")
    return folder


@pytest.fixture
def few_practice_voices(monkeypatch):
    """Every judge is fitted on the practice flock too. One of its voices and its recorded clips are enough here."""
    flock = read_examples(MANIFEST)
    few = [e for e in flock if e.household == "ljspeech"] + [e for e in flock if e.household == COHORT][:10]
    monkeypatch.setattr("judging.fitting.practice_examples", lambda: few)


@pytest.fixture
def dataset(db, manifest, replayed):
    from evaluation.datasets.importing import import_manifests

    return replayed("dataset", lambda: import_manifests(manifest).dataset)


@pytest.fixture(autouse=True)
def few_timed_clips(monkeypatch):
    monkeypatch.setattr("evaluation.study.scoring.TIMED_CLIPS", 1)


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


@pytest.fixture
def deaf(live):
    """The live judge with thresholds that nothing reaches."""
    from buddybird.registry.models import OperatingPoint, ThresholdPolicy

    policy = ThresholdPolicy.objects.create(kind="judge", name="deaf", caps={})
    values = dict.fromkeys(live.judge_point.values, 100.0)
    return OperatingPoint.objects.create(
        version=live.judge.version, policy=policy, values=values, plain={}, proven=True
    )
