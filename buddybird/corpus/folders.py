"""A folder of recordings with their label tables, as the rows of a manifest."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import takewhile
from mimetypes import guess_type
from pathlib import Path

from buddybird.common.spelling import word_key
from buddybird.common.spreadsheets import SheetError, read_rows
from buddybird.corpus.meanings import KIND_NAMED, LEGEND, Legend
from buddybird.corpus.tables import NotATable, TableLabel, read_labels
from buddybird.engine.folders import files_in
from buddybird.fitting.examples import PARROT_KINDS
from buddybird.manifests import WHOLE, BadRow, ManifestRow

REFERENCES, HOUSEHOLDS = "references", "households.csv"
TABLE_SUFFIXES = (".txt", ".tsv", ".csv")
# Python's table of media types lacks these on some systems. A file with no extension may be anything.
SOUND_SUFFIXES = ("", ".amr", ".caf", ".flac", ".flv", ".m4a", ".mkv", ".mts", ".oga", ".ogg", ".ts", ".w64", ".wma")


def is_sound(path: Path) -> bool:
    """By its name."""
    media_type = guess_type(f"sound{path.suffix}")[0] or ""
    return path.suffix.lower() in SOUND_SUFFIXES or media_type.startswith(("audio/", "video/"))


class LabelledFolder:
    """A household is a folder that holds `references`, with all beneath it; failing that, a folder in the root."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.bad: list[BadRow] = []
        self.notes: list[str] = []
        files = [file.relative_to(root) for file in files_in(root)]
        self._references = {file: place for file in filter(is_sound, files) if (place := _as_reference(file))}
        self._homes = {home for home, _ in self._references.values()}
        self._sounds = [file for file in filter(is_sound, files) if file not in self._references]
        self._tables = [file for file in files if file.suffix.lower() in TABLE_SUFFIXES and not _as_reference(file)]
        self._named: dict[str, list[Path]] = defaultdict(list)
        for sound in self._sounds:
            for name in {_plain(sound.name), _plain(sound.stem)}:
                self._named[name].append(sound)
        self._listed = self._sheet(LEGEND, "label", "kind")
        self._described = self._sheet(HOUSEHOLDS, "household")

    def rows(self) -> list[ManifestRow]:
        """It also fills `bad` and `notes`."""
        labelled: dict[Path, list[tuple[Path, TableLabel]]] = {}
        for table in self._tables:
            try:
                for sound, labels in self._read(table).items():
                    labelled.setdefault(sound, []).extend((self.root / table, label) for label in labels)
            except SheetError as error:
                sounds = self._candidates(table) or [Path()]
                self.bad += [BadRow(self.root / table, 0, str(error), sound.as_posix()) for sound in sounds[:1]]
        if not labelled and not self.bad:
            raise SheetError(f"{self.root} holds no manifest.csv, Raven selection table or Audacity labels.")
        if unlabelled := [str(sound) for sound in self._sounds if sound not in labelled]:
            names = ", ".join(unlabelled[:10]) + ", …" * (len(unlabelled) > 10)
            self.notes.append(f"Left out, having no labels: {names}. An empty table says that no word was said.")
        legend = Legend(self._taught(label for each in labelled.values() for _, label in each), self._listed)
        rows = list(self._reference_rows())
        for sound, each in sorted(labelled.items()):
            rows += self._rows_of(sound, each, legend)
        return rows

    def _reference_rows(self) -> Iterator[ManifestRow]:
        for file, (_, word) in self._references.items():
            if word:
                yield self.root, 0, self._cells(file, {"kind": "reference", "word": word})
            else:
                self.bad.append(BadRow(self.root / file, 0, f"put it in its word's folder, as in {REFERENCES}/hello/."))

    def _rows_of(self, sound: Path, labels: Sequence[tuple[Path, TableLabel]], legend: Legend) -> list[ManifestRow]:
        """Two tables may hold the same label, and one unknown label is reported once."""
        rows: dict[object, ManifestRow] = {}
        unknown: dict[str, BadRow] = {}
        for table, label in labels:
            try:
                cells = {"species": label.species, "individual": label.individual} | legend.meaning(label.text)
            except ValueError as error:
                unknown.setdefault(label.text, BadRow(table, label.line, str(error), sound.as_posix()))
                continue
            key = label.start, label.end, cells["kind"], word_key(cells.get("word", ""))
            times = {"start": f"{label.start:f}", "end": f"{label.end:f}"}
            rows.setdefault(key, (table, label.line, self._cells(sound, cells | times)))
        self.bad += unknown.values()
        only_references = rows and all(cells["kind"] == "reference" for *_, cells in rows.values())
        return [*([] if only_references else [(self.root, 0, self._cells(sound, {"kind": WHOLE}))]), *rows.values()]

    def _cells(self, sound: Path, cells: dict[str, str]) -> dict[str, str]:
        home = self._home(sound)
        household = home.as_posix() if home.parts else self.root.resolve().name
        described = self._described.get(word_key(household), {})
        of_bird = ("species", "individual") if cells["kind"] in (*PARROT_KINDS, WHOLE) else ()
        defaults = {column: described.get(column, "") for column in ("simulated", "source", *of_bird)}
        given = {column: text for column, text in cells.items() if text}
        return defaults | given | {"file": sound.as_posix(), "household": household}

    def _taught(self, labels: Iterable[TableLabel]) -> set[str]:
        words = [word for _, word in self._references.values()]
        for text in {label.text for label in labels}:
            with suppress(ValueError):
                if (cells := Legend((), self._listed).meaning(text))["kind"] == "reference":
                    words.append(cells.get("word", ""))
        return set(map(word_key, filter(None, words)))

    def _read(self, table: Path) -> dict[Path, list[TableLabel]]:
        """By recording. Nothing for a text that is no table, unless it is named after a recording."""
        namesakes = self._candidates(table)
        try:
            labels = read_labels(self.root / table)
        except NotATable:
            if namesakes and table.suffix.lower() != ".csv":
                raise
            return {}
        by_file: dict[str, list[TableLabel]] = defaultdict(list) if labels or not namesakes else {"": []}
        for label in labels:
            by_file[label.file].append(label)
        found: dict[Path, list[TableLabel]] = defaultdict(list)
        for file, each in by_file.items():
            parts = re.split(r"[\\/]", file)
            # The recording may have been renamed since, along with its table.
            sounds = self._near(table, self._named.get(_plain(parts[-1]), [])) or namesakes * (len(by_file) == 1)
            if not sounds:
                raise SheetError(f"There is no recording {parts[-1] or 'of the same name'} for it.")
            found[_closest(sounds, parts, table)] += each
        return found

    def _candidates(self, table: Path) -> list[Path]:
        """The recordings that it is named after: monday.wav for monday.Table.1.selections.txt or monday_labels.txt."""
        name = _plain(table.stem)
        while name:
            for stem in (name, re.sub(r"[ _-]*(labels?|annotations?|selections?|라벨)$", "", name)):
                if sounds := self._near(table, self._named.get(stem, [])):
                    return sounds
            name = name.rpartition(".")[0]
        return []

    def _near(self, table: Path, sounds: list[Path]) -> list[Path]:
        """One household's table never labels another's recording."""
        home = self._home(table)
        return [sound for sound in sounds if home not in self._homes or self._home(sound) == home]

    def _home(self, file: Path) -> Path:
        return next((folder for folder in file.parents if folder in self._homes), Path(*file.parts[:-1][:1]))

    def _sheet(self, name: str, *required: str) -> dict[str, dict[str, str]]:
        """An optional sheet in the root, by the key of its first column."""
        if not (path := self.root / name).is_file() or _plain(path.stem) in self._named:
            return {}
        self._tables.remove(Path(name))
        try:
            rows = [row for _, row in read_rows(path.read_bytes(), required)]
        except SheetError as error:
            raise SheetError(f"{path}: {error}") from error
        for row in rows:
            if "kind" in required:
                row["kind"] = KIND_NAMED.get(word_key(row["kind"]), row["kind"])
        return {word_key(row[required[0]]): row for row in rows}


def _as_reference(file: Path) -> tuple[Path, str] | None:
    """Its household's folder and its word, which is empty if it is in no word's folder."""
    folders = file.parts[:-1]
    for depth, name in enumerate(folders):
        if name.casefold() == REFERENCES:
            return Path(*folders[:depth]), "".join(folders[depth + 1 : depth + 2]).strip()
    return None


def _closest(sounds: Sequence[Path], stated: Sequence[str], table: Path) -> Path:
    """Of recordings with one name, the one that has most of the stated path, and then of the table's."""

    def shared(one: Iterable[str], other: Iterable[str]) -> int:
        return len(list(takewhile(lambda pair: _plain(pair[0]) == _plain(pair[1]), zip(one, other, strict=False))))

    def closeness(sound: Path) -> tuple[int, int, int]:
        folders = sound.parent.parts, table.parent.parts
        return shared(sound.parts[::-1], stated[::-1]), shared(*folders), shared(*(each[::-1] for each in folders))

    best, *others = sorted(sounds, key=closeness, reverse=True)
    if others and closeness(others[0]) == closeness(best):
        raise SheetError(f"It could label {best} or {others[0]}. Rename one of them.")
    return best


def _plain(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()
