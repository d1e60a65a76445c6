"""A simulated month through the API, for a bird that learns a word and for one that only squawks.

    python benchmarks/month.py test.csv

A household of the manifest teaches its words from all recordings but the last. From that one, the learner's mimics of
the first word are simulated afresh: they are a third of its sounds. The other sounds repeat a few calls and babbles,
each time in another room. The owner says the word once a day too, and answers each evening's questions, one in ten
wrongly. No clip names a word. `python -m tests.api.birds` tries the learning rule alone, on many more birds.
"""

import argparse
import time
from collections import defaultdict
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path
from unittest import mock

import numpy as np
from owners import Owner, judge_all, scratch_home
from tabulate import tabulate

from buddybird.audio.decode import Samples
from buddybird.manifests import Entry, read_examples
from buddybird.practice.calls import call, jumbled
from buddybird.practice.renditions import as_parrot, simulated_mimic
from buddybird.practice.rooms import as_uploaded

WORDS, CALLS, WRONG = 6, 8, 0.1


class Calendar(datetime):
    """Takes the place of Django's clock."""

    ahead = timedelta()

    @classmethod
    def now(cls, tz=None):
        return datetime.now(tz) + cls.ahead

    @classmethod
    def begin_day(cls, day: int) -> None:
        morning = datetime.now(UTC).replace(hour=8) + timedelta(day)
        cls.ahead = morning - datetime.now(UTC)


def teach(owner: Owner, entries: Sequence[Entry]) -> dict[str, Samples]:
    """Gives each word's recording that was held back."""
    recordings = defaultdict(list)
    for entry in entries:
        if entry.kind == "reference":
            recordings[entry.word].append(entry.load())
    taught = dict(list(recordings.items())[:WORDS])
    for word, each in taught.items():
        for recording in each[:-1]:
            owner.teach(word, recording)
    return {word: each[-1] for word, each in taught.items()}


def answer_questions(owner: Owner, truth: dict[str, tuple[str, str]], rng: np.random.Generator) -> int:
    questions = owner.call("get", "questions/")["results"]
    for question in questions:
        said, word = truth[question["clip"]]
        if rng.random() < WRONG:
            said, word = ("squawk", "") if word == question["word_text"] else ("word", question["word_text"])
        owner.answer(question["clip"], said, word, start=question["start"], end=question["end"])
    return len(questions)


def live_a_month(entries: Sequence[Entry], learns: bool, days: int, sounds: int, rng: np.random.Generator) -> list:
    Calendar.begin_day(0)
    owner = Owner()
    spoken = teach(owner, entries)
    word, speech = next(iter(spoken.items()))
    calls = [
        call(rng) if number % 2 else as_parrot(jumbled(list(spoken.values()), rng), rng) for number in range(CALLS)
    ]
    truth, asked, reached, false = {}, [], {}, set()
    for day in range(1, days + 1):
        Calendar.begin_day(day)
        truth[owner.upload(as_uploaded(speech, rng))] = ("person", "")
        for _ in range(sounds):
            if learns and rng.random() < 1 / 3:
                truth[owner.upload(simulated_mimic(speech, rng))] = ("word", word)
            else:
                truth[owner.upload(as_uploaded(calls[rng.integers(CALLS)], rng))] = ("squawk", "")
        judge_all()
        asked.append(answer_questions(owner, truth, rng))
        judge_all()
        for row in owner.call("get", "progress/")["words"]:
            if learns and row["word_text"] == word:
                reached.setdefault(row["state"], day)
            elif row["state"] != "not_yet":
                false.add((row["word_text"], row["state"]))
    falsely = [sum(state == each for _word, state in false) for each in ("emerging", "learned")]
    return [reached.get("emerging"), reached.get("learned"), np.mean(asked), max(asked), *falsely]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("manifest", type=Path)
    parser.add_argument("--households", type=int, default=1, help="each has a learner, and then a squawker")
    parser.add_argument("--days", type=int, default=30)
    parser.add_argument("--sounds", type=int, default=9, help="of the bird's, each day")
    options = parser.parse_args()
    homes = defaultdict(list)
    for entry in read_examples(options.manifest):
        homes[entry.household].append(entry)
    rows, rng = [], np.random.default_rng(0)
    with scratch_home(), mock.patch("django.utils.timezone.datetime", Calendar):
        for name, entries in list(homes.items())[: options.households]:
            for bird, learns in (("learner", True), ("squawker", False)):
                rows.append([name, bird, *live_a_month(entries, learns, options.days, options.sounds, rng)])
    titles = [
        "",
        "",
        "Emerging on day",
        "Learned on day",
        "Questions a day",
        "At most",
        "False emerging",
        "False learned",
    ]
    print(tabulate(rows, titles, floatfmt=".1f", missingval="never"))
    print(f"{time.process_time():.0f} s of CPU")


if __name__ == "__main__":
    main()
