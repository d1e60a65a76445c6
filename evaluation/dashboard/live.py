"""What is live and in shadow, with rollback and judging old clips again."""

from typing import Any

from django import forms
from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import URLPattern, reverse
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from buddybird.common.admin import seconds_between
from buddybird.common.refusal import Refusal
from buddybird.engine.results import REASONS
from buddybird.pipeline.models import Result
from buddybird.registry.models import Deployment, Kind, OperatingPoint, Promotion
from buddybird.review.listening import consented
from evaluation.dashboard.pages import PROMOTE, DashboardAdmin, user_of
from evaluation.models import LiveModel

LISTED = 50
VIEW = "registry.view_deployment"


def live_url(**_arguments: Any) -> str:
    return reverse("admin:evaluation_livemodel_changelist")


@admin.register(LiveModel)
class LiveAdmin(DashboardAdmin):
    """The pipeline's services bring Celery, which most commands need not import, so each view imports its own."""

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return request.user.has_perm(VIEW)

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def get_urls(self) -> list[URLPattern]:
        return [
            self.route("disagreement/<int:pk>/", self.disagreement, VIEW),
            self.button("roll-back/<int:point>/", self.roll_back, PROMOTE, live_url),
            self.button("stop-shadow/<slug:kind>/", self.stop_shadow, PROMOTE, live_url),
            self.button("judge-again/", self.judge_again, PROMOTE, live_url),
            *super().get_urls(),
        ]

    def change_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        return redirect(live_url())

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        from buddybird.deployment.promotion import previous_point
        from buddybird.deployment.shadow import has_given_up, praised_words, shadow_results

        if not self.has_view_permission(request):
            raise PermissionDenied
        deployed = Deployment.objects.filter(kind__in=[Kind.GATE, Kind.JUDGE]).order_by("kind")
        differing = shadow_results().filter(disagrees=True)
        latest = list(differing.select_related("judgement").order_by("-created_at")[:LISTED])
        current = Result.objects.filter(state=Result.State.CURRENT, clip__in=[result.clip_id for result in latest])
        served = {result.clip_id: result for result in current.select_related("judgement")}

        def said(result: Result | None) -> str:
            return " ".join([str(result), *praised_words(result)]) if result else ""

        return self.page(
            request,
            "live",
            title=_("Live models"),
            live=[(row, previous_point(row.kind)) for row in deployed.filter(role=Deployment.Role.LIVE)],
            shadows=deployed.filter(role=Deployment.Role.SHADOW),
            has_given_up=has_given_up(),
            shadowed=shadow_results().count(),
            differing=differing.count(),
            disagreements=[(result, said(served.get(result.clip_id)), said(result)) for result in latest],
            log=Promotion.objects.select_related("by", "point__version", "point__policy").order_by("-id")[:LISTED],
        )

    def disagreement(self, request: HttpRequest, pk: int) -> HttpResponse:
        """Promoters may read both verdicts. Hearing the clip takes the reviewers' permission, and consent."""
        shadow = get_object_or_404(Result, pk=pk, state=Result.State.SHADOW)
        clip = shadow.clip
        sides = {_("Live"): clip.results.filter(state=Result.State.CURRENT).first(), _("Candidate"): shadow}
        return self.page(
            request,
            "disagreement",
            title=_("A disagreement"),
            clip=clip,
            may_hear=request.user.has_perm("households.view_clip") and clip.audio and consented(clip),
            sides=[
                (name, result, _why(result.reason), _utterances(result)) for name, result in sides.items() if result
            ],
        )

    def roll_back(self, request: HttpRequest, point: int) -> str:
        from buddybird.deployment.promotion import roll_back

        withdrawn = get_object_or_404(OperatingPoint, pk=point)
        done = roll_back(point=withdrawn, by=user_of(request), reason=request.POST.get("reason", "").strip())
        messages.success(request, _("Live again: %s.") % done.point)
        return live_url()

    def stop_shadow(self, request: HttpRequest, kind: str) -> str:
        from buddybird.deployment.shadow import stop_shadow

        stop_shadow(kind)
        return live_url()

    def judge_again(self, request: HttpRequest) -> str:
        from buddybird.deployment.rejudging import judge_outdated_again

        try:
            days = forms.IntegerField(min_value=1, max_value=3650).clean(request.POST.get("days"))
        except forms.ValidationError as error:
            raise Refusal("invalid", " ".join(error.messages)) from error
        count = judge_outdated_again(days=days)
        messages.success(request, ngettext("%d clip was queued.", "%d clips were queued.", count) % count)
        return live_url()


def _why(reason: str) -> str:
    return _(REASONS[reason]) if reason in REASONS else ""


def _utterances(result: Result) -> list[dict[str, Any]]:
    decisions = {"match": _("match"), "maybe": _("maybe"), "miss": _("miss")}
    return [
        {
            "said": each,
            "decision": decisions[each.decision],
            "why": _why(each.reason),
            "when": seconds_between(each.start, each.end),
        }
        for each in (result.judgement.utterances if result.judgement else ())
    ]
