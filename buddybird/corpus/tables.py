"""Raven's selection tables and Audacity's label files, as those programs save them."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from buddybird.common.charsets import CharsetError, decode_text
from buddybird.common.spelling import tidy
from buddybird.common.spreadsheets import SheetError, read_rows
from buddybird.manifests import seconds_in

MAX_TABLE_BYTES = 100_000_000
BEGIN, END = "begin time (s)", "end time (s)"
OFFSETS = ("file offset (s)", "file offset")
# Raven lets its users name their columns. Those that say what was heard, the likeliest first, and who made it.
WHAT_COLUMNS = (
    "word",
    "단어",
    "annotation",
    "label",
    "라벨",
    "class",
    "call type",
    "type",
    "tag",
    "tags",
    "common name",
)
WHO_COLUMNS = ("kind", "speaker", "voice", "who", "종류", "화자")
BIRD_COLUMNS = ("species", "individual")
# Raven's own columns. A measurement has a unit, or is a number.
_BUILT_IN = re.compile(r"selection|view|channel|(begin|end) .*|.*\(.+\)|.*(note|comment)s?")
_CELL = re.compile(r' *"((?:[^"]|"")*+)" *\t|([^\t]*)\t')
_NUMBERS = re.compile(r"[-+\d.,;:e ]*|na|nan|-?infinity", re.IGNORECASE)

Rows = Sequence[tuple[int, dict[str, str]]]


@dataclass(frozen=True)
class TableLabel:
    """A label as it was typed, with its stretch in seconds. `file` is the recording, where the table names it."""

    start: float
    end: float
    text: str
    file: str = ""
    species: str = ""
    individual: str = ""
    line: int = 0


class NotATable(SheetError):
    """A text file of another sort, such as a README."""


def read_labels(path: str | PathLike[str]) -> list[TableLabel]:
    """The labels in a Raven selection table or an Audacity label file, in the file's order.

    A selection that Raven lists for several views or channels is given once. In a table of several
    recordings, times are within each label's `file`. Raises SheetError, a ValueError, with the cause.
    """
    try:
        with Path(path).open("rb") as file:
            content = file.read(MAX_TABLE_BYTES + 1)
        if len(content) > MAX_TABLE_BYTES:
            raise SheetError(f"The table is too large: the limit is {MAX_TABLE_BYTES // 10**6} MB.")
        text = decode_text(content)
    except OSError as error:
        raise SheetError(f"The table cannot be read: {error.strerror}.") from error
    except CharsetError as error:
        raise (SheetError if BEGIN.encode() in content.lower() else NotATable)(str(error)) from error
    lines = [(number, _cells(line)) for number, line in enumerate(re.split(r"\r\n?|\n", text), 1) if line.strip()]
    for index, (_, cells) in enumerate(lines):
        header = [unicodedata.normalize("NFKC", cell).casefold() for cell in cells]
        if BEGIN in header and END in header:
            rows = [(n, dict(zip(header, [*c, *[""] * len(header)], strict=False))) for n, c in lines[index + 1 :]]
            return _selections([(number, row) for number, row in rows if row[BEGIN].casefold() != BEGIN])
        if any(BEGIN in cell for cell in header):  # A spreadsheet has saved it again, as CSV.
            return _selections(list(read_rows(content, [BEGIN, END])))
    return list(_audacity_labels(lines))


def write_raven(recordings: Iterable[tuple[Path, float, Iterable[tuple[float, float, str, float]]]]) -> Iterator[str]:
    """Lines. Each recording has its seconds, and labels of start, end, text and score. Raven lays them end to end."""
    columns = ["Selection", "View", "Channel", "Begin Time (s)", "End Time (s)", "Low Freq (Hz)", "High Freq (Hz)"]
    yield "\t".join([*columns, "Begin File", "Begin Path", "File Offset (s)", "Annotation", "Score"])
    number, before = 0, 0.0
    for path, seconds, labels in recordings:
        for start, end, text, score in labels:
            number += 1
            box = f"{before + start:.3f}\t{before + end:.3f}\t0.0\t8000.0"
            place = "\t".join(re.sub(r"[\t\r\n]", " ", name) for name in (path.name, str(path.absolute())))
            yield f"{number}\tSpectrogram 1\t1\t{box}\t{place}\t{start:.3f}\t{tidy(text)}\t{score:.3f}"
        before += seconds


def write_audacity(labels: Iterable[tuple[float, float, str, float]]) -> Iterator[str]:
    for start, end, text, _ in labels:
        yield f"{start:.6f}\t{end:.6f}\t{tidy(text)}"


def _cells(line: str) -> list[str]:
    """Neither program quotes, so a lone quotation mark is text. A spreadsheet that saves the file again does."""
    cells = _CELL.findall(re.sub("[\0\ufeff]", "", line) + "\t")
    return [(quoted.replace('""', '"') or plain).strip() for quoted, plain in cells]


def _audacity_labels(lines: Iterable[tuple[int, list[str]]]) -> Iterator[TableLabel]:
    found = False
    for number, (start, *rest) in lines:
        if start == "\\":  # The frequencies of the label above.
            continue
        try:
            # A point label may have one time only.
            end, *text = rest if rest and (len(rest) > 1 or _is_time(rest[0])) else [start, *rest]
            if not rest:
                raise ValueError("it has no tab.")
            yield TableLabel(*_stretch(start, end), tidy(" ".join(text)), line=number)
        except ValueError as error:
            if not found:
                what = "a Raven table, which has the columns Begin Time (s) and End Time (s)"
                raise NotATable(f"It is neither {what}, nor Audacity's labels: on line {number}, {error}") from error
            raise SheetError(f"On line {number}, {error}") from error
        found = True


def _selections(rows: Rows) -> list[TableLabel]:
    rows = [(line, row) for line, row in rows if any(row.values())]
    who, what = _label_columns(rows)
    labels: dict[tuple[float, float, str, str], TableLabel] = {}
    for line, row in rows:
        try:
            start, end = _stretch(row[BEGIN], row[END])
            if offset := next(filter(None, map(row.get, OFFSETS)), None):
                start, end = seconds_in(offset), round(seconds_in(offset) + end - start, 6)
        except ValueError as error:
            raise SheetError(f"On line {line}, {error}") from error
        text = ": ".join(dict.fromkeys(tidy(row[column]) for column in (who, what) if column and row[column]))
        file = row.get("begin path") or row.get("begin file", "")
        bird = {column: row.get(column, "") for column in BIRD_COLUMNS if column != what}
        labels.setdefault((start, end, text, file), TableLabel(start, end, text, file, line=line, **bird))
    if len({label.file for label in labels.values()}) > 1 and not set(OFFSETS) & rows[0][1].keys():
        raise SheetError("It labels several recordings. Add the measurement File Offset (s) in Raven, and save it.")
    return list(labels.values())


def _label_columns(rows: Rows) -> tuple[str, str]:
    """The column that says who was heard, and the one that says what. Either may be missing."""
    filled = [name for name in (rows[0][1] if rows else ()) if name and any(row[name] for _, row in rows)]
    who, what = ([name for name in names if name in filled] for names in (WHO_COLUMNS, WHAT_COLUMNS))
    if what and what[0] in WHAT_COLUMNS[:2]:
        who += what[1:2]
    if not what:
        own = [name for name in filled if not _BUILT_IN.fullmatch(name) and name not in (*who, *BIRD_COLUMNS)]
        what = [name for name in own if not all(_NUMBERS.fullmatch(row[name]) for _, row in rows)]
        if len(what) > 1:
            raise SheetError(f"Which column holds the labels: {' or '.join(what)}? Name that one Annotation.")
        what = what or [name for name in ("species", "notes", "note") if name in filled and not who]
    return next(iter(who), ""), next(iter(what), "")


def _stretch(start: str, end: str) -> tuple[float, float]:
    if seconds_in(end) < seconds_in(start):
        raise ValueError(f"it ends at {end}, before its start at {start}.")
    return seconds_in(start), seconds_in(end)


def _is_time(text: str) -> bool:
    return re.fullmatch(r"\d+[.,]?\d*", text) is not None
