import json
from datetime import timedelta

import pytest
from django.utils import timezone

from buddybird.common.outages import StorageOutage
from buddybird.deployment.promotion import store_built_in_policies
from buddybird.encoders.download import ModelRefused
from buddybird.encoders.encoder import Encoder
from buddybird.households.models import Household
from buddybird.manifests import read_examples
from buddybird.registry.models import ThresholdPolicy
from evaluation.datasets.freezing import entries_of, held_items
from evaluation.jobs.queue import cancel_job, claim_chunk, requeue_overdue, start_job
from evaluation.jobs.worker import JobWorker
from evaluation.models import Chunk, Feature, FittedOn
from evaluation.study.evaluate import evaluate_recipe
from evaluation.study.report import as_text, find_table


@pytest.fixture(autouse=True)
def small_chunks(monkeypatch):
    monkeypatch.setattr("evaluation.jobs.work.CLIPS_A_CHUNK", 20)


def die_holding_a_chunk():
    chunk = claim_chunk("doomed")
    Chunk.objects.filter(pk=chunk.pk).update(lease_until=timezone.now() - timedelta(seconds=1))
    requeue_overdue()


def test_two_workers_and_a_death_give_the_commands_figures(mfcc_study, manifest):
    job, workers, shares = mfcc_study(unsplit=True), [JobWorker("one"), JobWorker("two")], []
    workers[0].run_chunk()
    die_holding_a_chunk()

    while workers[len(shares) % 2].run_chunk():
        job.refresh_from_db()
        shares.append(job.share_done())

    alone = evaluate_recipe(read_examples(manifest), Encoder.named("mfcc")).report()
    assert [find_table(job.report, pool) for pool in ("pooled", "own")] == [
        find_table(alone, p) for p in ("pooled", "own")
    ]
    assert len(shares) == 5 and shares == sorted(set(shares)) and shares[-1] == 1
    assert job.findings == {"adopted": "mfcc:0"} and not Chunk.objects.exists()


def test_the_report_waits_for_every_chunk(mfcc_study):
    mfcc_study()
    JobWorker("planner").run_chunk()

    assert [chunk and chunk.action for chunk in map(claim_chunk, "abc")] == ["score", "score", None]


def test_a_second_job_encodes_only_what_it_times(mfcc_study, run_jobs, monkeypatch):
    run_jobs(first := mfcc_study(unsplit=True))
    passes, encode = [], Encoder.encode
    monkeypatch.setattr(Encoder, "encode", lambda *args: passes.append(1) or encode(*args))

    run_jobs(second := mfcc_study(unsplit=True))

    assert len(passes) < 20 < Feature.objects.count()
    assert find_table(first.report, "pooled") == find_table(second.report, "pooled")


def test_a_chunk_that_kills_three_workers_fails_its_job(mfcc_study):
    job = mfcc_study()

    for _ in range(3):
        die_holding_a_chunk()

    job.refresh_from_db()
    assert job.state == "failed" and "died" in job.error


def test_an_outage_uses_no_attempt(mfcc_study, run_jobs, monkeypatch):
    def away(file):
        raise StorageOutage

    job = mfcc_study()
    with monkeypatch.context() as patch:
        patch.setattr("buddybird.households.recordings.read_stored", away)
        for _ in range(5):
            run_jobs()

    run_jobs(job)
    assert job.state == "done"


def test_a_cancelled_job_keeps_nothing_that_its_worker_finishes(mfcc_study, run_jobs, monkeypatch):
    job = mfcc_study()
    monkeypatch.setattr("evaluation.jobs.judge_study.JudgeStudy.report", lambda *_, **__: cancel_job(job) and [{}])

    run_jobs(job)

    assert (job.state, job.report, Chunk.objects.count()) == ("cancelled", [], 0)


def test_a_job_starts_over_when_a_household_is_erased_under_it(mfcc_study, run_jobs):
    job, worker = mfcc_study(unsplit=True), JobWorker("one")
    assert worker.run_chunk() and worker.run_chunk()
    Household.objects.first().delete()

    while worker.run_chunk():
        pass

    job.refresh_from_db()
    assert "5 households: 15 references, 30 mimics" in as_text(job.report)


def test_the_layer_is_chosen_on_dev_and_reported_on_test(dataset, mfcc_study, run_jobs, live):
    layers = ["whisper-base:0", "whisper-base:4"]
    job = mfcc_study(params={"encoders": layers, "precision": "int8", "with_live": False})

    run_jobs(job)

    test_side = evaluate_recipe(entries_of(held_items(dataset).filter(side="test")), Encoder.named(layers[1])).report()
    assert [(row[0], bool(row[-1])) for row in find_table(job.report, "layers")["rows"]] == [
        (layers[0], False),
        (layers[1], True),
    ]
    assert find_table(job.report, "pooled") == find_table(test_side, "pooled")


def gate_study(dataset, **fields):
    store_built_in_policies()
    params = {"embedder": "mfcc:0", "recipe": "published", "policy": ThresholdPolicy.objects.get(name="R2").pk}
    return start_job(kind="gate", title="mfcc", dataset=dataset, params=params, **fields)


def test_an_unsplit_gate_study_runs_the_protocols_and_makes_no_candidate(dataset, run_jobs):
    ThresholdPolicy.objects.create(kind="gate", name="ours", caps={"human": 0.4})

    run_jobs(job := gate_study(dataset, unsplit=True))

    by_species, by_bird, stratified = (row[1] for row in find_table(job.report, "protocols")["rows"])
    assert by_species["text"] == "too few cases"  # The flock has one species.
    assert 0.5 < by_bird["value"] <= 1 and 0.5 < stratified["value"] <= 1
    caps = {row[0]: row[3]["text"] for row in find_table(job.report, "policies/folds")["rows"]}
    assert caps == dict.fromkeys(["R1", "R2", "R3", "R4", "floor"], "unproven") | {"ours": "proven"}
    assert as_text(job.report).startswith("Leave one individual out: mfcc:0 passes")
    assert job.candidate is None and json.dumps(job.report, allow_nan=False)


def test_a_gate_study_makes_a_candidate_and_compares_it(dataset, run_jobs, live):
    tested = dataset.items.filter(side="test")
    tested.exclude(household=tested.first().household).delete()

    run_jobs(job := gate_study(dataset))

    assert (job.state, job.candidate.version.kind, job.candidate.policy.name) == ("done", "gate", "R2")
    assert find_table(job.report, "comparison") and find_table(job.report, "species/test")
    fitted_on = FittedOn.objects.filter(version=job.candidate.version).values_list("household", flat=True)
    assert set(fitted_on) == set(dataset.items.filter(side="dev").values_list("household", flat=True))


def test_a_refusal_from_the_hub_names_a_way_forward(mfcc_study, run_jobs, monkeypatch):
    def refuse(repository, file, *_, **__):
        raise ModelRefused(repository, file, 403)

    monkeypatch.setattr("buddybird.encoders.download._download", refuse)

    run_jobs(job := mfcc_study(params={"encoders": ["hubert:2"], "precision": "float32", "with_live": False}))

    assert "$BUDDYBIRD_WEIGHTS/hubert" in job.error and job.may_run_again
