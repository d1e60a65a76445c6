from django.contrib import admin

from buddybird.common.admin import ClipPartAdmin
from buddybird.review.models import Listen


@admin.register(Listen)
class ListenAdmin(ClipPartAdmin):
    fields = ["created_at", "email", "household", "clip", "reference"]
    list_display = ["created_at", "email", "household", "clip_link", "reference"]
    list_select_related = ["household", "reference"]
    search_fields = ["email", "household__name"]
