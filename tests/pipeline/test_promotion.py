import pytest

from buddybird.common.refusal import Refusal
from buddybird.deployment.promotion import (
    adopt_shipped_gate,
    go_live,
    roll_back,
    set_up_first_versions,
    store_built_in_policies,
)
from buddybird.households.models import Household
from buddybird.pipeline.worker import ClipWorker
from buddybird.registry.loading import deployed_points, load_models, operating_point
from buddybird.registry.models import Deployment, ModelVersion, Promotion, ThresholdPolicy
from buddybird.registry.versions import arrays_of, register_version
from gating.gate import Gate
from gating.policies import DEFAULT_GATE_POLICY
from judging.judge import Judge
from judging.policies import DEFAULT_JUDGE_POLICY


@pytest.fixture
def candidate(live, real_judge):
    twin = Judge(real_judge.spec | {"trial": 2}, real_judge.arrays)
    return operating_point(version=register_version(kind="judge", model=twin), policy=live.judge_point.policy)


def test_a_promotion_reaches_a_running_worker_and_is_logged(live, candidate, taught, make_clip, demo_mimic, staff):
    worker = ClipWorker("test")
    before = make_clip(demo_mimic.path)
    worker.work(60)

    promotion = go_live(point=candidate, by=staff, reason="Better on test.")
    after = make_clip(demo_mimic.path)
    worker.work(60)

    assert [clip.judgements.get().point for clip in (before, after)] == [live.judge_point, candidate]
    assert (promotion.replaced, promotion.by, promotion.reason) == (live.judge_point, staff, "Better on test.")


def test_active_references_are_encoded_while_the_old_version_serves(live, candidate, word, make_reference):
    imported = Household.objects.create(kind="imported").words.create(text=word.text)
    active, dormant = make_reference(word), make_reference(imported)
    serving = []

    go_live(point=candidate, progress=lambda done, total: serving.append(deployed_points()["judge"]))

    assert serving == [live.judge_point]
    assert (active.encodings.get().version, dormant.encodings.count()) == (candidate.version, 0)


@pytest.mark.parametrize("flag", ["servable", "calibrated"])
def test_an_unfit_version_is_refused(live, candidate, flag):
    setattr(candidate.version, flag, False)

    with pytest.raises(Refusal) as refusal:
        go_live(point=candidate)

    assert refusal.value.code == f"not_{flag}"
    assert deployed_points()["judge"] == live.judge_point


def test_a_version_that_cannot_load_never_goes_live(live, candidate):
    candidate.version.arrays.storage.delete(candidate.version.arrays.name)

    with pytest.raises(FileNotFoundError):
        go_live(point=candidate)

    assert deployed_points()["judge"] == live.judge_point


def test_starting_again_changes_nothing(live, settings):
    settings.FIRST_ENCODER = "whisper-tiny"

    set_up_first_versions(print)

    assert (ModelVersion.objects.count(), Promotion.objects.count()) == (2, 2)


def test_the_same_model_is_the_same_version_and_never_changes(live, real_judge):
    version = register_version(kind="judge", model=real_judge)

    assert version == live.judge_point.version
    with pytest.raises(TypeError, match="never changes"):
        version.save()


@pytest.fixture
def earlier(db, real_gate, real_judge):
    """By kind, the points that an earlier release put live in a new installation."""
    load_models.cache_clear()
    store_built_in_policies()
    points = {}
    for kind, model, name in (("gate", real_gate, DEFAULT_GATE_POLICY), ("judge", real_judge, DEFAULT_JUDGE_POLICY)):
        version = register_version(kind=kind, model=type(model)(model.spec | {"release": "earlier"}, model.arrays))
        points[kind] = operating_point(version=version, policy=ThresholdPolicy.objects.get(kind=kind, name=name))
        go_live(point=points[kind], reason="A new installation.")
    return points


def test_an_earlier_releases_defaults_are_replaced_once_and_results_stay(earlier, taught, make_clip, demo_mimic):
    before = make_clip(demo_mimic.path)
    ClipWorker("test").work(60)

    set_up_first_versions(print)
    upgraded = deployed_points()
    after = make_clip(demo_mimic.path)
    ClipWorker("test").work(60)

    assert [promotion.replaced for promotion in Promotion.objects.order_by("id")[2:]] == list(earlier.values())
    assert [clip.judgements.get().point for clip in (before, after)] == [earlier["judge"], upgraded["judge"]]

    roll_back(point=upgraded["judge"])
    set_up_first_versions(print)
    assert deployed_points() == upgraded | {"judge": earlier["judge"]}


def test_earlier_defaults_are_replaced_even_if_their_weights_are_gone(earlier):
    judge = earlier["judge"].version
    spec = judge.spec | {"encoder": judge.spec["encoder"] | {"partner": "sha256-of-other-weights"}}
    gone = register_version(kind="judge", model=Judge(spec, arrays_of(judge)))
    point = operating_point(version=gone, policy=earlier["judge"].policy)
    Deployment.objects.filter(kind="judge").update(point=point)
    Promotion.objects.create(kind="judge", point=point, reason="A new installation.")

    set_up_first_versions(print)

    assert not {point, earlier["gate"]} & set(deployed_points().values())


def test_a_version_that_researchers_promoted_stays_until_the_shipped_one_is_adopted(earlier, real_gate, staff):
    version = register_version(kind="gate", model=Gate(real_gate.spec | {"trial": 2}, real_gate.arrays))
    chosen = operating_point(version=version, policy=earlier["gate"].policy)
    go_live(point=chosen, by=staff, reason="Better on test.")

    set_up_first_versions(print)
    assert deployed_points()["gate"] == chosen
    assert deployed_points()["judge"] != earlier["judge"]

    assert adopt_shipped_gate() == adopt_shipped_gate() == deployed_points()["gate"] != chosen
    assert Promotion.objects.filter(replaced=chosen).count() == 1
