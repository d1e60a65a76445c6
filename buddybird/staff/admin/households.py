from typing import Any

from django import forms
from django.contrib import admin
from django.contrib.admin.widgets import AutocompleteSelect
from django.contrib.auth import admin as auth_admin
from django.contrib.auth.models import Group
from django.db import transaction
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.urls import reverse
from django.utils.html import format_html_join
from django.utils.text import capfirst
from django.utils.translation import gettext_lazy as _
from unfold import forms as unfold_forms
from unfold.admin import ModelAdmin, TabularInline

from buddybird.accounts.consent import change_household
from buddybird.accounts.erasure import erase_bird
from buddybird.accounts.members import remove_member, set_role
from buddybird.accounts.users import delete_account, erase, found_household, set_password, sign_out
from buddybird.common.admin import ClipPartAdmin, DeletesInBrief, LongListAdmin, link, seconds_between
from buddybird.households.birds import add_bird, change_bird
from buddybird.households.models import Bird, Clip, Feedback, Household, Label, Membership, User, Word
from buddybird.households.species import species_name

admin.site.unregister(Group)


@admin.register(Group)
class GroupAdmin(auth_admin.GroupAdmin, ModelAdmin):
    pass


class PasswordForm(unfold_forms.AdminPasswordChangeForm):
    def save(self, commit: bool = True) -> User:
        usable = self.cleaned_data["set_usable_password"]
        set_password(user=self.user, password=self.cleaned_data["password1"] if usable else None)
        return self.user


@admin.site.admin_view
def change_own_password(request: HttpRequest) -> HttpResponse:
    """Routed ahead of the admin's own view, which takes no other form."""
    response = admin.site.password_change(request)
    if isinstance(response, HttpResponseRedirect) and isinstance(request.user, User):
        sign_out(user=request.user)
    return response


