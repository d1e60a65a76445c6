"""Labelled recordings as imported households, which no owner can reach, and as a dataset."""

import hashlib
import io
from collections import defaultdict
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import IO, Any
from uuid import UUID

from django.core.files import File

from buddybird.audio.decode import to_wav
from buddybird.common.leases import Status
from buddybird.common.outages import using_storage
from buddybird.common.spelling import word_key
from buddybird.corpus.reading import RecordingFile, read_good_part
from buddybird.corpus.recordings import LabelledCorpus
from buddybird.fitting.examples import Progress, quietly
from buddybird.households.models import Clip, Household, Label, Reference, User, Word
from buddybird.households.pool import offer_to_pool
from buddybird.households.recordings import Upload, storing
from buddybird.labelling.labels import add_label
from buddybird.manifests import BadRow, Entry
from buddybird.pipeline.submit import submit_clip
from evaluation.datasets.freezing import freeze, split_by_household
from evaluation.datasets.long_recordings import as_frozen
from evaluation.models import Dataset, DatasetRecording, Item, LongRecording, Side


@dataclass
class Imported:
    """`dataset` is None if no clip or reference was good. `added` and `known` count those."""

    dataset: Dataset | None = None
    added: int = 0
    known: int = 0
    bad: list[BadRow] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def import_manifests(
    manifest: Path,
    test: Path | None = None,
    *,
    name: str = "",
    by: User | None = None,
    within: Path | None = None,
    progress: Progress = quietly,
) -> Imported:
    """Each is a manifest or a labelled folder. With `test`, they are the dev and test sides.

    Doing it again adds only what is new. No audio outside the folder `within` is opened.
    """
    done, read = Imported(), {}
    for side, path in zip(Side.values, filter(None, [manifest, test]), strict=False):
        # Progress is of what is stored, so while reading it only gives a cancelled job its way out.
        read[side], bad = read_good_part(path, within=within, progress=lambda _, total: progress(0, total))
        done.bad += bad
        done.notes += read[side].notes
    homes = [{entry.household for entry in corpus.entries} for corpus in read.values()]
    if test and (shared := homes[0] & homes[1]):
        raise ValueError(f"A household belongs on one side, but both manifests name {', '.join(sorted(shared))}.")
    total = sum(len(corpus.entries) for corpus in read.values())
    items: list[Item] = []
    recordings: list[DatasetRecording] = []
    for side, corpus in read.items():
        cut, whole = import_corpus(corpus, done, lambda count, _: progress(len(items) + count, total))
        for each in (*cut, *whole):
            each.side = side  # type: ignore[attr-defined]
        items.extend(cut)
        recordings += whole
    if items:
        if not test:
            split_by_household(items, recordings)
        title = name or " and ".join(path.resolve().name for path in (manifest, test) if path)
        done.dataset = freeze(name=title[:200], items=items, recordings=recordings, by=by)
    done.bad.sort()
    return done


def import_corpus(
    corpus: LabelledCorpus, done: Imported, progress: Progress = quietly
) -> tuple[list[Item], list[DatasetRecording]]:
    """Stores its audio. Gives unsaved items in its order, and unsaved recordings."""
    hashes: dict[str, dict[Entry, str]] = defaultdict(dict)
    for entry in corpus.entries:
        try:
            hashes[entry.household][entry] = _digest(_opened(entry))
        except OSError as error:
            done.bad.append(BadRow(entry.table, entry.line, f"{entry.file}: {error.strerror}"))
    long_hashes: dict[str, list[tuple[RecordingFile, str]]] = defaultdict(list)
    for recording in corpus.recordings:
        assert isinstance(recording, RecordingFile)
        long_hashes[recording.household].append((recording, _digest(recording.path.open("rb"))))
    items: dict[str, Item] = {}
    frozen = []
    for name in dict.fromkeys([*hashes, *long_hashes]):
        imported = _ImportedHousehold(name, {*hashes[name].values(), *(sha256 for _, sha256 in long_hashes[name])})
        cut: dict[str, dict[Entry, Item]] = defaultdict(dict)
        # References first, so that labels find the words that they teach.
        for entry in sorted(hashes[name], key=lambda entry: entry.kind != "reference"):
            try:
                items[entry.file], is_new = imported.take(entry, hashes[name][entry])
                cut[entry.recording][entry] = items[entry.file]
                done.added += is_new
                done.known += not is_new
            except ValueError as error:
                done.bad.append(BadRow(entry.table, entry.line, f"{entry.file}: {error}"))
            progress(len(items), len(corpus.entries))
        for recording, sha256 in long_hashes[name]:
            try:
                frozen.append(imported.take_whole(recording, sha256, cut[recording.name]))
            except ValueError as error:
                done.bad.append(BadRow(recording.path, 0, str(error)))
            progress(len(items), max(1, len(corpus.entries)))
    return [items[entry.file] for entry in corpus.entries if entry.file in items], frozen


