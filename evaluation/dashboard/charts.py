"""A report's charts as SVG. Text stays text, so the browser supplies Korean letters."""

import io
import threading
import warnings
from typing import TYPE_CHECKING, Any

from django.utils.translation import gettext

from evaluation.study.report import Block, Cell, spoken

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Okabe and Ito's, which stay apart for colour-blind readers.
COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9"]
MARKERS = "osD^vP"
STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",
    "text.parse_math": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#e5e5e5",
    "legend.frameon": False,
}
_drawing = threading.Lock()  # Matplotlib's settings are global.


def draw(chart: Block) -> bytes:
    import matplotlib
    from matplotlib.figure import Figure

    with _drawing, matplotlib.rc_context(STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        height = max(4, 1.2 + 0.55 * len(chart.get("rows", ())))
        figure = Figure((6.2, height), layout="constrained")
        axes = figure.subplots()
        {"intervals": _intervals, "lines": _lines}[chart["shape"]](axes, chart)
        axes.set_xlabel(_said(chart["x"]))
        figure.legend(
            loc="outside lower center", ncols=4 if chart["shape"] == "intervals" else 2 if chart.get("shares") else 3
        )
        figure.savefig(out := io.BytesIO(), format="svg", metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"]))
    return out.getvalue()


def _intervals(axes: "Axes", chart: Block) -> None:
    """Takes `rows`, and `series` of a `label` and one of `figures` for each row."""
    count = len(chart["series"])
    for index, series in enumerate(chart["series"]):
        shift = 0.6 * (index - (count - 1) / 2) / count
        known = [(row + shift, cell) for row, cell in enumerate(series["figures"]) if "value" in cell]
        spans = [(y, cell["low"], cell["high"]) for y, cell in known if cell["low"] is not None]
        if spans:
            axes.hlines(*zip(*spans, strict=True), color=COLOURS[index])
        values, heights = [cell["value"] for _, cell in known], [y for y, _ in known]
        axes.plot(values, heights, MARKERS[index], color=COLOURS[index], markersize=4.5, label=_said(series["label"]))
    axes.set_yticks(range(len(chart["rows"])), [_said(row).replace(", ", ",\n") for row in chart["rows"]])
    axes.set_ylim(len(chart["rows"]) - 0.5, -0.5)
    axes.grid(False, axis="y")


def _lines(axes: "Axes", chart: Block) -> None:
    """Takes `y`, and `lines` as `report.line` makes them; optionally `marks` of that form.

    A line's `low` and `high` are a band. `log_x`, `filled`, `ticks` and `shares` (on the y axis) change the look.
    """
    for index, line in enumerate(chart["lines"]):
        colour, style = COLOURS[index % len(COLOURS)], "steps-mid" if chart.get("filled") else "default"
        axes.plot(line["x"], line["y"], color=colour, drawstyle=style, label=_said(line["label"]))
        if chart.get("filled"):
            axes.fill_between(line["x"], line["y"], color=colour, alpha=0.15, step="mid")
        if "low" in line:
            axes.fill_between(line["x"], line["low"], line["high"], color=colour, alpha=0.15, linewidth=0)
    for index, mark in enumerate(chart.get("marks", ())):
        look: dict[str, Any] = {"color": "black", "fillstyle": "none", "markersize": 6 + 1.5 * index, "clip_on": False}
        axes.plot(mark["x"], mark["y"], MARKERS[index % len(MARKERS)], label=_said(mark["label"]), **look)
    if chart.get("log_x"):
        # Linear below 1%, so that a policy with no false accept has a place.
        axes.set_xscale("symlog", linthresh=0.01, linscale=0.5)
        axes.set_xticks([0, 0.01, 0.02, 0.05, 0.1, 0.3, 1], ["0", "1%", "2%", "5%", "10%", "30%", "100%"])
        axes.set_xlim(0, 1)
    if chart.get("shares"):
        axes.set_yticks([0, 0.25, 0.5, 0.75, 1], ["0", "25%", "50%", "75%", "100%"])
        right = max(1, axes.get_xlim()[1])
        axes.set(xlim=(-0.02 * right, right), ylim=(0, 1.02))  # A curve with no false match must not hide in the axis.
    if "ticks" in chart:
        axes.set_xticks(chart["ticks"])
    axes.set_ylabel(_said(chart["y"]))


def _said(cell: Cell) -> str:
    return spoken(cell, gettext)
