from django.contrib import admin

from buddybird.common.admin import ClipPartAdmin
from gating.models import GateResult


@admin.register(GateResult)
class GateResultAdmin(ClipPartAdmin):
    list_display = ["__str__", "clip_link", "score", "loudness_dbfs", "point"]
    list_select_related = ["point__version", "point__policy"]
