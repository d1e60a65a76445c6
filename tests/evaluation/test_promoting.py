import pytest
from django.urls import reverse

from buddybird.common.refusal import Refusal
from buddybird.deployment.promotion import go_live, roll_back
from buddybird.deployment.rejudging import judge_outdated_again
from buddybird.pipeline.models import Result
from buddybird.registry.loading import deployed_points, operating_point
from buddybird.registry.models import ModelVersion, Promotion, ThresholdPolicy
from evaluation.datasets.freezing import freeze
from evaluation.jobs.promoting import check_grounds, promote
from evaluation.jobs.queue import cancel_job
from evaluation.models import FittedOn, Job
from evaluation.study.report import TOO_FEW, figure, phrase, table


@pytest.fixture
def point_for(live):
    def under(name):
        return operating_point(version=live.judge.version, policy=ThresholdPolicy.objects.get(name=name))

    return under


@pytest.fixture
def compared(live, point_for):
    """A finished comparison of the live judge under another policy."""
    return Job.objects.create(
        kind="compare",
        state="done",
        candidate=point_for("strict"),
        live_gate=live.gate_point,
        live_judge=live.judge_point,
        report=[table("comparison", "", [], [["Mimics recognised", figure(0.5), figure(0.5), figure(0.0), ""]])],
        findings={"worse": []},
    )


def refusal(job, **options):
    with pytest.raises(Refusal) as caught:
        promote(job=job, **options)
    return caught.value.code


def test_a_promotion_is_logged_with_who_why_and_the_evidence(compared, staff, run_jobs, live, client):
    run_jobs(going := promote(job=compared, by=staff, reason="Fewer false alarms."))

    entry = Promotion.objects.latest("id")
    assert (going.state, deployed_points()["judge"]) == ("done", compared.candidate)
    assert (entry.by, entry.reason, entry.replaced) == (staff, "Fewer false alarms.", live.judge_point)
    assert (entry.evidence["job"], entry.evidence["comparison"]) == (compared.pk, compared.report[0])
    assert refusal(compared) == "already_live"

    client.force_login(staff)
    address = reverse("admin:evaluation_job_change", args=[going.pk])
    assert f"Now live: {compared.candidate}" in client.get(address).text
    roll_back(point=compared.candidate)
    page = client.get(address).text
    assert "Now live" not in page and f"In its place is {live.judge_point}" in page


def test_a_worse_candidate_needs_a_reason(compared):
    compared.findings["worse"] = [phrase("Mimics recognised")]

    assert refusal(compared, reason=" ") == "reason_needed"
    assert promote(job=compared, reason="Caps outrank recall.").kind == "promote"


def test_an_unsplit_job_is_no_ground(compared):
    compared.unsplit = True

    assert refusal(compared, reason="Please.") == "unsplit"


def test_a_comparison_of_nothing_is_no_ground(compared):
    compared.report[0]["rows"] = [["Mimics recognised", TOO_FEW, TOO_FEW, TOO_FEW, ""]]

    assert refusal(compared, reason="Please.") == "too_few_cases"


@pytest.mark.parametrize(("flaw", "code"), [("servable", "not_servable"), ("calibrated", "not_calibrated")])
def test_no_reason_promotes_what_may_not_be_served(compared, flaw, code):
    ModelVersion.objects.update(**{flaw: False})

    assert refusal(Job.objects.get(), reason="Please.") == code


def test_a_version_is_not_promoted_on_a_household_that_it_was_fitted_on(dataset, compared):
    seen = list(dataset.items.filter(side="dev")[:15])
    FittedOn.objects.create(version=compared.candidate.version, household=seen[0].household)
    compared.dataset = dataset
    check_grounds(compared)
    for item in seen:
        item.pk, item.side = None, "test"

    compared.dataset = freeze(name="swapped", items=seen)
    dataset.delete()

    assert refusal(compared, reason="Please.") == "not_held_out"


def test_evidence_goes_stale_when_another_version_goes_live(compared, point_for, run_jobs):
    going = promote(job=compared)
    go_live(point=point_for("generous"))

    run_jobs(going)

    assert (going.state, deployed_points()["judge"]) == ("failed", point_for("generous"))
    assert refusal(compared) == "stale"


def test_a_promotion_cancelled_at_the_last_moment_changes_nothing(compared, live, run_jobs, monkeypatch):
    going = promote(job=compared)
    monkeypatch.setattr("buddybird.deployment.promotion.encode_active_references", lambda *_: cancel_job(going))

    run_jobs(going)

    assert (going.state, deployed_points()["judge"]) == ("cancelled", live.judge_point)


def test_rollbacks_walk_back_and_a_double_click_is_one(live, point_for):
    strict, generous = (go_live(point=point_for(name)).point for name in ("strict", "generous"))

    assert roll_back(point=generous).point == strict
    with pytest.raises(Refusal, match="meantime"):
        roll_back(point=generous)
    assert roll_back(point=strict).point == live.judge_point
    with pytest.raises(Refusal, match="Nothing was live"):
        roll_back(point=live.judge_point)


def test_only_outdated_clips_are_judged_again(taught, make_clip, demo_mimic, work, deaf):
    old = make_clip(demo_mimic.path)
    work()
    go_live(point=deaf)
    make_clip(demo_mimic.path)
    work()

    assert judge_outdated_again(days=1) == 1
    work()

    assert dict(Result.objects.filter(clip=old).values_list("state", "outcome")) == {
        "superseded": "mimic",
        "current": "no_mimic",
    }