@admin.register(User)
class UserAdmin(DeletesInBrief, auth_admin.UserAdmin, LongListAdmin):
    form = unfold_forms.UserChangeForm
    add_form = unfold_forms.UserCreationForm
    change_password_form = PasswordForm
    add_fieldsets = [(None, {"fields": ["email", "password1", "password2"]})]
    fieldsets = [
        (None, {"fields": ["email", "password", "household", "date_joined", "last_login"]}),
        (_("Permissions"), {"fields": ["is_active", "is_staff", "is_superuser", "groups", "user_permissions"]}),
    ]
    list_display = ["email", "is_staff", "is_active", "date_joined"]
    ordering = ["email"]
    readonly_fields = ["household", "date_joined", "last_login"]
    search_fields = ["email"]

    @admin.display(description=_("household"))
    def household(self, user: User) -> str | None:
        home = Household.objects.filter(memberships__user=user).first()
        return link(reverse("admin:households_household_change", args=[home.pk]), home) if home else None

    @transaction.atomic  # One last owner in a selection saves the rest, and nothing is logged as deleted.
    def response_action(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse | None:
        return super().response_action(request, *args, **kwargs)

    def delete_model(self, request: HttpRequest, user: User) -> None:
        # Leaving comes first, so that a last owner is refused: staff erase a household only on its own page.
        if member := Membership.objects.filter(user=user).first():
            remove_member(member=member)
        delete_account(user=user)


class MembershipInline(TabularInline):
    """A member hears everything, so people join only by an owner's invitation."""

    model = Membership
    fields = ["user", "role"]
    hide_title = True
    readonly_fields = ["user"]

    def has_add_permission(self, request: HttpRequest, obj: Household | None = None) -> bool:
        return False


class NewHouseholdForm(forms.ModelForm):
    owner = forms.ModelChoiceField(
        User.objects.all(),
        label=capfirst(Membership.Role.OWNER.label),
        help_text=_("An account that has no household. Others join by its invitation."),
        widget=AutocompleteSelect(Membership._meta.get_field("user"), admin.site),
    )

    def clean_owner(self) -> User:
        if Membership.objects.filter(user=self.cleaned_data["owner"]).exists():
            raise forms.ValidationError(_("This account already has a household. Leave it or delete it first."))
        return self.cleaned_data["owner"]


@admin.register(Household)
class HouseholdAdmin(DeletesInBrief, LongListAdmin):
    list_display = ["__str__", "clips", "kind", "time_zone", "sharing", "research", "created_at"]
    list_filter = ["kind", "sharing", "research"]
    ordering = ["-created_at"]
    search_fields = ["name", "memberships__user__email"]
    search_help_text = _("Name, email or id")

    @admin.display(description=_("clips"))
    def clips(self, household: Household) -> str:
        return _list_link(Clip, household)

    @admin.display(description=_("contents"))
    def contents(self, household: Household) -> str:
        return format_html_join(" · ", "{}", ([_list_link(model, household)] for model in (Clip, Bird, Word)))

    def get_fields(self, request: HttpRequest, obj: Household | None = None) -> list[str]:
        if obj is None:
            return ["name", "time_zone", "owner"]
        return ["name", "id", "contents", "kind", "time_zone", "sharing", "research", "created_at"]

    def get_form(self, request: HttpRequest, obj: Household | None = None, **options: Any) -> Any:
        return super().get_form(request, obj, **(options if obj else options | {"form": NewHouseholdForm}))

    def get_inlines(self, request: HttpRequest, obj: Household | None) -> list[type]:
        return [MembershipInline] if obj and obj.kind == Household.Kind.HOME else []

    def get_readonly_fields(self, request: HttpRequest, obj: Household | None = None) -> list[str]:
        # Consent is the owner's to give. Imported data has no owner, so there staff decide on sharing.
        imported = obj is not None and obj.kind == Household.Kind.IMPORTED
        return ["id", "contents", "kind", "research", "created_at", *([] if imported else ["sharing"])]

    def save_model(self, request: HttpRequest, obj: Household, form: forms.ModelForm, change: bool) -> None:
        if change:
            change_household(household=obj, **{name: form.cleaned_data[name] for name in form.changed_data})
        else:
            found_household(user=form.cleaned_data["owner"], id=obj.id, name=obj.name, time_zone=obj.time_zone)

    def save_formset(self, request: HttpRequest, form: forms.ModelForm, formset: Any, change: bool) -> None:
        formset.save(commit=False)
        changed = [member for member, _fields in formset.changed_objects]
        # New owners first, so that one form can hand a household over.
        for member in sorted(changed, key=lambda member: member.role != Membership.Role.OWNER):
            set_role(member=Membership.objects.get(pk=member.pk), role=member.role)
        for member in formset.deleted_objects:
            remove_member(member=Membership.objects.get(pk=member.pk))

    def delete_model(self, request: HttpRequest, household: Household) -> None:
        erase(household=household)


def _list_link(model: Any, household: Household) -> str:
    address = reverse(f"admin:households_{model._meta.model_name}_changelist", query={"household": household.pk})
    return link(address, capfirst(model._meta.verbose_name_plural))


class OwnedAdmin(DeletesInBrief, LongListAdmin):
    autocomplete_fields = ["household"]
    list_select_related = ["household"]
    fixed_once_added = ["household"]

    def get_readonly_fields(self, request: HttpRequest, obj: object = None) -> list[str]:
        return self.fixed_once_added if obj else []


@admin.register(Bird)
class BirdAdmin(OwnedAdmin):
    list_display = ["name", "species_name", "household"]
    ordering = ["-created_at"]
    search_fields = ["name", "species"]

    @admin.display(description=_("species"), ordering="species")
    def species_name(self, bird: Bird) -> str:
        return species_name(bird.species)

    def save_model(self, request: HttpRequest, obj: Bird, form: forms.ModelForm, change: bool) -> None:
        if change:
            change_bird(bird=obj, **form.cleaned_data)
        else:
            add_bird(id=obj.id, **form.cleaned_data)

    def delete_model(self, request: HttpRequest, bird: Bird) -> None:
        erase_bird(bird)


@admin.display(description=_("stretch"))
def stretch(label: Label) -> str | None:
    return None if label.start is None or label.end is None else seconds_between(label.start, label.end)


@admin.display(description=_("not undone"), boolean=True)
def stands(label: Label) -> bool:
    return not hasattr(label, "undo")


@admin.register(Label)
class LabelAdmin(ClipPartAdmin):
    list_display = ["__str__", stretch, "inaccurate", "clip_link", "queue_reason", "reviewer", stands, "created_at"]
    list_filter = ["kind", "queue_reason", "inaccurate"]
    list_select_related = ["reviewer", "undo"]
    ordering = ["-id"]
    search_fields = ["word_text", "reviewer__email"]


@admin.register(Feedback)
class FeedbackAdmin(ClipPartAdmin):
    list_display = ["created_at", "clip_link", "right", "outcome", "current", "note"]
    list_filter = ["right"]
