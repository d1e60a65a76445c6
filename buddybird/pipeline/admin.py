from django.contrib import admin

from buddybird.common.admin import ClipPartAdmin
from buddybird.pipeline.models import Result


@admin.register(Result)
class ResultAdmin(ClipPartAdmin):
    list_display = ["outcome", "clip_link", "state", "disagrees", "created_at"]
    list_filter = ["outcome"]
