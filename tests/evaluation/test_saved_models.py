"""From `evaluate --fit` to a file, and from the file to candidates."""

import io
import re
from dataclasses import replace

import pytest
from django.core.management import CommandError, call_command
from django.urls import reverse

from buddybird.common.refusal import Refusal
from buddybird.engine.saved import SavedModel, load_model, save_model
from buddybird.registry.loading import load_judge, operating_point
from buddybird.registry.models import ModelVersion
from evaluation.jobs.promoting import check_grounds
from evaluation.models import Job
from evaluation.study.report import table


def test_a_fit_is_kept_unasked_and_registered(scenes, few_practice_voices, live, settings):
    report, said = io.StringIO(), io.StringIO()
    options = ["--fit", scenes / "dev.csv", "--encoder", "mfcc", "--processes", "1", "--no-learning-curve"]

    call_command("evaluate", scenes / "dev.csv", *options, stdout=report)
    file = re.search(r"saved as (.*)", report.getvalue())[1]
    for _ in range(2):
        call_command("register", file, stdout=said)

    assert "Not a fair test" in report.getvalue() and "The shipped gate is kept" in report.getvalue()
    new = ModelVersion.objects.exclude(pk__in=[live.gate_point.version_id, live.judge.version.pk]).get()
    assert file.startswith(str(settings.HOME_DIR)) and said.getvalue().count(f"Registered {new}\n") == 2
    saved = load_model(file).engine
    assert load_judge(new).model.thresholds(live.judge_point.policy.caps) == saved.judge_thresholds
    with pytest.raises(CommandError, match="is not a BuddyBird model"):
        call_command("register", scenes / "dev.csv")


def test_an_uploaded_model_is_a_candidate_but_not_on_its_own_households(client, member, dataset, live, tmp_path):
    judge = replace(live.engine.judge, spec=live.engine.judge.spec | {"data": "elsewhere"})
    tested = dataset.items.filter(side="test").first().household_name
    save_model(tmp_path / "ours.buddybird", SavedModel(replace(live.engine, judge=judge), households=[tested]))
    client.force_login(member("Researchers"))
    add = reverse("admin:registry_modelversion_add")

    assert "is not a BuddyBird model" in client.post(add, {"file": io.BytesIO(b"PK a zip")}).text
    with (tmp_path / "ours.buddybird").open("rb") as file:
        page = client.post(add, {"file": file}, follow=True).text

    version = ModelVersion.objects.get(title__endswith="elsewhere")
    assert f"{reverse('admin:evaluation_job_start', args=['compare'])}?version={version.pk}" in page
    listed = client.get(reverse("admin:registry_modelversion_changelist")).text
    assert re.findall(r"live \((\w+)\)", listed) == ["standard", "R2"]
    candidate = operating_point(version=version, policy=live.judge_point.policy)
    job = Job(state="done", dataset=dataset, candidate=candidate, report=[table("comparison", "", [], [])])
    with pytest.raises(Refusal, match="fitted on households of this test side"):
        check_grounds(job)
