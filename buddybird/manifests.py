"""Manifests: CSV files that list labelled recordings, or labelled stretches of them."""

import re
import unicodedata
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from itertools import accumulate
from pathlib import Path

from buddybird.audio.decode import MAX_SECONDS, MIN_SECONDS, AudioError, decode
from buddybird.audio.excerpts import Excerpts
from buddybird.audio.segment import Segment
from buddybird.common.spelling import word_key
from buddybird.common.spreadsheets import SheetError, read_rows, write_rows
from buddybird.fitting.examples import KINDS, Example

COLUMNS = ("file", "household", "kind", "word", "species", "individual", "accurate", "simulated", "source", "note")
TIMES = ("start", "end")
# Kinds of row that are no clip: a stretch that counts for nothing, and a file that is labelled throughout.
UNSURE, WHOLE = "unsure", "recording"
LONGEST = {"household": 200, "word": 100, "species": 100, "individual": 100}
ANSWERS = dict.fromkeys(["yes", "y", "true", "1", "예", "네"], True) | dict.fromkeys(
    ["no", "n", "false", "0", "아니요", "아니오"], False
)
# A stretch that one of these overlaps is no clip of its own kind. Boxes that are drawn side by side touch a little.
SPOILED_BY = {
    "non_speech": ("mimic", UNSURE),
    "human": ("mimic", "non_speech", UNSURE),
    "noise": ("mimic", "non_speech", "human", UNSURE),
}
TOUCHING_SECONDS = 0.05
MOST_ROWS_NAMED = 50
_TIME_COLUMN = re.compile(r"(start|end|begin|onset|offset)[ _]?(time)?[ _(]*(s|sec|ms)?\)?")
# Only with a decimal mark of another sort: 1,234 alone is a second and a bit.
_THOUSANDS = re.compile(r"\d{1,3}([,. ])\d{3}(?!\1)[.,]\d+")
_TIME = re.compile(r"(?:(?:(\d{1,4}):)?(\d{1,5}):)?(\d{1,9}(?:[.,]\d*)?|[.,]\d+)(?:e([+-]?\d{1,2}))? ?(?:s|sec|초)?")


@dataclass(frozen=True)
class Entry(Example):
    """An example with its provenance. `file` tells it from the others in its manifest or dataset.

    One that is cut from a longer `recording` has its `start` and `end` there, in seconds.
    """

    file: str = ""
    line: int = 0
    simulated: bool = False
    note: str = ""
    recording: str = ""
    start: float | None = None
    end: float | None = None
    # For one that is read from files: its audio, the table that lists it, and what cuts its recording.
    path: Path = Path()
    table: Path = Path()
    excerpts: Excerpts | None = field(default=None, repr=False)

    @property
    def segment(self) -> Segment | None:
        return None if self.start is None or self.end is None else Segment(self.start, self.end)


@dataclass(frozen=True, order=True)
class BadRow:
    """With no `line`, it is about the whole `table`. `file` is the recording that it was to label, if known."""

    table: Path
    line: int
    reason: str
    file: str = ""

    def __str__(self) -> str:
        return f"{self.table}, line {self.line}: {self.reason}" if self.line else f"{self.table}: {self.reason}"


# The table, the line, and the cells by column.
ManifestRow = tuple[Path, int, Mapping[str, str]]


def read_manifest(manifest: Path) -> tuple[list[Entry], list[BadRow]]:
    """The good rows and the bad. No audio is opened. Raises SheetError if the file as a whole is unreadable."""
    try:
        rows = [(manifest, line, row) for line, row in read_rows(manifest.read_bytes(), COLUMNS[:3])]
    except (OSError, SheetError) as error:
        raise SheetError(f"{manifest}: {getattr(error, 'strerror', error)}") from error
    if not rows:
        raise SheetError(f"{manifest} has a header, but lists no recordings.")
    # "Start (s)" passed over as an extra column would make each row a label of its whole file.
    timed = [name for name in rows[0][2] if _TIME_COLUMN.fullmatch(name)]
    if timed and not set(TIMES) <= set(timed):
        raise SheetError(f"{manifest}: name the columns of times start and end. It has: {', '.join(timed)}.")
    return entries_from(rows, manifest.parent)


