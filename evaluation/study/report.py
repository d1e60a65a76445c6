"""What every job makes: notes, tables and charts, as plain JSON that is translated when it is shown."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, SupportsFloat

import numpy as np

from buddybird.fitting.caps import wilson_interval
from evaluation.study.metrics import Bootstrap, Cases, Estimate, interval

# A name from the data, a count, or what `phrase`, `figure` or `clips` give.
Cell = str | int | dict[str, Any]
Block = dict[str, Any]
Report = list[Block]
Translate = Callable[[str], str]


def phrase(text: str, **values: Cell) -> dict[str, Any]:
    """Imported as `_`, so that gettext finds the text."""
    return {"text": text, "values": values}


_ = phrase
TOO_FEW = _("too few cases")
# The style of a threshold or a score, which may lie within a hair of 1.
PRECISE = ".4g"
_FIGURE = ("value", "low", "high")


def figure(estimate: Estimate | float | None, style: str = ".3f") -> dict[str, Any]:
    if estimate is None or np.isnan(value := np.atleast_1d(estimate)[0]):
        return TOO_FEW
    low, high = interval(np.atleast_1d(estimate)) or (None, None)
    return {"value": float(value), "low": low, "high": high, "style": style}


def share(bootstrap: Bootstrap, cases: Cases) -> dict[str, Any]:
    """A rate with its count. Resamples of no events hold none, so the interval is at least the binomial one."""
    cell = figure(bootstrap.rate(cases), ".1%")
    if "value" not in cell:
        return cell
    hits = int(cases.scores.sum())
    if cell["low"] is not None:
        low, high = wilson_interval(hits, len(cases))
        cell |= {"low": min(cell["low"], low), "high": max(cell["high"], high)}
    return cell | {"hits": hits, "cases": len(cases)}


def brief(cell: dict[str, Any]) -> dict[str, Any]:
    """A figure without its count, for a sentence."""
    return {key: value for key, value in cell.items() if key not in ("hits", "cases", "hours")}


def clips(label: Cell, files: Iterable[str], scores: Iterable[float]) -> dict[str, Any]:
    """A cell that leads to recordings."""
    return {"label": label, "clips": [[file, float(score)] for file, score in zip(files, scores, strict=True)]}


def audio(url: str, label: Cell = "") -> dict[str, Any]:
    """A cell that plays."""
    return {"label": label, "audio": url}


def note(*sentences: Cell, title: Cell = "") -> Block:
    return {"type": "note", "title": title, "sentences": list(sentences)}


def finding(sentence: Cell) -> Block:
    """What a report opens with."""
    return note(sentence) | {"name": "finding"}


def table(name: str, title: Cell, columns: Sequence[Cell], rows: Iterable[Sequence[Cell]], about: Cell = "") -> Block:
    """`name` is stable, for programs."""
    cells = [list(row) for row in rows]
    return {"type": "table", "name": name, "title": title, "about": about, "columns": list(columns), "rows": cells}


def chart(shape: str, title: Cell, **data: Any) -> Block:
    """`evaluation/dashboard/charts.py` says what each shape takes."""
    return {"type": "chart", "shape": shape, "title": title, **data}


def line(label: Cell, x: Iterable[SupportsFloat], y: Iterable[SupportsFloat]) -> dict[str, Any]:
    return {"label": label, "x": [round(float(v), 5) for v in x], "y": [round(float(v), 5) for v in y]}


def find_table(report: Report, name: str) -> Block | None:
    return next((block for block in report if block.get("name") == name), None)


def spoken(cell: Cell, translate: Translate = str) -> str:
    if not isinstance(cell, dict):
        return str(cell)
    if "text" in cell:
        values = {name: spoken(value, translate) for name, value in cell["values"].items()}
        return translate(cell["text"]) % values if values else translate(cell["text"])
    if "value" in cell:
        return " ".join(filter(None, figure_parts(cell)))
    return spoken(cell["label"], translate)


def figure_parts(cell: dict[str, Any]) -> tuple[str, str, str]:
    """The value, its interval and its count. The last two may be empty."""
    value, low, high = (None if cell[key] is None else written(cell[key], cell["style"]) for key in _FIGURE)
    count = f"{cell['hits']}/{cell['cases']}" if cell.keys() >= {"hits", "cases"} else ""
    if "hours" in cell:
        count = f"{cell['hits']}/{cell['hours']:.3g} h"
    return str(value), f"[{low}, {high}]" if low else "", count


def written(value: float, style: str = PRECISE) -> str:
    """A precise one gets the digits that tell it from 1."""
    if style == PRECISE and 0 < abs(1 - value) < 0.01:
        return f"{value:.{min(16, 2 - math.floor(math.log10(abs(1 - value))))}f}"
    return f"{value:{style}}"


def as_text(report: Report) -> str:
    from tabulate import tabulate

    parts = []
    for block in report:
        if block["type"] == "note":
            parts.append([spoken(block["title"]), *map(spoken, block["sentences"])])
        elif block["type"] == "table" and block["rows"]:
            rows = [[spoken(cell) for cell in row] for row in block["rows"]]
            grid = tabulate(rows, [spoken(cell) for cell in block["columns"]], disable_numparse=True)
            parts.append([spoken(block["title"]), spoken(block["about"]), grid])
    return "\n\n".join("\n".join(filter(None, lines)) for lines in parts)


def as_rows(report: Report) -> Iterator[Sequence[object]]:
    """Every table's cells, one a row, for CSV. A figure is `hits` in so many `cases` or `hours`, where it has them."""
    numbers = (*_FIGURE, "hits", "cases", "hours")
    yield ["table", "row", "column", *numbers, "title"]

    def row(block: Block, name: str, first: Cell, column: Cell, cell: Cell) -> list[object]:
        values = cell if isinstance(cell, dict) and "value" in cell else {"value": spoken(cell)}
        return [name, spoken(first), spoken(column), *(values.get(key, "") for key in numbers), spoken(block["title"])]

    for block in report:
        if block["type"] == "note":
            yield from (row(block, "note", "", "", sentence) for sentence in block["sentences"])
        elif block["type"] == "table" and block["rows"]:
            for first, *cells in block["rows"]:
                for column, cell in zip(block["columns"][1:], cells, strict=True):
                    yield row(block, block["name"], first, column, cell)
            if block["about"]:
                yield row(block, "note", "", "", block["about"])


def as_json(part: Any) -> Any:
    """The report with its phrases written out, and figures as `value`, `low` and `high`."""
    if isinstance(part, list):
        return [as_json(each) for each in part]
    if not isinstance(part, dict):
        return part
    return spoken(part) if "text" in part else {key: as_json(each) for key, each in part.items() if key != "style"}
