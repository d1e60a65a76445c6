"""Households' words, the staff's presets, and their references."""

from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import Model, QuerySet
from django.http import HttpRequest
from django.urls import reverse
from django.utils.html import format_html
from django.utils.translation import gettext_lazy as _

from buddybird.common.admin import DeletesInBrief, LongListAdmin, ReadOnlyAdmin, ReadOnlyInline, link, seconds_between
from buddybird.common.spelling import word_key
from buddybird.households.models import Household, Reference, Word
from buddybird.review.listening import consented
from buddybird.review.models import PresetWord
from buddybird.staff.admin.households import OwnedAdmin
from buddybird.staff.forms import ReferenceField
from buddybird.teaching.references import WARNINGS, add_reference, delete_reference
from buddybird.teaching.words import add_word, change_word, delete_word


@admin.display(description=_("audio"))
def player(reference: Reference) -> str:
    if not consented(reference):
        return str(_("withheld"))
    address = reverse("review:reference-audio", args=[reference.pk])
    return format_html('<audio controls preload="none" src="{}" aria-label="{}"></audio>', address, reference)


@admin.display(description=_("seconds"))
def seconds(reference: Reference) -> str:
    return f"{reference.duration:.1f}"


@admin.display(description=_("takes"))
def found_takes(reference: Reference) -> str | None:
    """With what its owner was warned of."""
    stretches = ", ".join(seconds_between(start, end) for start, end in reference.takes or ())
    return " · ".join(filter(None, [stretches, *(str(WARNINGS[code]) for code in reference.warnings)])) or None


@admin.display(description=_("Try a file"))
def try_link(word: Word) -> str | None:
    if word._state.adding or (word.household and not word.household.research):
        return None
    return link(f"{reverse('review:try')}?word={word.pk}", _("Try a file"))


class WordForm(forms.ModelForm):
    def clean(self) -> dict[str, Any]:
        # The form cannot check the constraints itself, since they are on `key`, which it does not show.
        household, text = self.cleaned_data.get("household"), self.cleaned_data.get("text")
        if text and Word.objects.filter(household=household, key=word_key(text)).exists():
            self.add_error("text", _("This word already exists."))
        return self.cleaned_data


class PresetForm(WordForm):
    recording = ReferenceField(
        label=_("Add a recording"),
        required=False,
        help_text=_("It serves every household that teaches this word and has not recorded it."),
    )


def _save_word(word: Word, form: WordForm, change: bool) -> None:
    given = {name: form.cleaned_data[name] for name in ("language", "pronunciation") if name in form.cleaned_data}
    if change:
        change_word(word=word, **given)
    elif word.household:
        add_word(household=word.household, text=word.text, id=word.id, **given)
    else:
        word.save()


class ReferenceInline(ReadOnlyInline):
    model = Reference
    fields = ["origin", player, seconds, found_takes, "created_at"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Reference]:
        return super().get_queryset(request).select_related("word__household")


class PresetReferenceInline(ReferenceInline):
    can_delete = True

    def has_delete_permission(self, request: HttpRequest, obj: Model | None = None) -> bool:
        return request.user.has_perm("review.change_presetword")


@admin.register(Word)
class WordAdmin(OwnedAdmin):
    fixed_once_added = ["household", "text"]
    fields = ["text", "household", "language", "pronunciation"]
    form = WordForm
    list_display = ["text", "household", "created_at", try_link]
    ordering = ["-created_at"]
    search_fields = ["text"]

    def get_inlines(self, request: HttpRequest, obj: Word | None) -> list[type]:
        return [ReferenceInline] if obj else []

    def save_model(self, request: HttpRequest, obj: Word, form: WordForm, change: bool) -> None:
        _save_word(obj, form, change)

    def delete_model(self, request: HttpRequest, word: Word) -> None:
        delete_word(word=word)


@admin.register(PresetWord)
class PresetWordAdmin(DeletesInBrief, LongListAdmin):
    fields = ["text", "language", "recording"]
    form = PresetForm
    list_display = ["text", "language", "recordings", try_link]
    search_fields = ["text"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[PresetWord]:
        return super().get_queryset(request).filter(household=None).prefetch_related("references")

    def get_readonly_fields(self, request: HttpRequest, obj: Word | None = None) -> list[str]:
        return ["text"] if obj else []

    def get_inlines(self, request: HttpRequest, obj: Word | None) -> list[type]:
        return [PresetReferenceInline] if obj else []

    def save_model(self, request: HttpRequest, obj: Word, form: PresetForm, change: bool) -> None:
        _save_word(obj, form, change)
        if upload := form.cleaned_data["recording"]:
            add_reference(word=obj, upload=upload)

    def save_formset(self, request: HttpRequest, form: PresetForm, formset: Any, change: bool) -> None:
        formset.save(commit=False)
        for reference in formset.deleted_objects:
            delete_reference(reference=reference)

    @admin.display(description=_("references"))
    def recordings(self, word: Word) -> int:
        return word.references.count()


@admin.register(Reference)
class ReferenceAdmin(DeletesInBrief, ReadOnlyAdmin):
    fields = [
        "word",
        player,
        "origin",
        "cut_from",
        seconds,
        found_takes,
        "media_type",
        "simulated",
        "source",
        "note",
        "created_at",
    ]
    list_display = ["__str__", "word", "household", "origin", seconds, "created_at"]
    list_filter = ["origin"]
    list_select_related = ["word__household"]
    ordering = ["-created_at"]
    readonly_fields = [player, seconds, found_takes]
    search_fields = ["word__text"]

    @admin.display(description=_("household"))
    def household(self, reference: Reference) -> Household | None:
        return reference.word.household

    def delete_model(self, request: HttpRequest, reference: Reference) -> None:
        delete_reference(reference=reference)
