import pytest

from buddybird.households.models import Household
from buddybird.pipeline.promotion import adopt_shipped_gate, go_live, set_up_first_versions
from buddybird.pipeline.versions import deployed_points, operating_point
from buddybird.pipeline.worker import ClipWorker
from buddybird.refusal import Refusal
from buddybird.registry.models import ModelVersion, Promotion
from buddybird.registry.versions import register_version
from gating.gate import Gate
from gating.ripples import RIPPLE_VALUES
from judging.judge import Judge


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


def test_a_gate_stored_without_ripples_serves_until_the_shipped_one_is_adopted(live, make_clip, demo_mimic, work):
    shipped = live.engine.gate
    spec = shipped.spec | {"embedder": {name: shipped.spec["embedder"][name] for name in ("name", "revision")}}
    arrays = {name: array for name, array in shipped.arrays.items() if name != "held_out_scenes/human"}
    for name in ("sound/weights", "voice/weights"):  # Three of the four pools, and no ripples.
        arrays[name] = arrays[name][: (len(arrays[name]) - RIPPLE_VALUES) * 3 // 4]
    version = register_version(kind="gate", model=Gate(spec, arrays))
    go_live(point=(plain := operating_point(version=version, policy=live.gate_point.policy)))
    set_up_first_versions(print)
    clip = make_clip(demo_mimic.path)
    work()
    assert clip.gate_results.get().point == plain

    assert adopt_shipped_gate() == adopt_shipped_gate() == deployed_points()["gate"] == live.gate_point
    assert Promotion.objects.filter(replaced=plain).count() == 1
