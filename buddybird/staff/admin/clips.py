from typing import Any

from django.contrib import admin, messages
from django.contrib.admin.helpers import ACTION_CHECKBOX_NAME
from django.db.models import QuerySet
from django.http import FileResponse, HttpRequest, HttpResponse, HttpResponseBase
from django.utils.translation import gettext, ngettext
from django.utils.translation import gettext_lazy as _

from buddybird.accounts.erasure import erase_clip
from buddybird.common.admin import DeletesInBrief, ReadOnlyAdmin, ReadOnlyInline, count_up_to
from buddybird.households.models import Answer, Clip, Label
from buddybird.households.models.clips import ClipQuerySet
from buddybird.pipeline.models import Result
from buddybird.staff.admin.finding import ShowFilter, search_clips
from buddybird.staff.admin.households import stands, stretch
from buddybird.staff.forms import LabelForm
from buddybird.staff.views.access import LABEL, StaffRequest, admin_page

MOST_AT_ONCE = 1000


class ResultInline(ReadOnlyInline):
    model = Result
    fields = ["state", "outcome", "gate", "judgement", "error", "created_at"]


class LabelInline(ReadOnlyInline):
    model = Label
    fields = ["kind", "word_text", stretch, "inaccurate", "queue_reason", "reviewer", stands, "created_at"]


# The services are imported where they are used: they load Celery, which most commands do not need.
@admin.register(Clip)
class ClipAdmin(DeletesInBrief, ReadOnlyAdmin):
    actions = ["label_all", "judge_again", "export"]
    change_form_outer_before_template = "review/one_clip.html"
    fieldsets = [
        (
            _("What the owner sees"),
            {"fields": [("outcome", "word_text"), ("rounded_score", "reviewed"), "owners_answers"]},
        ),
        (_("Recording"), {"fields": [("household", "bird"), ("captured_at", "expires_at"), ("media_type", "kept")]}),
        (_("Queue"), {"fields": [("status", "attempts"), "created_at"]}),
    ]
    inlines = [ResultInline, LabelInline]
    list_display = ["__str__", "household", "bird", "outcome", "word_text", "rounded_score", "label", "created_at"]
    list_filter = ["outcome", ShowFilter, "created_at"]
    list_select_related = ["household", "bird", "label"]
    ordering = ["-created_at", "-id"]
    readonly_fields = ["rounded_score", "owners_answers"]
    search_fields = ["id"]
    search_help_text = _("Word, bird, household, email or id")
    sortable_by = ["created_at"]

    @admin.display(description=_("score"))
    def rounded_score(self, clip: Clip) -> str | None:
        return None if clip.score is None else f"{clip.score:.2f}"

    @admin.display(description=_("the owner heard"))
    def owners_answers(self, clip: Clip) -> str | None:
        return ", ".join(map(str, Answer.objects.filter(clip=clip).standing())) or None

    def get_search_results(self, request: HttpRequest, clips: QuerySet[Clip], term: str) -> tuple[QuerySet[Clip], bool]:
        return search_clips(clips, term) if term.strip() else clips, False

    def render_change_form(self, request: StaffRequest, context: dict[str, Any], **options: Any) -> HttpResponse:
        from buddybird.staff.views.labelling import render_card

        return super().render_change_form(
            request, context | {"card": render_card(request, options["obj"].pk)}, **options
        )

    def delete_model(self, request: HttpRequest, clip: Clip) -> None:
        erase_clip(clip)

    def has_judge_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perm("households.change_clip")

    def has_label_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perm(LABEL)

    @admin.action(description=_("Judge again"), permissions=["judge"])
    def judge_again(self, request: HttpRequest, clips: QuerySet[Clip]) -> None:
        from buddybird.pipeline.queue import judge_again

        count = judge_again(clips)
        self.message_user(request, ngettext("%d clip was queued.", "%d clips were queued.", count) % count)

    @admin.action(description=_("Label"), permissions=["label"])
    def label_all(self, request: StaffRequest, clips: ClipQuerySet) -> HttpResponse | None:
        from buddybird.staff.assignment import label_clip

        if not self._few_enough(request, clips):
            return None
        audible = list(clips.audible_to_staff())
        form = LabelForm(request.POST if "kind" in request.POST else None)
        if not form.is_valid():
            return _confirmation(request, "review/label_all.html", gettext("Label"), form=form, count=len(audible))
        withheld = clips.count() - len(audible)
        for clip in audible:
            label_clip(reviewer=request.user, clip=clip, **form.cleaned_data)
        count = len(audible)
        self.message_user(request, ngettext("%d clip was labelled.", "%d clips were labelled.", count) % count)
        if withheld:
            text = ngettext(
                "%d clip was left out, because staff may not hear it.",
                "%d clips were left out, because staff may not hear them.",
                withheld,
            )
            self.message_user(request, text % withheld, messages.WARNING)
        return None

    @admin.action(description=_("Export as a manifest"), permissions=["view"])
    def export(self, request: StaffRequest, clips: QuerySet[Clip]) -> HttpResponseBase | None:
        from buddybird.staff.exporting import archive_of
        from evaluation.datasets.freezing import left_out

        if not self._few_enough(request, clips):
            return None
        missing = {reason: rows.count() for reason, rows in left_out(clips).items()}
        if missing and "confirmed" not in request.POST:  # A download has no page on which to say so.
            context = {"missing": missing, "count": clips.count() - sum(missing.values())}
            return _confirmation(request, "review/export.html", gettext("Export as a manifest"), **context)
        return FileResponse(archive_of(clips=clips, user=request.user), as_attachment=True, filename="clips.zip")

    def _few_enough(self, request: HttpRequest, clips: QuerySet[Clip]) -> bool:
        if count_up_to(clips, MOST_AT_ONCE) <= MOST_AT_ONCE:
            return True
        self.message_user(request, gettext("Select at most %d clips at once.") % MOST_AT_ONCE, messages.ERROR)
        return False


def _confirmation(request: HttpRequest, template: str, title: str, **context: Any) -> HttpResponse:
    """A page whose form sends the action again, on the same selection."""
    names = ("action", "select_across", ACTION_CHECKBOX_NAME)
    repeated = [(name, value) for name in names for value in request.POST.getlist(name)]
    return admin_page(request, template, title, repeated=repeated, **context)
