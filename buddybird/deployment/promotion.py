"""Going live."""

from collections.abc import Callable, Mapping
from contextlib import nullcontext
from typing import Any

from django.conf import settings
from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from buddybird.common.refusal import Refusal
from buddybird.engine.defaults import new_judge, shipped_gate
from buddybird.enrolment.encodings import encode_active_references
from buddybird.fitting.examples import Progress, progress_bar
from buddybird.households.models import User
from buddybird.pipeline.queue import wake_workers
from buddybird.registry.loading import deployed_points, load_judge, load_models, operating_point
from buddybird.registry.models import Deployment, Kind, ModelVersion, OperatingPoint, Promotion, ThresholdPolicy
from buddybird.registry.versions import Storable, register_version
from gating.policies import DEFAULT_GATE_POLICY, GATE_POLICIES
from judging.policies import DEFAULT_JUDGE_POLICY, JUDGE_POLICIES

NEW_INSTALLATION = "A new installation."
OF_THIS_RELEASE: dict[str, str] = {Kind.GATE: "The gate of this release.", Kind.JUDGE: "The judge of this release."}
# Logged with each default that goes live. Raise it when a release's defaults should replace earlier ones.
_EDITION = {"defaults": 4}


def check_servable(version: ModelVersion) -> None:
    if not version.servable:
        raise Refusal("not_servable", _("This version's licence (%s) does not allow serving it.") % version.licence)
    if not version.calibrated:
        raise Refusal("not_calibrated", _("This version has not been calibrated."))


def go_live(
    *,
    point: OperatingPoint,
    by: User | None = None,
    reason: str = "",
    evidence: dict[str, Any] | None = None,
    replacing: int | None = None,
    progress: Progress | None = None,
    along_with: Callable[[], None] | None = None,
    coming: Mapping[str, OperatingPoint] = {},
) -> Promotion:
    """Make `point` the live gate or judge. It runs models, so call it from a worker or a command.

    Everything slow or fallible comes first; until the last step, the old version serves on. `replacing` is
    the id of the point that must still be live then, and `along_with` runs in the switch's transaction.
    It is tried beside the live points, or beside those that are `coming` in their place.
    """
    version = point.version
    check_servable(version)
    points = {**deployed_points(), **coming, version.kind: point}
    if Kind.GATE in points and Kind.JUDGE in points:
        load_models(points[Kind.GATE], points[Kind.JUDGE])  # A version that cannot run must fail here.
    if version.kind == Kind.JUDGE:
        encode_active_references(load_judge(version), progress)
    with transaction.atomic():
        if along_with:
            along_with()
        return _switch(point, replacing, by=by, reason=reason, evidence=evidence or {})


def previous_point(kind: str) -> OperatingPoint | None:
    """Where a rollback leads. A second one goes further back, and not to what was just withdrawn."""
    history: list[int] = []
    for point_id, is_rollback in Promotion.objects.filter(kind=kind).order_by("id").values_list("point", "is_rollback"):
        history = history[:-1] if is_rollback else [*history, point_id]
    return OperatingPoint.objects.get(pk=history[-2]) if len(history) > 1 else None


@transaction.atomic
def roll_back(*, point: OperatingPoint, by: User | None = None, reason: str = "") -> Promotion:
    """Withdraw the live `point`, at once: the version before it has run here, and its references are encoded."""
    if not (previous := previous_point(point.version.kind)):
        raise Refusal("nothing_before", _("Nothing was live before this version."))
    return _switch(previous, point.pk, by=by, reason=reason, is_rollback=True)


def _switch(point: OperatingPoint, replacing: int | None, **logged: Any) -> Promotion:
    kind = point.version.kind
    slot = Deployment.objects.filter(kind=kind, role=Deployment.Role.LIVE)
    before = slot.select_for_update().first()
    if replacing and (not before or before.point_id != replacing):
        raise Refusal("stale", _("Another version has gone live in the meantime."))
    if not slot.update(point=point, since=timezone.now()):
        Deployment.objects.create(kind=kind, point=point)
    Deployment.objects.filter(role=Deployment.Role.SHADOW, point=point).delete()
    wake_workers()
    return Promotion.objects.create(kind=kind, point=point, replaced=before.point if before else None, **logged)


def store_built_in_policies() -> None:
    for kind, policies in ((Kind.GATE, GATE_POLICIES), (Kind.JUDGE, JUDGE_POLICIES)):
        for name, caps in policies.items():
            ThresholdPolicy.objects.get_or_create(kind=kind, name=name, defaults={"caps": dict(caps), "built_in": True})


def set_up_first_versions(say: Callable[[str], None]) -> None:
    """Put this release's gate and judge live: in a new installation, and in place of an earlier release's defaults."""
    store_built_in_policies()
    makers: dict[str, tuple[Callable[[], Storable], str]] = {
        Kind.GATE: (shipped_gate, DEFAULT_GATE_POLICY),
        Kind.JUDGE: (lambda: new_judge(settings.FIRST_ENCODER, say), DEFAULT_JUDGE_POLICY),
    }
    before, points = deployed_points(), {}
    for kind, (make, policy_name) in makers.items():
        if not (live := before.get(kind)) or _is_outdated_default(live):
            policy = live.policy if live else ThresholdPolicy.objects.get(kind=kind, name=policy_name)
            points[kind] = operating_point(version=register_version(kind=kind, model=make()), policy=policy)
    for kind, point in points.items():
        if point != (live := before.get(kind)):
            with progress_bar("Encoding references") if live else nullcontext() as progress:
                reason = OF_THIS_RELEASE[kind] if live else NEW_INSTALLATION
                go_live(
                    point=point,
                    reason=reason,
                    evidence=_EDITION,
                    replacing=live.pk if live else None,
                    progress=progress,
                    coming=points,  # The outgoing ones may need weights that this release lacks.
                )
            say(f"Now live: {point}")


def _is_outdated_default(live: OperatingPoint) -> bool:
    """Nobody chose it, and this release's has never been live: one that was, and is not now, was withdrawn."""
    log = Promotion.objects.filter(kind=live.version.kind, is_rollback=False).order_by("id")
    if any(promotion.evidence == _EDITION for promotion in log):
        return False
    arrival = log.filter(point=live).last()
    return bool(arrival and not arrival.by_id and arrival.reason in (NEW_INSTALLATION, *OF_THIS_RELEASE.values()))


def adopt_shipped_gate() -> OperatingPoint:
    """Under the live gate's policy. It can be rolled back like any promotion."""
    live = deployed_points()[Kind.GATE]
    point = operating_point(version=register_version(kind=Kind.GATE, model=shipped_gate()), policy=live.policy)
    if point != live:
        go_live(point=point, reason=OF_THIS_RELEASE[Kind.GATE], evidence=_EDITION, replacing=live.pk)
    return point
