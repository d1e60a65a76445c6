"""A corpus manifest: a row for each recording, with what is said in it and by whom."""

import csv
import re
import unicodedata
import zlib
from collections.abc import Iterable
from dataclasses import astuple, dataclass, fields, replace
from pathlib import Path

from buddybird.common.spelling import language_of
from buddybird.common.spreadsheets import SheetError, read_rows
from buddybird.voices.errors import VoiceError
from buddybird.voices.text import ipa
from buddybird.voices.text.pronounce import pronounce_all, split_words

TRAIN = "train"
TEST = "test"
HELD_OUT_EVERY = 12
REQUIRED = ("file", "text", "speaker", "accent")
PROBLEMS_SHOWN = 10


@dataclass(frozen=True)
class Line:
    file: Path
    text: str
    speaker: str
    accent: str
    split: str = TRAIN
    credit: str = ""
    pronunciation: str = ""


def split_for(text: str) -> str:
    """By its words, so that a text recorded twice is on one side only."""
    words = " ".join(re.findall(r"\w+", text.lower()))
    return TEST if zlib.crc32(words.encode()) % HELD_OUT_EVERY == 0 else TRAIN


def write_manifest(path: Path, lines: Iterable[Line]) -> None:
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(field.name for field in fields(Line))
        writer.writerows(map(astuple, lines))


def read_manifest(path: Path) -> list[Line]:
    """Every line, with its pronunciation. Bad rows are refused together, by line number."""
    try:
        rows = list(read_rows(path.read_bytes(), REQUIRED))
    except OSError as error:
        raise VoiceError("bad_manifest", f"{path} cannot be read: {error.strerror}.") from error
    except SheetError as error:
        raise VoiceError("bad_manifest", f"{path}: {error}") from error
    lines, problems = [], []
    for number, row in rows:
        try:
            lines.append(_line(row, path.parent))
        except VoiceError as error:
            problems.append(f"Line {number}: {error}")
    if problems or not lines:
        summary = f"{path} has {len(problems)} bad rows." if problems else f"{path} lists no recording."
        raise VoiceError("bad_manifest", "\n".join([summary, *problems[:PROBLEMS_SHOWN]]))
    return _pronounced(lines)


def _line(row: dict[str, str], folder: Path) -> Line:
    if empty := [name for name in REQUIRED if not row.get(name)]:
        raise VoiceError("bad_manifest", f"Its {empty[0]} is empty.")
    file = folder / row["file"].replace("\\", "/")
    if not file.is_file():
        raise VoiceError("bad_manifest", f"There is no file {file}.")
    tag = re.fullmatch(r"([a-z]{2,3})(?:[-_]([a-z0-9]{2,8}))?", row["accent"].lower())
    if not tag:
        raise VoiceError("bad_manifest", f"The accent “{row['accent']}” is not a language tag such as ko or en-US.")
    text = unicodedata.normalize("NFC", row["text"])
    speaker = unicodedata.normalize("NFKC", row["speaker"]).casefold().rstrip(".")
    split = row.get("split", "").lower() or split_for(text)
    if split not in (TRAIN, TEST):
        raise VoiceError("bad_manifest", f"The split “{split}” is neither {TRAIN} nor {TEST}.")
    if pronunciation := row.get("pronunciation", ""):
        ipa.tokenize(pronunciation)
    else:
        split_words(text, tag[1])
    accent = f"{tag[1]}-{tag[2].upper()}" if tag[2] else tag[1]
    return Line(file, text, speaker, accent, split, row.get("credit", ""), ipa.tidy(pronunciation))


def _pronounced(lines: list[Line]) -> list[Line]:
    for language in {language_of(line.accent) for line in lines if not line.pronunciation}:
        lacking = [n for n, line in enumerate(lines) if not line.pronunciation and language_of(line.accent) == language]
        for n, sounds in zip(lacking, pronounce_all([lines[n].text for n in lacking], language), strict=True):
            lines[n] = replace(lines[n], pronunciation=sounds)
    return lines
