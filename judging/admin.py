from django.contrib import admin

from buddybird.common.admin import ClipPartAdmin
from judging.models import Judgement


@admin.register(Judgement)
class JudgementAdmin(ClipPartAdmin):
    list_display = ["__str__", "clip_link", "point"]
    list_select_related = ["point__version", "point__policy"]
