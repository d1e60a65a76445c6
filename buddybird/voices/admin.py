from uuid import UUID

from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.db.models import Model
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import URLPattern, path

from buddybird.common.admin import PartAdmin, PermanentAdmin
from buddybird.households.playback import play
from buddybird.voices.models import Prompt, SpokenSample, Voice


@admin.register(Voice)
class VoiceAdmin(PermanentAdmin):
    """Only a listening test can offer a voice. Staff can withdraw one."""

    list_display = ["speaker", "language", "accent", "phrases_cer", "passed", "withdrawn", "version"]
    list_filter = ["language", "passed", "withdrawn"]
    list_select_related = ["version"]
    readonly_fields = [
        "version",
        "speaker",
        "language",
        "accent",
        "phrases_cer",
        "held_out_cer",
        "vocoded_cer",
        "passed",
    ]
    fields = [*readonly_fields, "withdrawn"]

    def has_change_permission(self, request: HttpRequest, obj: Model | None = None) -> bool:
        return request.user.has_perm("voices.change_voice")

    def get_urls(self) -> list[URLPattern]:
        sample = path("samples/<uuid:sample_id>/", self.admin_site.admin_view(self.play_sample), name="voices_sample")
        return [sample, *super().get_urls()]

    def play_sample(self, request: HttpRequest, sample_id: UUID) -> HttpResponse:
        if not self.has_view_permission(request):
            raise PermissionDenied
        return play(request, get_object_or_404(SpokenSample, id=sample_id))


@admin.register(Prompt)
class PromptAdmin(PartAdmin):
    fields = ["word", "voice", "pronunciation", "pitch", "pace", "status", "attempts", "error_code", "created_at"]
    list_display = ["word", "voice", "status", "created_at"]
    list_filter = ["status"]
    list_select_related = ["word", "voice"]