def entries_from(rows: Iterable[ManifestRow], folder: Path) -> tuple[list[Entry], list[BadRow]]:
    """Each row's `file` is relative to `folder`."""
    entries: dict[str, Entry] = {}
    firsts: dict[Path, Entry] = {}
    stretches: dict[tuple[str, str, str], Entry] = {}
    bad, excerpts = [], cache(Excerpts)
    for table, line, row in rows:
        try:
            entry = _entry(table, line, row, folder, excerpts)
            first = firsts.setdefault(entry.path, entry)
            if first is not entry and not (first.recording and entry.recording):
                raise ValueError(f"{row['file']} is also on line {first.line}. Give both rows a start and an end.")
            if first.household != entry.household:
                raise ValueError(f"{row['file']} has the household {first.household} on line {first.line}.")
            entry = replace(entry, recording=first.recording)
            if (same := stretches.setdefault((entry.file, entry.kind, word_key(entry.word)), entry)) is not entry:
                raise ValueError(f"it repeats line {same.line}.")
            name = f"{entry.file}&row={len(entries)}" if entry.file in entries else entry.file
            entries[name] = replace(entry, file=name)
        except ValueError as error:
            bad.append(BadRow(table, line, str(error), row["file"]))
    return list(entries.values()), bad


def read_examples(manifest: Path, *, listen: bool = False) -> list[Entry]:
    """Its clips and references, or a SheetError that names each bad row. With `listen`, their audio must decode."""
    entries, bad = read_manifest(manifest)
    entries = clips_among(entries)
    for entry in entries if listen else ():
        try:
            entry.load()
        except AudioError as error:
            bad.append(BadRow(manifest, entry.line, f"{entry.file}: {error}"))
    refuse_any(bad)
    return entries


def refuse_any(bad: Sequence[BadRow]) -> None:
    if bad:
        rest = [f"and {len(bad) - MOST_ROWS_NAMED} more."] if len(bad) > MOST_ROWS_NAMED else []
        raise SheetError("\n".join([*map(str, sorted(bad)[:MOST_ROWS_NAMED]), *rest]))


def clips_among(entries: Sequence[Entry]) -> list[Entry]:
    """Whole files, and the stretches that have a clip's length and hold one kind of sound."""
    labelled: dict[tuple[str, str], list[tuple[float, float]]] = defaultdict(list)
    for entry in entries:
        if segment := entry.segment:
            labelled[entry.recording, entry.kind].append((segment.start, segment.end))
    reach = {}
    for key, stretches in labelled.items():
        starts, ends = zip(*sorted(stretches), strict=True)
        reach[key] = starts, list(accumulate(ends, max))

    def overlaps(segment: Segment, key: tuple[str, str]) -> bool:
        starts, ends = reach.get(key, ((), []))
        earlier = bisect_left(starts, segment.end - TOUCHING_SECONDS)
        return earlier > 0 and ends[earlier - 1] > segment.start + TOUCHING_SECONDS

    def is_clip(entry: Entry) -> bool:
        if not (segment := entry.segment):
            return True
        spoiled = any(overlaps(segment, (entry.recording, kind)) for kind in SPOILED_BY.get(entry.kind, ()))
        return MIN_SECONDS < segment.end - segment.start <= MAX_SECONDS and not spoiled

    return [entry for entry in entries if entry.kind in KINDS and is_clip(entry)]


def write_manifest(entries: Iterable[Entry]) -> bytes:
    entries = list(entries)
    columns = (*COLUMNS, *TIMES) if any(entry.segment for entry in entries) else COLUMNS

    def cells(entry: Entry) -> Sequence[object]:
        values = [entry.recording or entry.file, *(getattr(entry, column) for column in columns[1:])]
        return [("yes" if value else "no") if isinstance(value, bool) else value for value in values]

    return write_rows([columns, *map(cells, entries)]).encode("utf-8-sig")


