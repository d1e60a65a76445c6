"""The kinds of job. To add one, write its form and its `Work`, and list it here.

Both are named and not imported, so that the web process never loads what only a worker needs.
"""

from dataclasses import dataclass

from django.utils.functional import Promise
from django.utils.translation import gettext_lazy as _


@dataclass(frozen=True)
class JobKind:
    """A kind without a form is not started from the list of jobs."""

    title: str | Promise
    about: str | Promise
    work: str
    form: str | None = None
    on_dataset: bool = True


KINDS = {
    "judge": JobKind(
        _("Judge study"),
        _("Compares encoders and layers under the published recipe, and applies the adoption rule."),
        "evaluation.jobs.judge_study.JudgeStudy",
        "evaluation.dashboard.forms.JudgeStudyForm",
    ),
    "learn": JobKind(
        _("Learn from review"),
        _("Fits a judge on the dataset's dev side, and compares this candidate with the live judge on the test side."),
        "evaluation.jobs.learning.Learning",
        "evaluation.dashboard.forms.LearningForm",
    ),
    "tune": JobKind(
        _("Tune the encoder"),
        _(
            "Trains our encoder and the voice check further on the dataset's dev side, on a GPU if there is one."
            " It gives a judge, which is compared with the live one, and a gate."
        ),
        "evaluation.jobs.tuning.TuningWork",
        "evaluation.dashboard.forms.TuningForm",
    ),
    "gate": JobKind(
        _("Gate study"),
        _("Runs the three protocols and fits a gate on the dev side, then compares it with the live gate."),
        "evaluation.jobs.gate_study.GateStudy",
        "evaluation.dashboard.forms.GateStudyForm",
    ),
    "perch": JobKind(
        _("The study's own gate"),
        _("A gate study with the published choices: Perch 2.0, the plain probe and R2. It downloads Perch."),
        "evaluation.jobs.gate_study.GateStudy",
        "evaluation.dashboard.forms.StudysOwnGateForm",
    ),
    "compare": JobKind(
        _("Compare with live"),
        _("Measures a stored version under any policy beside the live one, on the same test data."),
        "evaluation.jobs.comparing.ComparisonWork",
        "evaluation.dashboard.forms.ComparisonForm",
    ),
    "voices": JobKind(
        _("Voice study"),
        _("Measures how intelligible voices are and how like their speakers, with samples to hear."),
        "evaluation.voice_job.VoiceStudy",
        "evaluation.voice_form.VoiceStudyForm",
        on_dataset=False,
    ),
    "import": JobKind(
        _("Import"),
        _("Unpacks an uploaded zip file and freezes its recordings as a dataset."),
        "evaluation.jobs.uploading.ImportWork",
        on_dataset=False,
    ),
    "promote": JobKind(
        _("Promotion"),
        _("Loads the candidate and encodes the active references, then switches."),
        "evaluation.jobs.promoting.GoingLive",
        on_dataset=False,
    ),
}
