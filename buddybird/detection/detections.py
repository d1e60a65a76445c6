"""What was found in one recording."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from buddybird.audio.decode import Samples
from buddybird.audio.errors import AudioError
from buddybird.audio.segment import Segment
from buddybird.engine.results import REASONS, Utterance, Verdict

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from pandas import DataFrame

FIELDS = {"start": float, "end": float, "word": str, "score": float, "decision": str, "reason": str}


@dataclass(frozen=True, repr=False)
class Detections:
    """Times are seconds. `file` is empty for an array, and `blocks` reads the sound again."""

    file: str
    seconds: float
    verdict: Verdict
    blocks: Callable[[], Iterator[Samples]]
    error: AudioError | None = None

    @property
    def matches(self) -> tuple[Utterance, ...]:
        """What the bird would be praised for, in the order of time."""
        return self.verdict.matches

    @property
    def maybes(self) -> tuple[Utterance, ...]:
        """What is worth a person's ear, because the word or the voice is in doubt."""
        return self.verdict.maybes

    @property
    def utterances(self) -> list[Utterance]:
        """The matches and the maybes together."""
        return sorted([*self.matches, *self.maybes], key=lambda utterance: utterance.start)

    @property
    def outcome(self) -> str:
        """`mimic`, `maybe`, `no_mimic`, `not_parrot`, `no_reference` or `too_quiet`."""
        return self.verdict.outcome

    def to_frame(self) -> "DataFrame":
        """A row for each match and maybe: file, start, end, word, score, decision and reason."""
        import pandas as pd

        rows = [vars(utterance) | {"file": self.file} for utterance in self.utterances]
        return pd.DataFrame(rows, columns=["file", *FIELDS]).astype({"file": str} | FIELDS)

    def plot(self, start: float = 0, end: float | None = None, *, ax: "Axes | None" = None) -> "Axes":
        """Draws them on the spectrogram from `start` to `end`, with a dashed box for a maybe."""
        from buddybird.detection.plotting import plot_utterances

        shown = Segment(max(0, start), self.seconds if end is None else min(end, self.seconds))
        if shown.start >= shown.end:
            raise ValueError(f"Give a start before the end, within the recording's {self.seconds:.2f} s.")
        return plot_utterances(self.blocks(), self.utterances, shown, ax)

    def to_dict(self) -> dict[str, Any]:
        """What `buddybird judge --json` prints."""
        line: dict[str, Any] = {"file": self.file}
        if not self.error or self.utterances:
            reason = self.verdict.reason
            line |= {
                "outcome": self.outcome,
                **_described(self._best),
                "matches": list(map(_described, self.matches)),
                "maybes": [_described(maybe) | {"reason": maybe.reason} for maybe in self.maybes],
                "reason": {"code": reason, "message": REASONS[reason]} if reason else None,
            }
        return line | ({"error": str(self.error), "code": self.error.code} if self.error else {})

    def __repr__(self) -> str:
        """What `buddybird judge` prints: the outcome, and then a line for each utterance."""
        name = f"{self.file}: " if self.file else ""
        lines = [f"{name}error: {self.error}"] if self.error else []
        if self.utterances:
            lines += [name + self.outcome, *map(_line, self.utterances)]
        elif not self.error:
            best, reason = self._best, self.verdict.reason
            closest = f" (closest: {best.word}, score {min(best.score, 0.49):.2f})" if best else ""
            lines.append(name + self.outcome + closest + (f". {REASONS[reason]}" if reason else ""))
        return "\n".join(lines)

    @property
    def _best(self) -> Utterance | None:
        return None if self.outcome == "not_parrot" else self.verdict.best


def _described(utterance: Utterance | None) -> dict[str, Any]:
    return {name: getattr(utterance, name, None) for name in ("word", "score", "start", "end")}


def _line(each: Utterance) -> str:
    sure = each.decision == "match"
    said = f"{each.word} (score {each.score:.2f})" if sure else f"maybe {each.word}. {REASONS[each.reason]}"
    return f"  {_clock(each.start)} to {_clock(each.end)}  {said}"


def _clock(seconds: float) -> str:
    minutes, hundredths = divmod(round(seconds * 100), 6000)
    return f"{minutes // 60}:{minutes % 60:02}:{hundredths / 100:05.2f}"
