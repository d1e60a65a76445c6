"""The forms that start jobs."""

import re
from typing import Any

from django import forms
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from buddybird.common.refusal import Refusal
from buddybird.encoders.presets import PAIRED, PRESETS, parse_encoder
from buddybird.encoders.spec import EncoderSpec
from buddybird.households.models import User
from buddybird.registry.loading import deployed_points
from buddybird.registry.models import Kind, ModelVersion, ThresholdPolicy
from evaluation.datasets.species import species_named
from evaluation.jobs.queue import start_job_once
from evaluation.models import Dataset, Job, Side
from gating.embedders import DEFAULT_EMBEDDER, EMBEDDERS
from gating.policies import DEFAULT_GATE_POLICY
from judging.policies import DEFAULT_JUDGE_POLICY
from judging.scorers import SCORER_TITLES

Described = tuple[str, dict[str, Any]]

DEFAULT_TUNING_STEPS = 300
UNSPLIT = forms.BooleanField(
    label=_("Use all data unsplit"), required=False, help_text=_("As the study did. Such a job cannot promote.")
)


def layers_of(text: str) -> list[str]:
    """`PRESET`, `PRESET:4` or `PRESET:2-6`, as one `PRESET:LAYER` for each layer."""
    name, _colon, layers = text.partition(":")
    first, _dash, last = layers.partition("-")
    try:
        (preset, low), (_same, high) = parse_encoder(f"{name}:{first}"), parse_encoder(f"{name}:{last or first}")
    except ValueError as error:
        raise forms.ValidationError(str(error)) from error
    return [f"{preset}:{layer}" for layer in range(min(low, high), max(low, high) + 1)]


def one_encoder(text: str) -> str:
    first, *more = layers_of(text)
    if more:
        raise forms.ValidationError(gettext("Give one layer."))
    return first


def live_encoder() -> str:
    live = deployed_points().get(Kind.JUDGE)
    return EncoderSpec(**live.version.spec["encoder"]).title if live else ""


def policy_field(kind: str, default: str) -> forms.ModelChoiceField:
    policies = ThresholdPolicy.objects.filter(kind=kind)
    return forms.ModelChoiceField(
        policies, label=_("Policy"), empty_label=None, initial=lambda: policies.filter(name=default).first()
    )


class JobForm(forms.Form):
    def describe(self) -> Described:
        """The job's title and its JSON params."""
        raise NotImplementedError

    def start(self, kind: str, by: User) -> Job:
        title, params = self.describe()
        dataset, unsplit = self.cleaned_data.get("dataset"), self.cleaned_data.get("unsplit", False)
        return start_job_once(kind=kind, title=title[:300], params=params, dataset=dataset, unsplit=unsplit, by=by)


class DatasetJobForm(JobForm):
    dataset = forms.ModelChoiceField(
        Dataset.objects.all(),
        label=_("Dataset"),
        empty_label=None,
        help_text=_("Freeze one on the Datasets page, or add one with “buddybird import”."),
    )
    needs_dev = True

    def clean(self) -> None:
        if not (dataset := self.cleaned_data.get("dataset")):
            return
        is_split = not self.cleaned_data.get("unsplit")
        clips = set(dataset.items.held().exclude(clip=None).order_by().values_list("side", flat=True).distinct())
        long = set(dataset.recordings.held().order_by().values_list("side", flat=True).distinct())
        if is_split and (Side.TEST not in clips | long or (self.needs_dev and Side.DEV not in clips)):
            self.add_error("dataset", gettext("This job needs a split, but one side of the dataset has no clips."))
        policy, version = self.cleaned_data.get("policy"), self.cleaned_data.get("version")
        if policy and policy.hourly_cap is not None:
            needed = {Side.TEST} if version and version.points.filter(policy=policy).exists() else set(Side.values)
            if not (needed <= long if is_split else long):
                reason = gettext("This policy caps false matches an hour, which takes long recordings on both sides.")
                self.add_error("policy", reason)


class JudgeStudyForm(DatasetJobForm):
    encoders = forms.CharField(
        label=_("Encoders"),
        initial=lambda: live_encoder().removesuffix(PAIRED),
        max_length=1000,
        help_text=_("For example: contentvec, whisper-base:2-6, mfcc. Of several layers, the dev side picks one."),
    )
    without_species = forms.CharField(
        label=_("Leave out species"), required=False, max_length=1000, help_text=_("Names, with commas between.")
    )
    with_live = forms.BooleanField(label=_("Also measure the live gate and judge"), required=False, initial=True)
    unsplit = UNSPLIT
    needs_dev = False
    choices_shown = list(PRESETS)

    def clean_encoders(self) -> list[str]:
        texts = re.findall(r"[^,;\s]+", re.sub(r"\s*:\s*", ":", self.cleaned_data["encoders"]))
        return list(dict.fromkeys(layer for text in texts or [""] for layer in layers_of(text)))

    def clean_without_species(self) -> list[str]:
        names = [name.strip() for name in self.cleaned_data["without_species"].split(",") if name.strip()]
        if names and (dataset := self.cleaned_data.get("dataset")):
            try:
                return species_named(dataset, names)
            except Refusal as refusal:
                raise forms.ValidationError(str(refusal)) from refusal
        return names

    def describe(self) -> Described:
        params = {name: self.cleaned_data[name] for name in ("encoders", "without_species", "with_live")}
        return self.data["encoders"], params | {"precision": "float32"}


