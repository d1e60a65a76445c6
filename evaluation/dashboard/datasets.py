"""Freezing and uploading datasets, and seeing what they hold."""

from collections import Counter
from collections.abc import Iterable
from typing import Any
from uuid import uuid4

from django import forms
from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.db.models import Count, Model, Sum
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect
from django.urls import URLPattern, reverse
from django.utils import timezone
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from buddybird.common.admin import DeletesInBrief
from buddybird.common.refusal import Refusal
from buddybird.households.models import Label
from buddybird.households.species import listed_species, species_name
from evaluation.dashboard.pages import DashboardAdmin, user_of
from evaluation.dashboard.showing import shown_table
from evaluation.erasure import delete_dataset
from evaluation.models import Dataset, Side
from evaluation.study.report import table

KIND_NAMES = {"reference": _("reference")} | {kind: name for kind, name in Label.Kind.choices if kind != "unsure"}


class SnapshotForm(forms.Form):
    name = forms.CharField(label=_("Name"), max_length=200, initial=lambda: timezone.localdate().isoformat())
    with_imported = forms.BooleanField(label=_("Include imported households"), required=False)


class ArchiveForm(forms.Form):
    """The page's script sends the file in pieces, with `offset` and `total`. Without it, the file is one piece."""

    name = forms.CharField(label=_("Name"), max_length=200, required=False, help_text=_("By default, the file's."))
    piece = forms.FileField(label=_("Zip file"), widget=forms.FileInput({"accept": ".zip,application/zip"}))
    upload = forms.UUIDField(widget=forms.HiddenInput, initial=uuid4)
    offset = forms.IntegerField(widget=forms.HiddenInput, min_value=0, max_value=2**50, initial=0)
    total = forms.IntegerField(widget=forms.HiddenInput, min_value=0, initial=0)


@admin.register(Dataset)
class DatasetAdmin(DeletesInBrief, DashboardAdmin):
    list_display = ["__str__", "size", "simulated", "created_by", "created_at"]
    list_select_related = ["created_by"]
    list_before_template = "evaluation/dataset_buttons.html"

    def get_urls(self) -> list[URLPattern]:
        return [self.route("upload/", self.upload, "evaluation.add_dataset"), *super().get_urls()]

    def has_add_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return request.user.has_perm("evaluation.add_dataset")

    def get_deleted_objects(self, rows: Iterable[Model], request: HttpRequest) -> tuple[Any, ...]:
        listed, *rest = super().get_deleted_objects(rows, request)
        return [*listed, _("The reports of its jobs")], *rest

    def delete_model(self, request: HttpRequest, dataset: Dataset) -> None:
        delete_dataset(dataset=dataset)

    def add_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        from evaluation.datasets.freezing import snapshot

        if not self.has_add_permission(request):
            raise PermissionDenied
        form = SnapshotForm(request.POST or None, label_suffix="")
        if form.is_valid():
            try:
                dataset = snapshot(**form.cleaned_data, by=user_of(request))
                return redirect("admin:evaluation_dataset_change", dataset.pk)
            except Refusal as refusal:
                form.add_error(None, str(refusal))
        about = _("Takes today's staff labels from the households that allow research, and splits them by household.")
        return self.page(request, "form", form=form, title=_("Freeze a dataset"), about=about, verb=_("Freeze"))

    def upload(self, request: HttpRequest) -> HttpResponse:
        from evaluation.jobs.uploading import MAX_ARCHIVE_BYTES, PIECE_BYTES, receive_piece

        form = ArchiveForm(request.POST or None, request.FILES or None, label_suffix="")
        in_pieces = not request.accepts("text/html")
        if form.is_valid():
            try:
                job = receive_piece(**form.cleaned_data, by=user_of(request))
                onward = job and reverse("admin:evaluation_job_change", args=[job.pk])
                return JsonResponse({"next": onward}) if in_pieces else redirect(onward or request.path)
            except Refusal as refusal:
                form.add_error(None, str(refusal))
        if in_pieces:
            return JsonResponse({"error": " ".join(str(e) for each in form.errors.values() for e in each)}, status=400)
        limits = {"most_bytes": MAX_ARCHIVE_BYTES, "most_gb": MAX_ARCHIVE_BYTES // 10**9, "piece_bytes": PIECE_BYTES}
        return self.page(request, "upload", form=form, title=_("Upload a dataset"), **limits)

    def change_view(self, request: HttpRequest, object_id: str, *args: Any, **kwargs: Any) -> HttpResponse:
        if not self.has_view_permission(request):
            raise PermissionDenied
        if not (dataset := self.get_object(request, object_id)):
            raise Http404
        items = dataset.items.held().order_by()

        def counted(title: str, column: str, names: dict[str, Any], **only: Any) -> dict[str, Any]:
            counts = Counter(
                {
                    (key, side): n
                    for key, side, n in items.filter(**only).values_list(column, "side").annotate(Count("id"))
                }
            )
            keys = names or dict.fromkeys(sorted(key for key, _side in counts))
            shown = (lambda key: species_name(listed_species(key))) if column == "species" else str
            rows: list[list[Any]] = [
                [shown(names.get(key, key) or "–"), *(counts[key, side] for side in Side.values)] for key in keys
            ]
            return shown_table(table(column, title, ["", *map(str, Side.labels)], rows))

        kinds = counted(gettext("Recordings"), "kind", KIND_NAMES)
        homes = dict(items.values_list("side").annotate(Count("household", distinct=True)))
        kinds["rows"].append([{"text": gettext("households")}, *({"text": homes.get(side, 0)} for side in Side.values)])
        whole = dataset.recordings.held().order_by().values_list("side")
        if seconds := dict(whole.annotate(Sum("recording__duration"))):
            counts = dict(whole.annotate(Count("id")))
            for title, cells in (
                (gettext("long recordings"), [counts.get(side, 0) for side in Side.values]),
                (gettext("their hours"), [f"{seconds.get(side, 0) / 3600:.2f}" for side in Side.values]),
            ):
                kinds["rows"].append([{"text": cell} for cell in (title, *cells)])
        tables = [
            kinds,
            counted(gettext("Mimics by word"), "word", {}, kind="mimic"),
            counted(gettext("Parrot sounds by species"), "species", {}, kind__in=["mimic", "non_speech"]),
        ]
        context = {"dataset": dataset, "original": dataset, "title": str(dataset), "erased": dataset.erased()}
        return self.page(request, "dataset", tables=tables, jobs=dataset.jobs.defer("report")[:50], **context)
