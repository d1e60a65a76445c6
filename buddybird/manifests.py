"""Manifests: CSV files that list labelled recordings."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from buddybird.audio.decode import AudioError, decode
from buddybird.common.spreadsheets import SheetError, read_rows, write_rows
from buddybird.fitting.examples import KINDS, Example

COLUMNS = ("file", "household", "kind", "word", "species", "individual", "accurate", "simulated", "source", "note")
LONGEST = {"household": 200, "word": 100, "species": 100, "individual": 100}
ANSWERS = dict.fromkeys(["yes", "y", "true", "1", "예", "네"], True) | dict.fromkeys(
    ["no", "n", "false", "0", "아니요", "아니오"], False
)


@dataclass(frozen=True)
class Entry(Example):
    """An example with its provenance. `file` tells it from the others in its manifest or dataset."""

    file: str = ""
    line: int = 0
    simulated: bool = False
    note: str = ""


@dataclass(frozen=True, order=True)
class BadRow:
    line: int
    reason: str

    def __str__(self) -> str:
        return f"line {self.line}: {self.reason}"


def read_manifest(manifest: Path) -> tuple[list[Entry], list[BadRow]]:
    """The good rows and the bad. No audio is opened. Raises SheetError if the file as a whole is unreadable."""
    entries: dict[str, Entry] = {}
    bad = []
    try:
        for line, row in read_rows(manifest.read_bytes(), COLUMNS[:3]):
            try:
                entry = _entry(manifest, line, row)
                if first := entries.get(entry.file):
                    raise ValueError(f"{entry.file} is already listed on line {first.line}.")
                entries[entry.file] = entry
            except ValueError as error:
                bad.append(BadRow(line, str(error)))
    except (OSError, SheetError) as error:
        raise SheetError(f"{manifest}: {getattr(error, 'strerror', error)}") from error
    if not entries and not bad:
        raise SheetError(f"{manifest} has a header, but lists no recordings.")
    return list(entries.values()), bad


def read_examples(manifest: Path, *, listen: bool = False) -> list[Entry]:
    """Every row, or a SheetError that names each bad one. With `listen`, audio that does not decode is bad too."""
    entries, bad = read_manifest(manifest)
    for entry in entries if listen else ():
        try:
            entry.load()
        except AudioError as error:
            bad.append(BadRow(entry.line, f"{entry.file}: {error}"))
    if bad:
        raise SheetError("\n".join(f"{manifest}, {row}" for row in sorted(bad)))
    return entries


def audio_path(manifest: Path, file: str) -> Path:
    return manifest.parent / file.replace("\\", "/")


def write_manifest(entries: Iterable[Entry]) -> bytes:
    def cells(entry: Entry) -> Sequence[str]:
        values = [getattr(entry, column) for column in COLUMNS]
        return [{True: "yes", False: "no"}.get(value, value) for value in values]

    return write_rows([COLUMNS, *map(cells, entries)]).encode("utf-8-sig")


def _entry(manifest: Path, line: int, row: dict[str, str]) -> Entry:
    if empty := [column for column in COLUMNS[:3] if not row[column]]:
        raise ValueError(f"{' and '.join(empty)} must be filled in.")
    texts = {column: unicodedata.normalize("NFC", row.get(column, "")) for column in (*LONGEST, "source", "note")}
    kind = re.sub(r"non[\s_-]?speech", "non_speech", row["kind"].casefold())
    if kind not in KINDS:
        raise ValueError(f"the kind {row['kind']!r} is not one of {', '.join(KINDS)}.")
    if kind in ("reference", "mimic") and not texts["word"]:
        raise ValueError(f"a {kind} needs its word.")
    for column, longest in LONGEST.items():
        if len(texts[column]) > longest:
            raise ValueError(f"the {column} is longer than {longest} characters.")
    for column in ("file", *LONGEST):
        if re.search(r"[\r\n]", row.get(column, "")):
            raise ValueError(f"the {column} holds a line break; is a quotation mark left open?")
    path = audio_path(manifest, row["file"])
    if not path.is_file():
        raise ValueError(f"there is no file {row['file']} beside the manifest.")
    return Entry(
        load=partial(decode, path),
        kind=kind,
        file=row["file"],
        line=line,
        accurate=_answer(row, "accurate", default=True) or kind != "mimic",
        simulated=_answer(row, "simulated", default=False),
        **texts,
    )


def _answer(row: dict[str, str], column: str, *, default: bool) -> bool:
    text = row.get(column, "").casefold()
    if text and text not in ANSWERS:
        raise ValueError(f"{column} must be yes, no or empty, not {row[column]!r}.")
    return ANSWERS.get(text, default)
