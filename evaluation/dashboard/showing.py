"""A stored report, made ready for the templates in the reader's language."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

from django.urls import reverse
from django.utils.translation import gettext

from evaluation.models import Job
from evaluation.study.report import Block, Cell, Report, figure_parts, note, spoken
from evaluation.study.report import phrase as _


def shown_cell(cell: Cell) -> dict[str, Any]:
    if isinstance(cell, dict) and "value" in cell:
        return dict(zip(("text", "span", "count"), figure_parts(cell), strict=True))
    return {"text": spoken(cell, gettext), "audio": isinstance(cell, dict) and cell.get("audio")}


def shown_table(block: Block) -> dict[str, Any]:
    return block | {
        "title": spoken(block["title"], gettext),
        "about": spoken(block["about"], gettext),
        "columns": [spoken(cell, gettext) for cell in block["columns"]],
        "rows": [[shown_cell(cell) for cell in row] for row in block["rows"]],
    }


def shown_report(job: Job) -> list[tuple[str, list[dict[str, Any]]]]:
    """Runs of blocks of one type, since neighbouring charts share a row."""
    if job.kind == "promote":
        return []
    wanted = (
        (n, block) for n, block in enumerate(job.report) if block.get("rows") != [] and block.get("name") != "finding"
    )
    blocks = (_shown_block(job, number, block) for number, block in wanted)
    return [(kind, list(run)) for kind, run in groupby(blocks, lambda block: block["type"])]


def named_versions(job: Job) -> list[Cell]:
    """What the report's “Live” and “Candidate” stand for."""
    if not job.measured_live:
        return []
    live = _("“Live” was %(gate)s, with %(judge)s.", gate=str(job.live_gate), judge=str(job.live_judge))
    return [_("The candidate is %(name)s.", name=str(job.candidate)), live] if job.candidate else [live]


def with_versions(job: Job) -> Report:
    """The report for a download, which must stand alone."""
    return [*job.report[:1], note(*names), *job.report[1:]] if (names := named_versions(job)) else job.report


def side_by_side(jobs: Sequence[Job]) -> Iterator[dict[str, Any]]:
    """Tables of one name as one, each row under its job's number; where the columns differ, one after the other."""
    merged: dict[str, Block] = {}
    for job in jobs:
        for block in (block for block in job.report if block["type"] == "table" and not block.get("folded")):
            empty = block | {"columns": [gettext("Job"), *block["columns"]], "rows": []}
            rows = merged.setdefault(repr([block["name"], block["title"], block["columns"]]), empty)["rows"]
            rows += [[f"#{job.pk}", *row] for row in block["rows"]]
    for block in merged.values():
        order = list(dict.fromkeys(spoken(row[1]) for row in block["rows"]))
        yield shown_table(block | {"rows": sorted(block["rows"], key=lambda row: order.index(spoken(row[1])))})


def _shown_block(job: Job, number: int, block: Block) -> dict[str, Any]:
    title = spoken(block["title"], gettext)
    if block["type"] == "note":
        return block | {"title": title, "sentences": [spoken(sentence, gettext) for sentence in block["sentences"]]}
    if block["type"] == "chart":
        return {"type": "chart", "title": title, "url": reverse("admin:evaluation_job_chart", args=[job.pk, number])}
    shown = shown_table(block)
    for row, cells in enumerate(block["rows"]):
        for column, cell in enumerate(cells):
            if isinstance(cell, dict) and cell.get("clips"):
                url = reverse("admin:evaluation_job_clips", args=[job.pk, number, row, column])
                shown["rows"][row][column]["url"] = url
    return shown
