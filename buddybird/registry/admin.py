from typing import Any

from django.contrib import admin
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

from buddybird.common.admin import PermanentAdmin, ReadOnlyInline
from buddybird.registry.forms import PolicyForm
from buddybird.registry.models import ModelVersion, OperatingPoint, Promotion, ThresholdPolicy

CAP_NAMES = {"human": _("human"), "noise": _("noise"), "non_speech": _("non-speech"), "wrong_word": _("wrong word")}


class OperatingPointInline(ReadOnlyInline):
    model = OperatingPoint
    fields = ["policy", "values", "plain", "proven"]


@admin.register(ModelVersion)
class ModelVersionAdmin(PermanentAdmin):
    exclude = ["arrays"]
    inlines = [OperatingPointInline]
    list_display = ["__str__", "licence", "servable", "calibrated", "created_at"]
    list_filter = ["kind"]


@admin.register(ThresholdPolicy)
class ThresholdPolicyAdmin(PermanentAdmin):
    list_display = ["name", "kind", "caps_in_percent", "built_in"]

    @admin.display(description=_("caps"))
    def caps_in_percent(self, policy: ThresholdPolicy) -> str:
        return ", ".join(f"{CAP_NAMES.get(name, name)} {100 * cap:g}%" for name, cap in policy.caps.items())

    def has_add_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return request.user.has_perm("registry.add_thresholdpolicy")

    def get_form(self, request: HttpRequest, obj: ThresholdPolicy | None = None, **options: Any) -> Any:
        return super().get_form(request, obj, **(options if obj else options | {"form": PolicyForm}))


@admin.register(Promotion)
class PromotionAdmin(PermanentAdmin):
    list_display = ["created_at", "point", "replaced", "is_rollback", "by", "reason"]
