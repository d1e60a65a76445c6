"""One household of the practice flock, and clips that show each outcome."""

from dataclasses import dataclass
from pathlib import Path

from buddybird.common.spreadsheets import read_rows
from buddybird.practice import FLOCK, MANIFEST, QUIET_CLIP

HOUSEHOLD = "kristin"
WORDS = ("안녕", "안녕하세요", "사랑해", "pretty bird")


@dataclass(frozen=True)
class DemoClip:
    """`word` is the word that the clip names. `outcome` is the right one, for tests to expect."""

    path: Path
    word: str | None
    outcome: str


def demo_references() -> dict[str, list[Path]]:
    rows = [row for _, row in read_rows(MANIFEST.read_bytes(), ["file"])]
    references = [row for row in rows if (row["household"], row["kind"]) == (HOUSEHOLD, "reference")]
    return {word: [FLOCK / row["file"] for row in references if row["word"] == word] for word in WORDS}


def demo_clips() -> list[DemoClip]:
    return [
        DemoClip(FLOCK / "mimic-0355.ogg", "pretty bird", "mimic"),
        DemoClip(FLOCK / "mimic-0339.ogg", None, "mimic"),  # 안녕하세요, and with it 안녕
        DemoClip(FLOCK / "mimic-0340.ogg", "안녕", "mimic"),
        DemoClip(FLOCK / "mimic-0328.ogg", "안녕", "maybe"),  # The voice could be a child's.
        DemoClip(FLOCK / "mimic-0348.ogg", "pretty bird", "no_mimic"),  # It says 사랑해.
        DemoClip(FLOCK / "non_speech-0444.ogg", None, "no_mimic"),
        DemoClip(FLOCK / "mimic-0366.ogg", "까꿍", "no_reference"),
        DemoClip(FLOCK / "human-0359.ogg", "pretty bird", "not_parrot"),
        DemoClip(FLOCK / "noise-0451.ogg", None, "not_parrot"),
        DemoClip(QUIET_CLIP, None, "too_quiet"),
    ]