class _ImportedHousehold:
    """One household's recordings, by content. A stored household is the same one if name and some audio agree."""

    def __init__(self, name: str, hashes: set[str]) -> None:
        self.name, self.household = name, None
        self.stored: dict[tuple[str, str], list[Clip | Reference]] = defaultdict(list)
        self.whole: dict[str, list[LongRecording]] = defaultdict(list)
        candidates = Household.objects.filter(kind=Household.Kind.IMPORTED, name=name)
        with suppress(ValueError):  # An export names a home by its id.
            candidates |= Household.objects.filter(id=UUID(name))
        for household in candidates.order_by("created_at"):
            clips = list(household.clips.order_by("created_at"))
            references = list(Reference.objects.filter(word__household=household).select_related("word"))
            whole = list(household.long_recordings.order_by("created_at").defer("annotations"))
            held = {recording.sha256 for recording in (*clips, *references, *whole)}
            if held & hashes or not held or household.kind == Household.Kind.HOME:
                self.household = household
                for clip in clips:
                    self.stored[clip.sha256, ""].append(clip)
                for reference in references:
                    self.stored[reference.sha256, reference.word.key].append(reference)
                for recording in whole:
                    self.whole[recording.sha256].append(recording)
                break

    def take(self, entry: Entry, sha256: str) -> tuple[Item, bool]:
        """The entry's item, and whether its recording is new."""
        self._require_consent()
        known = self.stored[sha256, word_key(entry.word) if entry.kind == "reference" else ""]
        is_new = not known
        recording = self._store(entry) if is_new else known.pop(0)
        assert self.household
        if isinstance(recording, Clip) and self.household.kind == Household.Kind.IMPORTED:
            _label(recording, entry, is_new)
        copied = {name: getattr(entry, name) for name in ("kind", "word", "species", "individual", "accurate")}
        link = {"clip" if isinstance(recording, Clip) else "reference": recording}
        return Item(household=self.household, household_name=self.name, **link, **copied), is_new

    def take_whole(self, file: RecordingFile, sha256: str, cut: dict[Entry, Item]) -> DatasetRecording:
        """`cut` holds the items that were made of its stretches."""
        self._require_consent()
        if self.whole[sha256]:
            recording = self.whole[sha256].pop(0)
        else:
            recording = LongRecording(household=self._home(), name=file.name, sha256=sha256, duration=file.seconds)
            recording.simulated, recording.source = file.simulated, file.source
            with file.path.open("rb") as audio, using_storage():
                recording.audio.save("audio", File(audio), save=False)
        ids = {(e.start, e.end, e.kind, e.word): str(item.recording.id) for e, item in cut.items()}
        recording.species, recording.individual = file.species, file.individual
        recording.annotations = [
            asdict(each) | {"cut": ids.get((each.start, each.end, each.kind, each.word), "")}
            for each in file.annotations
        ]
        recording.save()
        for entry, item in cut.items():
            item.cut_from, item.start, item.end = recording, entry.start, entry.end
        return as_frozen(recording, self.name)

    def _require_consent(self) -> None:
        if self.household and not self.household.research:
            raise ValueError("its household no longer allows research.")

    def _home(self) -> Household:
        """In which to store something new."""
        if self.household and self.household.kind == Household.Kind.HOME:
            raise ValueError("it belongs to an owner's household, which no longer has it.")
        self.household = self.household or Household.objects.create(
            name=self.name, kind=Household.Kind.IMPORTED, research=True
        )
        return self.household

    def _store(self, entry: Entry) -> Clip | Reference:
        with _opened(entry) as file:
            upload = Upload(file)
        home = self._home()
        provenance: dict[str, Any] = {"simulated": entry.simulated, "source": entry.source, "note": entry.note}
        if entry.kind == "reference":
            word, _ = Word.objects.get_or_create(
                household=home, key=word_key(entry.word), defaults={"text": entry.word}
            )
            with storing(reference := Reference(word=word, **provenance), upload):
                reference.save(force_insert=True)
            offer_to_pool(word)
            return reference
        bird = None
        if entry.species or entry.individual:
            bird, _ = home.birds.get_or_create(name=entry.individual, species=entry.species)
        return submit_clip(household=home, upload=upload, bird=bird, status=Status.DONE, **provenance)[0]


def _opened(entry: Entry) -> IO[bytes]:
    return io.BytesIO(to_wav(entry.load())) if entry.segment else entry.path.open("rb")


def _digest(file: Any) -> str:
    with file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _label(clip: Clip, entry: Entry, is_new: bool) -> None:
    """Only where the manifest says something new, so that a staff correction outlives a repeated import."""
    last = None if is_new else clip.labels.filter(queue_reason=Label.QueueReason.IMPORTED).order_by("id").last()
    said = (entry.kind, word_key(entry.word), not entry.accurate)
    if not last or (last.kind, word_key(last.word_text), last.inaccurate) != said:
        reason = Label.QueueReason.IMPORTED
        add_label(clip=clip, kind=entry.kind, word=entry.word, inaccurate=not entry.accurate, queue_reason=reason)
