"""What an owner's answers add, through the API: all of a manifest's words are taught, and no clip names one.

    python benchmarks/answers.py test.csv
    python benchmarks/answers.py test.csv --wrong-every 10

Each owner confirms two mimics of each word, with no stretch. The household's other clips are then judged.
A wrong answer takes the place of a right one, and these take turns: a person who says the word is confirmed as the
bird, a squawk is, the person again, another word is, and the bird's mimic is called a person.
"""

import argparse
import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import count, cycle
from pathlib import Path

from owners import Owner, judge_all, scratch_home
from tabulate import tabulate

from buddybird.common.spelling import contains
from buddybird.manifests import Entry, read_examples
from gating.policies import DEFAULT_GATE_POLICY, GATE_POLICIES
from judging.policies import DEFAULT_JUDGE_POLICY, JUDGE_POLICIES

CONFIRMED = 2
MISTAKES = ("person", "squawk", "person", "other word", "called a person")
JUDGE_CAPS = JUDGE_POLICIES[DEFAULT_JUDGE_POLICY]
CAPS = {
    "Mimics recognised": None,
    "Mimics recognised or a maybe": None,
    "Mimics praised as another word": JUDGE_CAPS["wrong_word"],
    "Squawks praised": JUDGE_CAPS["non_speech"],
    "People praised": GATE_POLICIES[DEFAULT_GATE_POLICY]["human"],
    "Owners who say a taught word, praised": GATE_POLICIES[DEFAULT_GATE_POLICY]["human"],
    "Noises praised": None,
}


def mistakes(every: int) -> Iterator[str]:
    """For each answer in turn, what is wrong with it, if anything."""
    kinds = cycle(MISTAKES)
    return (next(kinds) if every and number % every == 0 else "" for number in count(1))


def live_through(entries: Sequence[Entry], wrong: Iterator[str], answering: bool) -> Iterator[tuple[str, bool]]:
    owner, mimics = Owner(), defaultdict(list)
    for entry in entries:
        if entry.kind == "reference":
            owner.teach(entry.word, entry.load())
        elif entry.kind == "mimic":
            mimics[entry.word].append(entry)
    confirmed = [entry for said in mimics.values() for entry in said[:CONFIRMED]]
    others = [entry for entry in entries if entry.kind != "reference" and entry not in confirmed]

    def taken(*choices: Sequence[Entry]) -> Entry:
        others.remove(entry := next(entry for each in choices for entry in each))
        return entry

    answers = []
    for entry in confirmed if answering else ():
        said, word, mistake = "word", entry.word, next(wrong)
        if mistake == "person":
            people = [each for each in others if each.kind == "human"]
            entry = taken([each for each in people if each.word == word], people)
        elif mistake == "squawk":
            entry = taken([each for each in others if each.kind == "non_speech"])
        elif mistake == "other word":
            word = next(other for other in mimics if other != word)
        elif mistake:
            said, word = "person", ""
        answers.append((owner.upload(entry.load()), said, word))
    judge_all()
    for answer in answers:
        owner.answer(*answer)
    clips = [(entry, owner.upload(entry.load())) for entry in others]
    judge_all()
    for entry, clip in clips:
        yield from findings(entry, owner.call("get", f"clips/{clip}/"))


def findings(entry: Entry, clip: dict) -> Iterator[tuple[str, bool]]:
    praised, asked = ({each["word_text"] for each in clip[name]} for name in ("matches", "maybes"))
    if entry.kind == "mimic":
        yield "Mimics recognised", entry.word in praised
        yield "Mimics recognised or a maybe", entry.word in praised | asked
        yield "Mimics praised as another word", any(not contains(entry.word, each) for each in praised - {entry.word})
    else:
        title = {"non_speech": "Squawks praised", "human": "People praised", "noise": "Noises praised"}[entry.kind]
        yield title, bool(praised)
        if entry.kind == "human" and entry.word:
            yield "Owners who say a taught word, praised", bool(praised)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("manifest", type=Path)
    parser.add_argument("--households", type=int, help="only the first so many")
    parser.add_argument("--wrong-every", type=int, default=0, metavar="N", help="each Nth answer is wrong")
    parser.add_argument("--no-answers", action="store_true", help="the same clips, in a household that never answers")
    parser.add_argument("--noises", action="store_true", help="judge the noises too, which have no cap")
    options = parser.parse_args()
    homes = defaultdict(list)
    for entry in read_examples(options.manifest):
        if options.noises or entry.kind != "noise":
            homes[entry.household].append(entry)
    chosen = [entries for entries in homes.values() if any(each.kind == "mimic" for each in entries)]
    hits, totals, wrong = Counter(), Counter(), mistakes(options.wrong_every)
    with scratch_home():
        for entries in chosen[: options.households]:
            for title, hit in live_through(entries, wrong, not options.no_answers):
                hits[title] += hit
                totals[title] += 1
    rows = [
        [title, f"{hits[title]} of {totals[title]}", f"{(share := hits[title] / totals[title]):.1%}"]
        + ([f"{cap:.0%}", "yes" if share <= cap else "NO"] if cap else [])
        for title, cap in CAPS.items()
        if totals[title]
    ]
    print(tabulate(rows, ["", "Clips", "Share", "Cap", "Holds"]))
    print(f"{time.process_time():.0f} s of CPU")


if __name__ == "__main__":
    main()
