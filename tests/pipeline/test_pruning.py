from datetime import timedelta

from django.utils import timezone

from buddybird.deployment.pruning import NEW_VERSIONS_SPARED, SHADOW_RESULTS_KEPT, prune_encodings, prune_shadow_results
from buddybird.pipeline.models import Result
from buddybird.registry.models import Deployment, ModelVersion, Promotion, ThresholdPolicy
from gating.models import GateResult
from judging.models import Encoding, Judgement


def point_of(name):
    policy, _ = ThresholdPolicy.objects.get_or_create(kind="judge", name="test", caps={})
    version = ModelVersion.objects.create(kind="judge", servable=True, calibrated=True, spec={}, digest=name)
    return version.points.create(policy=policy, values={}, plain={}, proven=True)


def test_encodings_stay_only_for_versions_that_run_or_are_one_rollback_away(db):
    points = {name: point_of(name) for name in ("retired", "previous", "live", "shadow", "rejected")}
    for name, point in points.items():
        Encoding.objects.create(name=name, version=point.version, data=b"")
    for name in ("retired", "previous", "live"):
        Promotion.objects.create(kind="judge", point=points[name])
    for role in ("live", "shadow"):
        Deployment.objects.create(kind="judge", role=role, point=points[role])

    prune_encodings(timezone.now())
    assert Encoding.objects.count() == len(points)
    prune_encodings(timezone.now() + NEW_VERSIONS_SPARED)

    assert set(Encoding.objects.values_list("name", flat=True)) == {"previous", "live", "shadow"}


def test_old_shadow_results_go_whole_and_no_others(make_clip):
    clip, point, now = make_clip(), point_of("any"), timezone.now()
    old = now - SHADOW_RESULTS_KEPT - timedelta(hours=1)

    def result(state, created_at):
        gate = GateResult.objects.create(clip=clip, point=point, loudness_dbfs=-20, passed=True)
        judgement = Judgement.objects.create(clip=clip, point=point, score=0, candidates=[])
        return Result.objects.create(clip=clip, state=state, gate=gate, judgement=judgement, created_at=created_at)

    kept = {result("current", old), result("superseded", old), result("shadow", now)}
    result("shadow", old)
    Result.objects.create(clip=clip, state="shadow", outcome="failed", created_at=old)

    prune_shadow_results(now)

    assert set(Result.objects.all()) == kept
    assert GateResult.objects.count() == Judgement.objects.count() == len(kept)
