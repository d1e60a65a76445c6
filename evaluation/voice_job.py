"""The paper's evaluation of voices as a job. It only measures: `buddybird voices test` is what offers a voice."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
from django.urls import reverse

from buddybird.fitting.examples import Progress
from buddybird.fitting.fitted import Arrays
from buddybird.registry.models import ModelVersion
from buddybird.voices.assessment.hearing import ALLOWED_POINTS, MOST_FORGIVEN, Hearing, VoiceTrial, plan_trials
from buddybird.voices.assessment.recogniser import Recogniser
from buddybird.voices.assessment.study import HELD_OUT, PHRASE, VOCODED, Study
from buddybird.voices.catalogue import keep_sample, recordings_of, synthesiser_of
from buddybird.voices.models import HeldOutSet
from evaluation.jobs.work import Step, Work
from evaluation.study.report import Block, Cell, Report, audio, figure, finding, note, table
from evaluation.study.report import phrase as _

FIGURES = {
    "phrases_cer": (_("CER, phrases"), ".1f"),
    "held_out_cer": (_("CER, held-out texts"), ".1f"),
    "vocoded_cer": (_("CER, their recordings vocoded"), ".1f"),
    "similarity": (_("Similarity to the speaker"), ".3f"),
    "vocoded_similarity": (_("Similarity of vocoded recordings"), ".3f"),
    "similarity_to_others": (_("Similarity to other speakers"), ".3f"),
}
SAMPLE_KINDS = {PHRASE: _("A phrase"), HELD_OUT: _("A held-out text"), VOCODED: _("Its recording, vocoded")}


class VoiceStudy(Work):
    """Params: `versions`, `held_out` (or None), `languages`, `foreign_accents`, `recogniser`."""

    _study: tuple[int, Study] | None = None

    def plan(self) -> Iterator[Step]:
        chosen = {name: self.params[name] for name in ("languages", "foreign_accents")}
        for version in self._versions():
            for trial in plan_trials(synthesiser_of(version), **chosen):
                yield Step(1, "hear", 1, {"version": version.id, "trial": list(trial)})

    def hear(self, progress: Progress, version: int, trial: list[str]) -> Arrays:
        stored = ModelVersion.objects.get(id=version)
        if not self._study or self._study[0] != version:
            recordings = recordings_of(HeldOutSet.objects.filter(id=self.params["held_out"]).first())
            self._study = version, Study(synthesiser_of(stored), recordings, Recogniser(self.params["recogniser"]))
        hearing, samples = self._study[1].hear(VoiceTrial(*trial))
        last_of_each_kind = {sample.kind: sample for sample in samples}
        kept = {
            kind: {"text": sample.text, "heard": sample.heard, "id": str(keep_sample(stored, sample.samples).id)}
            for kind, sample in last_of_each_kind.items()
        }
        return {"rows": np.array([json.dumps({"hearing": asdict(hearing), "samples": kept})])}

    def report(self, progress: Progress) -> Report:
        summary, details, passed = [], [], []
        for version in self._versions():
            rows = [json.loads(row) for row in self.outputs("hear", version=version.id)["rows"]]
            hearings = [Hearing(**row["hearing"]) for row in rows]
            for own_language, name in ((True, _("own language")), (False, _("other languages"))):
                if alike := [hearing for hearing in hearings if hearing.own_language == own_language]:
                    label = _("%(version)s, %(languages)s", version=str(version), languages=name)
                    summary.append([label, *_means(alike), f"{sum(each.passed for each in alike)}/{len(alike)}"])
            passed += [hearing.passed for hearing in hearings]
            details += [_voices_table(version, hearings), _samples_table(version, hearings, rows)]
        method = _(
            "CER is the percentage of letters that %(recogniser)s mishears, in texts that the voice was not trained on."
            " A voice passes within %(points)s points of the vocoded recordings, of which at most %(forgiven)s count.",
            recogniser=self.params["recogniser"],
            points=round(ALLOWED_POINTS),
            forgiven=round(MOST_FORGIVEN),
        )
        needs = _(
            "Held-out figures need a corpus and a RAD-MMM version. Similarity also needs the voice-training extra."
        )
        columns = [_("Version"), *(title for title, _style in FIGURES.values()), _("Passed")]
        found = finding(_("Voices that passed: %(passed)s of %(all)s.", passed=sum(passed), all=len(passed)))
        return [
            found,
            note(method, needs),
            table("voices", _("Within and across languages"), columns, summary),
            *details,
        ]

    def _versions(self) -> list[ModelVersion]:
        return list(ModelVersion.objects.filter(id__in=self.params["versions"]).order_by("id"))


def _means(hearings: Sequence[Hearing]) -> Iterator[Cell]:
    for name, (_title, style) in FIGURES.items():
        values = [value for hearing in hearings if (value := getattr(hearing, name)) is not None]
        yield figure(float(np.mean(values)), style) if values else _("not measured")


def _name(hearing: Hearing) -> str:
    return f"{hearing.speaker} ({hearing.language}, {hearing.accent})"


def _voices_table(version: ModelVersion, hearings: Sequence[Hearing]) -> Block:
    columns = [_("Voice"), *(title for title, _style in FIGURES.values()), _("Passed")]
    rows = [[_name(hearing), *_means([hearing]), _("yes") if hearing.passed else _("no")] for hearing in hearings]
    return table(f"voices_{version.id}", str(version), columns, rows)


def _samples_table(version: ModelVersion, hearings: Sequence[Hearing], rows: Sequence[dict[str, Any]]) -> Block:
    def playable(sample: dict[str, str]) -> Cell:
        label = _("“%(said)s”, heard as “%(heard)s”", said=sample["text"], heard=sample["heard"])
        return audio(reverse("admin:voices_sample", args=[sample["id"]]), label)

    cells = [
        [_name(hearing), *(playable(row["samples"][kind]) if kind in row["samples"] else "" for kind in SAMPLE_KINDS)]
        for hearing, row in zip(hearings, rows, strict=True)
    ]
    title = _("Samples of %(version)s", version=str(version))
    return table(f"voice_samples_{version.id}", title, [_("Voice"), *SAMPLE_KINDS.values()], cells)