def seconds_in(text: str) -> float:
    """Seconds with a decimal point or comma, or a clock's minutes:seconds or hours:minutes:seconds."""
    plain = unicodedata.normalize("NFKC", text).casefold()
    if grouped := _THOUSANDS.fullmatch(plain):
        plain = plain.replace(grouped[1], "")
    if not (found := _TIME.fullmatch(plain)):
        raise ValueError(f"{text!r} is no time: write seconds, as 75.5, or 1:15.5.")
    hours, minutes, seconds, exponent = found.groups("0")
    return round(3600 * int(hours) + 60 * int(minutes) + float(f"{seconds.replace(',', '.')}e{exponent}"), 6)


def _entry(table: Path, line: int, row: Mapping[str, str], folder: Path, excerpts: Callable[[Path], Excerpts]) -> Entry:
    if empty := [column for column in COLUMNS[:3] if not row[column]]:
        raise ValueError(f"{' and '.join(empty)} must be filled in.")
    texts = {column: unicodedata.normalize("NFC", row.get(column, "")) for column in (*LONGEST, "source", "note")}
    kind = re.sub(r"non[\s_-]?speech", "non_speech", row["kind"].casefold())
    if kind not in (kinds := (*KINDS, UNSURE, WHOLE)):
        raise ValueError(f"the kind {row['kind']!r} is not one of {', '.join(kinds)}.")
    if kind in ("reference", "mimic") and not texts["word"]:
        raise ValueError(f"a {kind} needs its word.")
    for column, longest in LONGEST.items():
        if len(texts[column]) > longest:
            raise ValueError(f"the {column} is longer than {longest} characters.")
    for column in ("file", *LONGEST):
        if re.search(r"[\r\n]", row.get(column, "")):
            raise ValueError(f"the {column} holds a line break; is a quotation mark left open?")
    path = _audio_path(folder, row["file"])
    entry = Entry(
        load=partial(decode, path),
        kind=kind,
        file=row["file"],
        line=line,
        path=path,
        table=table,
        accurate=_answer(row, "accurate", default=True) or kind != "mimic",
        simulated=_answer(row, "simulated", default=False),
        **texts,  # type: ignore[arg-type]
    )
    if kind == WHOLE:
        return replace(entry, recording=entry.file, excerpts=excerpts(path))
    if not (segment := _segment(row, kind)):
        return entry
    entry = replace(entry, recording=entry.file, start=segment.start, end=segment.end, excerpts=excerpts(path))
    return replace(entry, file=f"{entry.file}#t={segment.start},{segment.end}", load=excerpts(path).add(segment))


def _audio_path(folder: Path, file: str) -> Path:
    """A Mac decomposes the Hangul in a file's name, and a spreadsheet does not."""
    spellings = (unicodedata.normalize(form, file) for form in ("NFC", "NFD"))
    for path in (folder / name.replace("\\", "/") for name in (file, *spellings)):
        try:
            if path.is_file():
                return path
        except OSError as error:
            raise ValueError(f"{file[:200]}: {error.strerror}.") from error
    raise ValueError(f"there is no file {file} beside the manifest.")


def _segment(row: Mapping[str, str], kind: str) -> Segment | None:
    start, end = (row.get(column, "") for column in TIMES)
    if not start and not end and kind != UNSURE:
        return None
    if not (start and end):
        raise ValueError("give both a start and an end.")
    segment = Segment(seconds_in(start), seconds_in(end))
    if segment.end < segment.start:
        raise ValueError(f"it ends at {end}, before its start at {start}.")
    if kind == "reference" and not MIN_SECONDS < segment.end - segment.start <= MAX_SECONDS:
        raise ValueError(f"a reference must last between {MIN_SECONDS} and {MAX_SECONDS} s.")
    return segment


def _answer(row: Mapping[str, str], column: str, *, default: bool) -> bool:
    text = row.get(column, "").casefold()
    if text and text not in ANSWERS:
        raise ValueError(f"{column} must be yes, no or empty, not {row[column]!r}.")
    return ANSWERS.get(text, default)