class LearningForm(DatasetJobForm):
    encoder = forms.CharField(
        label=_("Encoder"), initial=live_encoder, max_length=100, help_text=f"PRESET[:LAYER][{PAIRED}]"
    )
    scorer = forms.ChoiceField(label=_("Scorer"), choices=SCORER_TITLES)
    policy = policy_field(Kind.JUDGE, DEFAULT_JUDGE_POLICY)
    choices_shown = list(PRESETS)

    def clean_encoder(self) -> str:
        text = self.cleaned_data["encoder"].lower()
        return one_encoder(text.removesuffix(PAIRED)) + PAIRED * text.endswith(PAIRED)

    def describe(self) -> Described:
        encoder, scorer, policy = (self.cleaned_data[name] for name in ("encoder", "scorer", "policy"))
        return f"{encoder}, {scorer.upper()}, {policy}", {"encoder": encoder, "scorer": scorer, "policy": policy.pk}


class TuningForm(DatasetJobForm):
    steps = forms.IntegerField(
        label=_("Training steps"),
        initial=DEFAULT_TUNING_STEPS,
        min_value=1,
        max_value=100_000,
        help_text=_("After a restart, it goes on from where it was."),
    )
    policy = policy_field(Kind.JUDGE, DEFAULT_JUDGE_POLICY)

    def describe(self) -> Described:
        steps, policy = self.cleaned_data["steps"], self.cleaned_data["policy"]
        return f"{steps} steps, {policy}", {"steps": steps, "policy": policy.pk}


class GateStudyForm(DatasetJobForm):
    embedder = forms.CharField(label=_("Embedder"), initial=DEFAULT_EMBEDDER, max_length=100)
    recipe = forms.ChoiceField(
        label=_("The candidate's recipe"),
        choices=[("augmented", _("Ours: simulated scenes, and a second look")), ("published", _("The study's probe"))],
    )
    policy = policy_field(Kind.GATE, DEFAULT_GATE_POLICY)
    unsplit = UNSPLIT
    choices_shown = EMBEDDERS

    def clean_embedder(self) -> str:
        text = self.cleaned_data["embedder"].lower()
        return text if text in EMBEDDERS and text not in PRESETS else one_encoder(text)

    def describe(self) -> Described:
        embedder, recipe, policy = (self.cleaned_data[name] for name in ("embedder", "recipe", "policy"))
        return f"{embedder}, {recipe}, {policy}", {"embedder": embedder, "recipe": recipe, "policy": policy.pk}


class StudysOwnGateForm(DatasetJobForm):
    def describe(self) -> Described:
        policy = ThresholdPolicy.objects.get(kind=Kind.GATE, name="R2")
        return "perch-onnx, published, R2", {"embedder": "perch-onnx", "recipe": "published", "policy": policy.pk}


class PolicyChoice(forms.ModelChoiceField):
    def label_from_instance(self, policy: Any) -> str:
        return f"{policy.get_kind_display()}: {policy}"


class ComparisonForm(DatasetJobForm):
    version = forms.ModelChoiceField(
        ModelVersion.objects.filter(kind__in=[Kind.GATE, Kind.JUDGE]).order_by("-id"),
        label=_("Version"),
        empty_label=None,
    )
    policy = PolicyChoice(
        ThresholdPolicy.objects.all(), label=_("Policy"), required=False, empty_label=_("The one that is live")
    )
    unsplit = UNSPLIT
    needs_dev = False

    def clean_policy(self) -> ThresholdPolicy | None:
        version, policy = self.cleaned_data.get("version"), self.cleaned_data["policy"]
        if version and policy and policy.kind != version.kind:
            raise forms.ValidationError(gettext("A gate takes a gate's policy, and a judge a judge's."))
        if version and version.kind not in (live := deployed_points()):
            raise forms.ValidationError(gettext("Nothing is live yet. Run “buddybird prepare” first."))
        return policy or (version and live[version.kind].policy)

    def describe(self) -> Described:
        version, policy = self.cleaned_data["version"], self.cleaned_data["policy"]
        return f"{version}, {policy}", {"version": version.pk, "policy": policy.pk}
