"""A labelled recording, as fitting takes it, wherever it is kept."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from buddybird.audio.decode import Samples

KINDS = ("reference", "mimic", "non_speech", "human", "noise")
PARROT_KINDS = ("mimic", "non_speech")

# Called with the steps done and their total. It may raise, to cancel the work.
Progress = Callable[[int, int], None]


@dataclass(frozen=True)
class Example:
    """`load` reads the audio anew each time, so that a large set need not fit in memory."""

    load: Callable[[], Samples]
    kind: str
    household: str
    word: str = ""
    species: str = ""
    individual: str = ""
    source: str = ""
    accurate: bool = True


def quietly(done: int, total: int) -> None:
    """The `Progress` of those who do not want to know."""


@contextmanager
def progress_bar(title: str) -> Iterator[Progress]:
    """On standard error; in a log, a line every 15 s."""
    from tqdm import tqdm

    with tqdm(desc=title, leave=False, mininterval=0.2 if sys.stderr.isatty() else 15, maxinterval=60) as bar:

        def show(done: int, total: int) -> None:
            if total != bar.total or done < bar.n:
                bar.reset(total)
            bar.update(done - bar.n)

        yield show
