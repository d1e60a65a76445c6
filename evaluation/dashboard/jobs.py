"""Starting, watching, reading and acting on jobs."""

import math
from typing import Any

from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import URLPattern, reverse
from django.utils.module_loading import import_string
from django.utils.translation import gettext, ngettext
from django.utils.translation import gettext_lazy as _

from buddybird.common.refusal import Refusal
from buddybird.common.spreadsheets import write_rows
from buddybird.registry.models import Deployment
from evaluation.dashboard.charts import draw
from evaluation.dashboard.pages import PROMOTE, DashboardAdmin, user_of
from evaluation.dashboard.showing import named_versions, shown_report, side_by_side, with_versions
from evaluation.jobs.forgetting import forget_erased
from evaluation.jobs.kinds import KINDS
from evaluation.jobs.queue import cancel_job, start_job_once
from evaluation.models import Item, Job
from evaluation.study.report import as_json, as_rows, find_table, spoken, written

VIEW, START, CANCEL = (f"evaluation.{action}_job" for action in ("view", "add", "change"))


def job_url(pk: int) -> str:
    return reverse("admin:evaluation_job_change", args=[pk])


def progress_of(job: Job) -> dict[str, Any]:
    percent, left = math.floor(100 * job.share_done()), job.time_left()
    text = f"{job.get_state_display()}, {percent}%" if job.state == Job.State.RUNNING else job.get_state_display()
    if left is not None:
        minutes = math.ceil(left.total_seconds() / 60)
        text += ", " + ngettext("about %d minute left", "about %d minutes left", minutes) % minutes
    return {"open": job.is_open, "percent": percent, "text": text}


