"""The job around tuning. The training itself takes minutes, so a stand-in counts its steps in the checkpoint."""

import sys
from dataclasses import replace
from types import SimpleNamespace

import pytest
from django.urls import reverse

from buddybird.registry.models import ModelVersion
from evaluation.datasets.importing import import_manifests
from evaluation.erasure import tidy
from evaluation.jobs.checkpoints import checkpoint_of, drop_stale_checkpoints
from evaluation.jobs.queue import requeue_overdue
from evaluation.jobs.worker import JobWorker
from evaluation.models import Chunk, FittedOn, Job
from evaluation.study.report import find_table


@pytest.fixture
def killed_halfway(scenes, live, client, member, monkeypatch, settings, tmp_path):
    """The job, and the steps that training has taken."""
    settings.HOME_DIR, taken = tmp_path, []

    def tune(gate, judge, examples, *, data, checkpoint, steps, progress):
        assert {example.household for example in examples} == {"dev"}
        for step in range(int(checkpoint.read_text()) if checkpoint.exists() else 0, steps):
            taken.append(step)
            checkpoint.write_text(str(step + 1))
            progress(step + 1, steps)
            if step == 1:
                raise SystemExit
        return tuple(replace(model, spec=model.spec | {"data": data}) for model in (gate, judge))

    monkeypatch.setitem(sys.modules, "buddybird.training.tuning", SimpleNamespace(tune=tune))
    dataset = import_manifests(scenes / "dev.csv", scenes / "test.csv").dataset
    client.force_login(member("Researchers"))
    form = {"dataset": dataset.pk, "steps": 4, "policy": live.judge_point.policy_id}
    client.post(reverse("admin:evaluation_job_start", args=["tune"]), form)
    JobWorker("doomed").run_chunk()
    with pytest.raises(SystemExit):
        JobWorker("doomed").run_chunk()
    drop_stale_checkpoints()
    return Job.objects.get(), taken


def test_it_resumes_and_gives_two_ordinary_candidates(killed_halfway, run_jobs, client):
    job, taken = killed_halfway
    Chunk.end_leases_of("doomed")
    requeue_overdue()

    run_jobs(job)
    drop_stale_checkpoints()

    assert taken == [0, 1, 2, 3] and not checkpoint_of(job).parent.exists()
    gate, judge = ModelVersion.objects.filter(title__endswith=f"dataset {job.dataset_id}").order_by("kind")
    assert job.candidate.version == judge and find_table(job.report, "events") and "worse" in job.findings
    assert set(FittedOn.objects.values_list("version", "household__name")) == {(gate.pk, "dev"), (judge.pk, "dev")}
    page = client.get(reverse("admin:evaluation_job_change", args=[job.pk])).text
    assert f'version={gate.pk}">Compare the tuned gate with live' in page


@pytest.mark.parametrize("ending", ["cancelled", "erased"])
def test_what_it_has_learned_goes_with_the_job_or_with_a_recording(killed_halfway, client, ending):
    job, _taken = killed_halfway
    assert checkpoint_of(job).exists()
    if ending == "cancelled":
        client.post(reverse("admin:evaluation_job_cancel", args=[job.pk]))
    else:
        job.dataset.items.filter(side="dev", kind="mimic").first().clip.delete()
        tidy()

    drop_stale_checkpoints()

    assert not checkpoint_of(job).parent.exists() and ModelVersion.objects.count() == 2
