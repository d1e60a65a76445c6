"""A manifest's recordings as imported households, which no owner can reach, and as a dataset."""

import hashlib
import shutil
import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from uuid import UUID
from zipfile import BadZipFile, ZipFile

from buddybird.audio.decode import AudioError
from buddybird.common.leases import Status
from buddybird.common.spelling import word_key
from buddybird.fitting.examples import Progress, quietly
from buddybird.households.models import Clip, Household, Label, Reference, Word
from buddybird.households.pool import offer_to_pool
from buddybird.households.recordings import Upload, storing
from buddybird.labelling.labels import add_label
from buddybird.manifests import BadRow, Entry, audio_path, read_manifest
from buddybird.pipeline.submit import submit_clip
from evaluation.datasets.exporting import MANIFEST
from evaluation.datasets.freezing import digest_of, freeze, split_by_household
from evaluation.models import Dataset, Item, Side


@dataclass
class Imported:
    """`dataset` is None if no row was good."""

    dataset: Dataset | None = None
    added: int = 0
    known: int = 0
    bad: list[tuple[Path, BadRow]] = field(default_factory=list)


@contextmanager
def unpacked(source: Path) -> Iterator[Path]:
    """The manifest in an export's zip file or folder. Any other path is itself a manifest."""
    if source.suffix.lower() != ".zip":
        yield source / MANIFEST if source.is_dir() else source
        return
    with TemporaryDirectory() as folder:
        try:
            with ZipFile(source) as archive:
                if MANIFEST not in archive.namelist():
                    raise ValueError(f"{source} holds no {MANIFEST}.")
                if sum(member.file_size for member in archive.infolist()) > shutil.disk_usage(folder).free:
                    raise ValueError(f"There is no room to unpack {source} in {Path(folder).parent}.")
                archive.extractall(folder)
        # A RuntimeError is a password, or a compression that Python lacks.
        except (BadZipFile, OSError, RuntimeError, zlib.error) as error:
            raise ValueError(f"{source} cannot be unpacked: {error}") from error
        yield Path(folder, MANIFEST)


def import_manifests(
    manifest: Path, test: Path | None = None, *, name: str = "", progress: Progress = quietly
) -> Imported:
    """With `test`, the two manifests are the dev and test sides. Doing it again adds only what is new."""
    read = {path: read_manifest(path) for path in filter(None, [manifest, test])}
    done = Imported(bad=[(path, row) for path, (_, bad) in read.items() for row in bad])
    if test and (shared := {e.household for e in read[manifest][0]} & {e.household for e in read[test][0]}):
        raise ValueError(f"A household belongs on one side, but both manifests name {', '.join(sorted(shared))}.")
    total = sum(len(entries) for entries, _ in read.values())
    items: list[Item] = []
    for path, (entries, _) in read.items():
        for item in import_entries(path, entries, done, lambda count, _: progress(len(items) + count, total)):
            item.side = Side.TEST if path == test else Side.DEV
            items.append(item)
    if items:
        if not test:
            split_by_household(items)
        same = (each for each in Dataset.objects.filter(digest=digest_of(items)) if not each.erased())
        title = name or " and ".join(path.name for path in read)
        done.dataset = next(same, None) or freeze(name=title[:200], items=items)
    done.bad.sort()
    return done


def import_entries(
    manifest: Path, entries: Sequence[Entry], done: Imported, progress: Progress = quietly
) -> list[Item]:
    """Unsaved items, in the manifest's order."""
    by_household: dict[str, dict[Entry, str]] = defaultdict(dict)
    for entry in entries:
        try:
            with audio_path(manifest, entry.file).open("rb") as file:
                by_household[entry.household][entry] = hashlib.file_digest(file, "sha256").hexdigest()
        except OSError as error:
            done.bad.append((manifest, BadRow(entry.line, f"{entry.file}: {error.strerror}")))
    items: dict[int, Item] = {}
    for name, hashes in by_household.items():
        imported = _ImportedHousehold(name, set(hashes.values()))
        # References first, so that labels find the words that they teach.
        for entry in sorted(hashes, key=lambda entry: entry.kind != "reference"):
            try:
                items[entry.line], is_new = imported.take(entry, hashes[entry], audio_path(manifest, entry.file))
                done.added += is_new
                done.known += not is_new
            except (AudioError, ValueError) as error:
                done.bad.append((manifest, BadRow(entry.line, f"{entry.file}: {error}")))
            progress(len(items), len(entries))
    return [items[line] for line in sorted(items)]


class _ImportedHousehold:
    """One household's recordings, by content. A stored household is the same one if name and some audio agree."""

    def __init__(self, name: str, hashes: set[str]) -> None:
        self.name, self.household = name, None
        self.stored: dict[tuple[str, str], list[Clip | Reference]] = defaultdict(list)
        candidates = Household.objects.filter(kind=Household.Kind.IMPORTED, name=name)
        with suppress(ValueError):  # An export names a home by its id.
            candidates |= Household.objects.filter(id=UUID(name))
        for household in candidates.order_by("created_at"):
            clips = list(household.clips.order_by("created_at"))
            references = list(Reference.objects.filter(word__household=household).select_related("word"))
            held = {recording.sha256 for recording in (*clips, *references)}
            if held & hashes or not held or household.kind == Household.Kind.HOME:
                self.household = household
                for clip in clips:
                    self.stored[clip.sha256, ""].append(clip)
                for reference in references:
                    self.stored[reference.sha256, reference.word.key].append(reference)
                break

    def take(self, entry: Entry, sha256: str, path: Path) -> tuple[Item, bool]:
        """The entry's item, and whether its recording is new."""
        known = self.stored[sha256, word_key(entry.word) if entry.kind == "reference" else ""]
        is_new = not known
        recording = self._store(entry, path) if is_new else known.pop(0)
        assert self.household
        if not self.household.research:
            raise ValueError("its household no longer allows research.")
        if isinstance(recording, Clip) and self.household.kind == Household.Kind.IMPORTED:
            _label(recording, entry, is_new)
        copied = {name: getattr(entry, name) for name in ("kind", "word", "species", "individual", "accurate")}
        link = {"clip" if isinstance(recording, Clip) else "reference": recording}
        return Item(household=self.household, household_name=self.name, **link, **copied), is_new

    def _store(self, entry: Entry, path: Path) -> Clip | Reference:
        if self.household and self.household.kind == Household.Kind.HOME:
            raise ValueError("it belongs to an owner's household, which no longer has it.")
        with path.open("rb") as file:
            upload = Upload(file)
        home = self.household = self.household or Household.objects.create(
            name=self.name, kind=Household.Kind.IMPORTED, research=True
        )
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


def _label(clip: Clip, entry: Entry, is_new: bool) -> None:
    """Only where the manifest says something new, so that a staff correction outlives a repeated import."""
    last = None if is_new else clip.labels.filter(queue_reason=Label.QueueReason.IMPORTED).order_by("id").last()
    said = (entry.kind, word_key(entry.word), not entry.accurate)
    if not last or (last.kind, word_key(last.word_text), last.inaccurate) != said:
        reason = Label.QueueReason.IMPORTED
        add_label(clip=clip, kind=entry.kind, word=entry.word, inaccurate=not entry.accurate, queue_reason=reason)
