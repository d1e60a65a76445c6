from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _
from unfold.widgets import UnfoldAdminDecimalFieldWidget, UnfoldAdminFileFieldWidget

from buddybird.registry.models import HOURLY_CAP, Kind, ThresholdPolicy
from judging.policies import LOOSEST_NON_SPEECH

CAPS = {Kind.GATE: ("human", "noise"), Kind.JUDGE: ("non_speech", "wrong_word", HOURLY_CAP)}
OPTIONAL_CAPS = ("noise", HOURLY_CAP)


def _cap(label: Any, most: float = 50, **options: Any) -> forms.FloatField:
    widget = UnfoldAdminDecimalFieldWidget
    return forms.FloatField(label=label, required=False, min_value=0.01, max_value=most, widget=widget, **options)


class PolicyForm(forms.ModelForm):
    human = _cap(_("A gate's cap on people (%)"))
    noise = _cap(_("A gate's cap on noises (%), if any"))
    non_speech = _cap(
        _("A judge's cap on non-speech (%)"),
        round(100 * LOOSEST_NON_SPEECH, 6),
        error_messages={
            "max_value": _("At most %(limit_value)g: a fitted judge counts on this test to stop wrong words too.")
        },
    )
    wrong_word = _cap(_("A judge's cap on wrong words (%)"))
    false_matches_an_hour = _cap(
        _("A judge's cap on false matches an hour, if any"),
        1000,
        help_text=_("It takes a dataset with long recordings on both sides."),
    )

    class Meta:
        model = ThresholdPolicy
        fields = ["kind", "name"]

    def clean(self) -> None:
        super().clean()
        if self.errors:
            return
        given = {name: self.cleaned_data[name] for names in CAPS.values() for name in names if self.cleaned_data[name]}
        own = CAPS[self.cleaned_data["kind"]]
        for name in given.keys() - own:
            self.add_error(name, _("This cap belongs to the other kind of policy."))
        for name in {*own} - {*given, *OPTIONAL_CAPS}:
            self.add_error(name, forms.Field.default_error_messages["required"])
        self.instance.caps = {name: cap if name == HOURLY_CAP else round(cap / 100, 8) for name, cap in given.items()}


class ModelFileForm(forms.Form):
    file = forms.FileField(
        label=_("Saved model"),
        widget=UnfoldAdminFileFieldWidget,
        help_text=_("For a file of over 25 MB, run “buddybird register FILE” on the server."),
    )

    def clean_file(self) -> Any:
        from buddybird.engine.saved import ModelFileError, load_model

        try:
            self.model = load_model(self.cleaned_data["file"])
        except ModelFileError as error:
            raise forms.ValidationError(str(error)) from error
        return self.cleaned_data["file"]
