"""Which clip is tried against which references."""

from collections.abc import Collection, Sequence
from functools import cached_property
from zlib import crc32

import numpy as np

from buddybird.common.spelling import contains, word_key
from buddybird.corpus.recordings import AnnotatedRecording
from buddybird.manifests import Entry
from evaluation.study.metrics import numbered

POOLS = ("pooled", "own")
REFERENCE_COUNTS = (1, 3, 5)
# The household of references that serve everyone in both pools, as synthetic ones do.
EVERYONE = ""


class Trials:
    """Every clip against every word that has references. Scores for it are [clips, words], NaN where untried."""

    def __init__(self, entries: Sequence[Entry]) -> None:
        self.entries = entries
        self.references = [entry for entry in entries if entry.kind == "reference"]
        self.clips = [entry for entry in entries if entry.kind != "reference"]
        spellings: dict[str, str] = {}
        for reference in self.references:
            spellings.setdefault(word_key(reference.word), reference.word)
        self.words = [spellings[key] for key in sorted(spellings)]
        self.column = {key: index for index, key in enumerate(sorted(spellings))}
        self.reference_words = np.array([self.column[word_key(r.word)] for r in self.references], dtype=int)
        self._reference_homes = np.array([reference.household for reference in self.references], dtype=str)
        self.kinds = np.array([clip.kind for clip in self.clips], dtype=str)
        self.accurate = np.array([clip.accurate for clip in self.clips], dtype=bool)
        self.households = numbered([clip.household for clip in self.clips])

    def pools(self, household: str) -> dict[str, np.ndarray]:
        """Masks over the references: `pooled`, `own`, and a few pooled ones a word, the same for all its clips."""
        pooled = self._reference_homes != household
        masks = {"pooled": pooled, "own": ~pooled | (self._reference_homes == EVERYONE)}
        luck = np.random.default_rng(crc32(household.encode())).random(len(pooled))
        order = np.lexsort((luck, ~pooled, self.reference_words))
        rank = np.empty(len(order), dtype=int)
        rank[order] = np.arange(len(order)) - np.searchsorted(self.reference_words[order], self.reference_words[order])
        available = np.bincount(self.reference_words, pooled)[self.reference_words]
        return masks | {str(count): (rank < count) & (available >= count) for count in REFERENCE_COUNTS}

    @cached_property
    def relations(self) -> dict[str, np.ndarray]:
        """[clips, words] masks of what a clip is to a word. Those of mimics hold accurate ones, but `inaccurate`."""
        said = [word_key(clip.word) if clip.kind == "mimic" else "" for clip in self.clips]
        distinct, rows, words = sorted(set(said)), numbered(said), list(self.column)
        same, longer, shorter = (
            np.array([[test(s, w) for w in words] for s in distinct], bool).reshape(len(distinct), len(words))[rows]
            for test in (str.__eq__, contains, lambda s, w: contains(w, s))
        )
        mimic = ((self.kinds == "mimic") & self.accurate)[:, None]
        return {
            "positive": mimic & same,
            "extended": mimic & longer,
            "partial": mimic & shorter,
            "other_word": mimic & ~(same | longer | shorter),
            "inaccurate": ~mimic & same,
            "non_speech": np.broadcast_to((self.kinds == "non_speech")[:, None], same.shape),
        }


def without_species(entries: Sequence[Entry], species: Collection[str]) -> list[Entry]:
    """Leaves out those birds' clips, and the references of their households."""
    unwanted = set(map(word_key, species))
    homes = {entry.household for entry in entries if word_key(entry.species) in unwanted}
    return [
        entry
        for entry in entries
        if word_key(entry.species) not in unwanted and not (entry.kind == "reference" and entry.household in homes)
    ]


def recordings_without_species(
    recordings: Sequence[AnnotatedRecording], species: Collection[str]
) -> list[AnnotatedRecording]:
    """A recording goes whole, if any bird in it is of those species."""
    unwanted = set(map(word_key, species))
    return [
        recording
        for recording in recordings
        if unwanted.isdisjoint(map(word_key, {recording.species, *(label.species for label in recording.annotations)}))
    ]
