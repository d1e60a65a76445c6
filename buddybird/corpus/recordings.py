"""A long recording with its labels, wherever it is kept."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from buddybird.audio.decode import Samples
from buddybird.audio.segment import Segment
from buddybird.manifests import COLUMNS, TIMES, UNSURE, Entry

if TYPE_CHECKING:
    from pandas import DataFrame

# A point label may be at a word's start, middle or end.
POINT_REACH_SECONDS = 1.0


@dataclass(frozen=True)
class TimedLabel:
    """What a stretch holds. `kind` is a manifest's, and the times are seconds."""

    kind: str
    start: float
    end: float
    word: str = ""
    accurate: bool = True
    species: str = ""
    individual: str = ""

    @property
    def is_point(self) -> bool:
        return self.start == self.end

    @property
    def span(self) -> Segment:
        """Where a match must lie to be this one."""
        return Segment(self.start, self.end).widened(POINT_REACH_SECONDS if self.is_point else 0)

    @property
    def is_ignored(self) -> bool:
        """Whether a match here is neither right nor wrong. A reference would be compared with itself."""
        return self.kind in (UNSURE, "reference")


@dataclass(frozen=True)
class AnnotatedRecording:
    """One that is labelled throughout: where it has no label, the bird said no word.

    `blocks` decodes it anew each time, a few seconds at a time. `annotations` are in the order of their starts.
    """

    name: str
    household: str
    seconds: float
    annotations: tuple[TimedLabel, ...] = field(repr=False)
    blocks: Callable[[], Iterator[Samples]] = field(repr=False)
    species: str = ""
    individual: str = ""
    simulated: bool = False

    @property
    def counted_seconds(self) -> float:
        """Its length without the ignored stretches."""
        counted, reached = self.seconds, 0.0
        for start, end in sorted((each.span.start, each.span.end) for each in self.annotations if each.is_ignored):
            counted -= max(0.0, min(end, self.seconds) - max(start, reached))
            reached = max(reached, end)
        return counted


@dataclass(frozen=True, repr=False)
class LabelledCorpus:
    """`entries` are references and clips, those cut from `recordings` among them. `notes` say what was left out."""

    entries: list[Entry]
    recordings: list[AnnotatedRecording] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def __repr__(self) -> str:
        return f"<LabelledCorpus: {len(self.entries)} clips and references, {len(self.recordings)} long recordings>"

    def to_frame(self) -> "DataFrame":
        """A row for each label of a long recording and for each other file, in a manifest's columns."""
        import pandas as pd

        columns = [*COLUMNS[:8], *TIMES]
        whole = {recording.name for recording in self.recordings}
        rows = [vars(e) | {"file": e.recording or e.file} for e in self.entries if e.recording not in whole]
        for each in self.recordings:
            shared = {"file": each.name, "household": each.household, "simulated": each.simulated}
            rows += [vars(label) | shared for label in each.annotations]
        return pd.DataFrame(rows, columns=columns)
