"""The form that starts a voice study."""

from django import forms
from django.utils.translation import gettext_lazy as _

from buddybird.encoders.presets import PRESETS
from buddybird.registry.models import Kind, ModelVersion
from buddybird.voices.assessment.hearing import DEFAULT_RECOGNISER
from buddybird.voices.models import HeldOutSet
from buddybird.voices.text.phrases import PHRASES
from evaluation.dashboard.forms import Described, JobForm


class VoiceStudyForm(JobForm):
    versions = forms.ModelMultipleChoiceField(
        ModelVersion.objects.filter(kind=Kind.VOICE),
        label=_("Versions"),
        widget=forms.CheckboxSelectMultiple,
        help_text=_("For the ablation, also choose one trained with --no-disentangling."),
    )
    held_out = forms.ModelChoiceField(
        HeldOutSet.objects.all(),
        label=_("Recordings"),
        required=False,
        empty_label=_("None: the built-in phrases alone"),
        help_text=_("“buddybird voices train” keeps some of each corpus."),
    )
    languages = forms.MultipleChoiceField(
        choices=[(language, language) for language in PHRASES],
        label=_("Languages"),
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text=_("With none chosen, all that a version has learned."),
    )
    foreign_accents = forms.BooleanField(label=_("Also test each speaker in their own accent"), required=False)
    recogniser = forms.ChoiceField(
        choices=[(name, name) for name, preset in PRESETS.items() if preset.family == "whisper"],
        label=_("Recogniser"),
        initial=DEFAULT_RECOGNISER,
    )

    def describe(self) -> Described:
        chosen = self.cleaned_data
        params = {name: chosen[name] for name in ("languages", "foreign_accents", "recogniser")}
        params["versions"] = [version.id for version in chosen["versions"]]
        params["held_out"] = chosen["held_out"] and chosen["held_out"].id
        return "; ".join(version.title for version in chosen["versions"]), params
