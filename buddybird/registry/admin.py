from typing import Any

from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.db.models import OuterRef, QuerySet, Subquery
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.urls import reverse
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from buddybird.common.admin import PermanentAdmin, ReadOnlyInline, link
from buddybird.registry.forms import ModelFileForm, PolicyForm
from buddybird.registry.models import (
    HOURLY_CAP,
    Deployment,
    Kind,
    ModelVersion,
    OperatingPoint,
    Promotion,
    ThresholdPolicy,
)
from judging.policies import LOOSEST_NON_SPEECH

CAP_NAMES = {"human": _("human"), "noise": _("noise"), "non_speech": _("non-speech"), "wrong_word": _("wrong word")}


class OperatingPointInline(ReadOnlyInline):
    model = OperatingPoint
    fields = ["policy", "values", "plain", "proven"]


@admin.register(ModelVersion)
class ModelVersionAdmin(PermanentAdmin):
    exclude = ["arrays"]
    inlines = [OperatingPointInline]
    list_display = ["__str__", "in_use", "licence", "servable", "calibrated", "created_at"]
    list_filter = ["kind"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[ModelVersion]:
        deployed = Deployment.objects.filter(point__version=OuterRef("pk")).values("point__policy__name")
        policies = {f"{role}_policy": Subquery(deployed.filter(role=role)) for role in Deployment.Role.values}
        return super().get_queryset(request).annotate(**policies)

    def get_readonly_fields(self, request: HttpRequest, obj: ModelVersion | None = None) -> list[str]:
        may_compare = obj and obj.kind != Kind.VOICE and request.user.has_perm("evaluation.add_job")
        return ["in_use", "comparison"] if may_compare else ["in_use"]

    def get_fields(self, request: HttpRequest, obj: ModelVersion | None = None) -> Any:
        """What can be done with it comes before its long specification."""
        return list(dict.fromkeys([*self.get_readonly_fields(request, obj), *super().get_fields(request, obj)]))

    def has_add_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return request.user.has_perm("registry.add_modelversion")

    @admin.display(description=_("in use"))
    def in_use(self, version: ModelVersion) -> str | None:
        policies = {label: getattr(version, f"{role}_policy") for role, label in Deployment.Role.choices}
        return ", ".join(f"{label} ({policy})" for label, policy in policies.items() if policy) or None

    @admin.display(description=_("evidence"))
    def comparison(self, version: ModelVersion) -> str:
        address = reverse("admin:evaluation_job_start", args=["compare"], query={"version": version.pk})
        return link(address, gettext("Compare with live"))

    def add_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        from buddybird.registry.saved_models import register_saved_model

        if not self.has_add_permission(request):
            raise PermissionDenied
        form = ModelFileForm(request.POST if request.method == "POST" else None, request.FILES or None, label_suffix="")
        if form.is_valid():
            name = form.cleaned_data["file"].name
            gate, judge = register_saved_model(model=form.model, file=name, by_id=request.user.pk)
            messages.success(
                request, gettext("Added as candidates: %(gate)s; %(judge)s.") % {"gate": gate, "judge": judge}
            )
            return redirect("admin:registry_modelversion_change", judge.pk)
        about = _("Adds the gate and the judge of a file that “buddybird evaluate --fit” saved, as candidates.")
        page = {"opts": self.opts, "form": form, "title": _("Add a saved model"), "about": about, "verb": _("Add")}
        return TemplateResponse(request, "evaluation/form.html", self.admin_site.each_context(request) | page)


@admin.register(ThresholdPolicy)
class ThresholdPolicyAdmin(PermanentAdmin):
    list_display = ["name", "kind", "caps_in_words", "built_in"]

    def get_fields(self, request: HttpRequest, obj: ThresholdPolicy | None = None) -> Any:
        return self.list_display if obj else super().get_fields(request, obj)

    @admin.display(description=_("caps"))
    def caps_in_words(self, policy: ThresholdPolicy) -> str:
        return ", ".join(_described(name, cap) for name, cap in policy.caps.items())

    def has_add_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return request.user.has_perm("registry.add_thresholdpolicy")

    def get_form(self, request: HttpRequest, obj: ThresholdPolicy | None = None, **options: Any) -> Any:
        return super().get_form(request, obj, **(options if obj else options | {"form": PolicyForm}))


@admin.register(Promotion)
class PromotionAdmin(PermanentAdmin):
    list_display = ["created_at", "point", "replaced", "is_rollback", "by", "reason"]


def _described(name: str, cap: float) -> str:
    if name == HOURLY_CAP:
        return gettext("%(cap)g false matches an hour") % {"cap": cap}
    text = f"{CAP_NAMES.get(name, name)} {100 * cap:g}%"
    if name == "non_speech" and cap > LOOSEST_NON_SPEECH:  # The form once took these.
        return gettext("%(cap)s (a fitted judge holds it to %(most)s)") % {
            "cap": text,
            "most": f"{LOOSEST_NON_SPEECH:.0%}",
        }
    return text