@admin.register(Job)
class JobAdmin(DashboardAdmin):
    actions = ["compare_jobs"]
    list_before_template = "evaluation/start_buttons.html"
    list_display = ["__str__", "dataset", "progress_text", "created_by", "created_at"]
    list_filter = ["state"]
    list_select_related = ["dataset", "created_by"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Job]:
        return super().get_queryset(request).defer("report")

    def get_urls(self) -> list[URLPattern]:
        return [
            self.route("start/<slug:kind>/", self.start, START),
            self.route("compare/", self.compare, VIEW),
            self.route("<int:pk>/progress/", self.progress, VIEW),
            self.route("<int:pk>/report.<slug:form>", self.download, VIEW),
            self.route("<int:pk>/chart/<int:block>.svg", self.chart, VIEW),
            self.route("<int:pk>/clips/<int:block>/<int:row>/<int:column>/", self.clips, VIEW),
            self.button("<int:pk>/cancel/", self.cancel, VIEW, job_url),
            self.button("<int:pk>/again/", self.run_again, START, job_url),
            self.button("<int:pk>/promote/", self.promote, PROMOTE, job_url),
            self.button("<int:pk>/shadow/", self.shadow, PROMOTE, job_url),
            *super().get_urls(),
        ]

    @admin.display(description=_("state"))
    def progress_text(self, job: Job) -> str:
        return progress_of(job)["text"]

    @admin.action(description=_("Compare side by side"), permissions=["view"])
    def compare_jobs(self, request: HttpRequest, jobs: QuerySet[Job]) -> HttpResponse:
        return redirect(reverse("admin:evaluation_job_compare", query={"job": [job.pk for job in jobs[:20]]}))

    def changelist_view(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> HttpResponse:
        kinds = {name: kind for name, kind in KINDS.items() if kind.form and request.user.has_perm(START)}
        return super().changelist_view(request, {"kinds": kinds, "title": gettext("Jobs")})

    def change_view(self, request: HttpRequest, object_id: str, *args: Any, **kwargs: Any) -> HttpResponse:
        if not request.user.has_perm(VIEW):
            raise PermissionDenied
        if not (job := self.get_object(request, object_id)):
            raise Http404
        forget_erased(job)
        context = {"job": job, "original": job, "title": str(job), "progress": progress_of(job)}
        context |= {"report": shown_report(job), "may_cancel": self._may_cancel(request, job)}
        context |= {"finding": _finding(job), "versions": [spoken(each, gettext) for each in named_versions(job)]}
        context["form_url"] = _form_url(job)
        if "worse" in job.findings:
            context |= {"obstacle": _obstacle(job), "worse": [spoken(name, gettext) for name in job.findings["worse"]]}
        return self.page(request, "job", erased=job.dataset.erased() if job.dataset else 0, **context)

    def start(self, request: HttpRequest, kind: str) -> HttpResponse:
        if kind not in KINDS or not (form_path := KINDS[kind].form):
            raise Http404
        form = import_string(form_path)(request.POST or None, initial=request.GET.dict(), label_suffix="")
        if form.is_valid():
            return redirect(job_url(form.start(kind, user_of(request)).pk))
        return self.page(request, "form", form=form, title=KINDS[kind].title, about=KINDS[kind].about, verb=_("Start"))

    def compare(self, request: HttpRequest) -> HttpResponse:
        chosen = [pk for pk in request.GET.getlist("job") if pk.isdecimal() and len(pk) < 10]
        jobs = list(Job.objects.filter(pk__in=chosen).order_by("id"))
        for job in jobs:
            forget_erased(job)
        mixed = len({(job.dataset_id, job.unsplit, job.size) for job in jobs if job.report}) > 1
        title = gettext("Jobs side by side")
        named = [(job, [spoken(each, gettext) for each in named_versions(job)]) for job in jobs]
        return self.page(request, "compare", jobs=named, mixed=mixed, tables=list(side_by_side(jobs)), title=title)

    def progress(self, request: HttpRequest, pk: int) -> HttpResponse:
        return JsonResponse(progress_of(get_object_or_404(Job.objects.defer("report"), pk=pk)))

    def download(self, request: HttpRequest, pk: int, form: str) -> HttpResponse:
        job = _finished(pk)
        headers = {"Content-Disposition": f'attachment; filename="job-{job.pk}.{form}"'}
        if form == "csv":
            content = write_rows(as_rows(with_versions(job))).encode("utf-8-sig")
            return HttpResponse(content, content_type="text/csv; charset=utf-8", headers=headers)
        if form != "json":
            raise Http404
        about = {"job": job.pk, "kind": job.kind, "dataset": str(job.dataset or ""), "params": job.params}
        return JsonResponse(about | {"unsplit": job.unsplit, "report": as_json(with_versions(job))}, headers=headers)

    def chart(self, request: HttpRequest, pk: int, block: int) -> HttpResponse:
        _part(report := _finished(pk).report, block, "shape")
        return HttpResponse(draw(report[block]), content_type="image/svg+xml")

    def clips(self, request: HttpRequest, pk: int, block: int, row: int, column: int) -> HttpResponse:
        job = _finished(pk)
        scores = dict(_part(job.report, block, "rows", row, column, "clips"))
        held = Item.objects.held().filter(dataset=job.dataset).in_bulk(list(scores))
        table = job.report[block]
        return self.page(
            request,
            "clips",
            original=job,
            title=f"{spoken(table['rows'][row][0], gettext)} · {spoken(table['title'], gettext)}",
            clips=[(held[int(key)], written(score)) for key, score in scores.items() if int(key) in held],
            erased=job.dataset.erased() if job.dataset else 0,
        )

    def cancel(self, request: HttpRequest, pk: int) -> str:
        job = get_object_or_404(Job, pk=pk)
        if not self._may_cancel(request, job):
            raise PermissionDenied
        if not cancel_job(job):
            raise Refusal("finished", gettext("The job had already ended."))
        return job_url(pk)

    def run_again(self, request: HttpRequest, pk: int) -> str:
        if not (job := get_object_or_404(Job, pk=pk)).may_run_again:
            raise Refusal("not_repeatable", gettext("This job cannot be run again."))
        same = {name: getattr(job, name) for name in ("kind", "title", "dataset", "unsplit", "params")}
        return job_url(start_job_once(by=user_of(request), **same).pk)

    def promote(self, request: HttpRequest, pk: int) -> str:
        from evaluation.jobs.promoting import promote  # It brings Celery, which most commands need not import.

        job = get_object_or_404(Job, pk=pk)
        return job_url(promote(job=job, by=user_of(request), reason=request.POST.get("reason", "")).pk)

    def shadow(self, request: HttpRequest, pk: int) -> str:
        from buddybird.deployment.shadow import start_shadow

        job = get_object_or_404(Job, pk=pk, candidate__isnull=False)
        assert job.candidate
        start_shadow(job.candidate)
        messages.success(request, gettext("It now judges new clips in shadow. Owners see nothing of it."))
        return reverse("admin:evaluation_livemodel_changelist")

    def _may_cancel(self, request: HttpRequest, job: Job) -> bool:
        return request.user.has_perm(PROMOTE if job.kind == "promote" else CANCEL)


def _finished(pk: int) -> Job:
    job = get_object_or_404(Job, pk=pk, state=Job.State.DONE)
    forget_erased(job)
    return job


def _finding(job: Job) -> str:
    """A promotion's is as of now, since a rollback or another promotion may have undone it."""
    if job.kind == "promote" and job.state == Job.State.DONE and job.candidate:
        live = Deployment.objects.get(kind=job.candidate.version.kind, role=Deployment.Role.LIVE).point
        if live == job.candidate:
            return gettext("Now live: %(name)s.") % {"name": live}
        return gettext("It went live, but is not live any more. In its place is %(name)s.") % {"name": live}
    found = find_table(job.report, "finding")
    return spoken(found["sentences"][0], gettext) if found else ""


def _form_url(job: Job) -> str:
    """The form that started it, as it was filled in."""
    if not (job.dataset_id and KINDS[job.kind].form):
        return ""
    given = {"dataset": job.dataset_id, "unsplit": job.unsplit, **job.params}
    # An empty value leaves a box unticked.
    query = {name: ", ".join(value) if isinstance(value, list) else value or "" for name, value in given.items()}
    return reverse("admin:evaluation_job_start", args=[job.kind], query=query)


def _obstacle(job: Job) -> Refusal | None:
    from evaluation.jobs.promoting import check_grounds

    try:
        check_grounds(job)
    except Refusal as refusal:
        return refusal
    return None


def _part(found: Any, *keys: int | str) -> Any:
    try:
        for key in keys:
            found = found[key]
    except (LookupError, TypeError):
        raise Http404 from None
    return found
