from typing import Any

from django import forms
from django.core.files.uploadedfile import UploadedFile
from django.db.models import Q
from django.utils.translation import gettext_lazy as _
from unfold.widgets import UnfoldAdminFileFieldWidget, UnfoldAdminSelectWidget, UnfoldAdminTextInputWidget

from buddybird.audio.decode import AudioError
from buddybird.households.audio_messages import audio_message
from buddybird.households.models import Label, Word
from buddybird.households.recordings import Upload
from judging.reference_checks import check_reference

LISTED_WORDS = 200


class LabelForm(forms.Form):
    kind = forms.ChoiceField(label=_("kind"), choices=Label.Kind.choices, widget=UnfoldAdminSelectWidget)
    word = forms.CharField(label=_("word"), max_length=100, required=False, widget=UnfoldAdminTextInputWidget)
    inaccurate = forms.BooleanField(label=_("inaccurate"), required=False)

    def clean(self) -> dict[str, Any]:
        mimic = self.cleaned_data.get("kind") == Label.Kind.MIMIC
        if mimic and self.cleaned_data.get("word") == "":
            self.add_error("word", _("Say which word it is a mimic of."))
        if not mimic and self.cleaned_data["inaccurate"]:
            self.add_error("inaccurate", _("Only a mimic can be inaccurate."))
        return self.cleaned_data


class StretchLabelForm(LabelForm):
    start = forms.FloatField(required=False)
    end = forms.FloatField(required=False)


class AudioField(forms.FileField):
    """Cleans to an Upload."""

    widget = UnfoldAdminFileFieldWidget

    def clean(self, data: UploadedFile | None, initial: object = None) -> Upload | None:
        if not (file := super().clean(data, initial)):
            return None
        try:
            return self.read(file)
        except AudioError as error:
            raise forms.ValidationError(audio_message(error), code=error.code) from error

    def read(self, file: UploadedFile) -> Upload:
        return Upload(file)


class ReferenceField(AudioField):
    def read(self, file: UploadedFile) -> Upload:
        upload = Upload(file)
        check_reference(upload.samples)
        return upload


class TrialForm(forms.Form):
    audio = AudioField(label=_("file"))
    word = forms.ModelChoiceField(
        # Trying files against a home's recordings is research.
        Word.objects.filter(Q(household=None) | Q(household__research=True)).select_related("household"),
        label=_("word"),
        required=False,
        widget=UnfoldAdminSelectWidget,
        help_text=_("Presets, and the newest words of households that take part in research."),
    )
    reference = ReferenceField(
        label=_("reference"), required=False, help_text=_("Optional: a recording to use in place of the word's own.")
    )

    def __init__(self, *args: Any, chosen: str = "", **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        field: Any = self.fields["word"]
        taught = field.queryset.exclude(household=None).order_by("-created_at")[:LISTED_WORDS]
        by_household = sorted(taught, key=lambda word: (word.household.kind, str(word.household), word.key))
        words = [*field.queryset.filter(household=None), *by_household]
        try:
            words.insert(0, field.clean(chosen))
        except forms.ValidationError:
            chosen = ""
        field.initial = chosen
        named = {word.id: f"{word} ({word.household or _('preset')})" for word in words if word}
        field.widget.choices = [("", "—"), *named.items()]

    def clean(self) -> dict[str, Any]:
        if not (self.errors or self.cleaned_data["word"] or self.cleaned_data["reference"]):
            self.add_error("word", _("Choose a word, or give a reference recording."))
        return self.cleaned_data
