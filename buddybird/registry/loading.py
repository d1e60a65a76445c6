"""Turning the registry's rows into running models, and models into rows."""

from dataclasses import dataclass
from functools import cache, lru_cache

from django.conf import settings

from buddybird.encoders.runtime import use_threads
from buddybird.engine.engine import Engine
from buddybird.fitting.fitted import Thresholds
from buddybird.registry.models import Deployment, Kind, ModelVersion, OperatingPoint, ThresholdPolicy
from buddybird.registry.versions import arrays_of
from gating.gate import Gate
from judging.judge import Judge


@dataclass(frozen=True)
class LoadedJudge:
    version: ModelVersion
    model: Judge


@dataclass(frozen=True)
class LoadedModels:
    """A gate and a judge with their thresholds, loaded and ready."""

    gate_point: OperatingPoint
    judge_point: OperatingPoint
    judge: LoadedJudge
    engine: Engine


def load_gate(version: ModelVersion) -> Gate:
    return Gate(version.spec, arrays_of(version))


def load_judge(version: ModelVersion) -> LoadedJudge:
    return LoadedJudge(version, Judge(version.spec, arrays_of(version)))


def operating_point(
    *, version: ModelVersion, policy: ThresholdPolicy, thresholds: Thresholds | None = None
) -> OperatingPoint:
    """The version's thresholds under the policy. The first time, they are given or come from its held-out scores."""
    if version.kind != policy.kind:
        raise ValueError(f"{policy} is a policy for a {policy.kind}, not for a {version.kind}.")
    if known := OperatingPoint.objects.filter(version=version, policy=policy).first():
        return known
    if not thresholds:
        if policy.hourly_cap is not None:
            raise ValueError(f"{policy} caps false matches an hour, so its thresholds must be set on long recordings.")
        model = load_gate(version) if version.kind == Kind.GATE else load_judge(version).model
        thresholds = model.thresholds(policy.caps)
    derived = {"values": thresholds.values, "plain": thresholds.plain, "proven": thresholds.proven}
    return OperatingPoint.objects.get_or_create(version=version, policy=policy, defaults=derived)[0]


def thresholds_of(point: OperatingPoint) -> Thresholds:
    return Thresholds(point.values, point.plain, point.proven)


def deployed_points(role: str = Deployment.Role.LIVE) -> dict[str, OperatingPoint]:
    """By kind."""
    return {row.kind: row.point for row in Deployment.objects.filter(role=role).select_related("point")}


def live_models() -> LoadedModels | None:
    """Asked before every clip, which is how a promotion reaches running workers. None until both are live."""
    points = deployed_points()
    if Kind.GATE not in points or Kind.JUDGE not in points:
        return None
    return load_models(points[Kind.GATE], points[Kind.JUDGE])


@lru_cache(maxsize=1)
def load_models(gate_point: OperatingPoint, judge_point: OperatingPoint) -> LoadedModels:
    engine = load_engine(gate_point, judge_point)
    engine.warm_up()
    return LoadedModels(gate_point, judge_point, LoadedJudge(judge_point.version, engine.judge), engine)


def load_engine(gate_point: OperatingPoint, judge_point: OperatingPoint) -> Engine:
    """Its encoders load on first use."""
    gate, judge = load_gate(gate_point.version), load_judge(judge_point.version).model
    return Engine(gate, thresholds_of(gate_point), judge, thresholds_of(judge_point))


@cache
def limit_threads() -> None:
    """For a worker's tasks to call before they load a model: in the child, after any fork."""
    use_threads(settings.WORKER_THREADS)
