"""A manifest or a labelled folder, with its audio checked: its clips, and its long recordings."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import partial
from os import PathLike
from pathlib import Path

from buddybird.audio.decode import MAX_SECONDS, stream
from buddybird.audio.errors import AudioError
from buddybird.audio.excerpts import Excerpts
from buddybird.corpus.folders import LabelledFolder
from buddybird.corpus.recordings import AnnotatedRecording, LabelledCorpus, TimedLabel
from buddybird.fitting.examples import PARROT_KINDS, Progress, quietly
from buddybird.manifests import WHOLE, BadRow, Entry, clips_among, entries_from, read_manifest, refuse_any

MANIFEST = "manifest.csv"


@dataclass(frozen=True, kw_only=True)
class RecordingFile(AnnotatedRecording):
    path: Path
    source: str


def read_corpus(path: str | PathLike[str], *, progress: Progress = quietly) -> LabelledCorpus:
    """A manifest, or a folder that holds manifest.csv, or one of recordings with Raven or Audacity labels.

    Each file is decoded once. Raises SheetError, a ValueError, which names each bad row.
    """
    corpus, bad = read_good_part(Path(path), progress=progress)
    refuse_any(bad)
    return corpus


def read_good_part(
    path: Path, *, within: Path | None = None, progress: Progress = quietly
) -> tuple[LabelledCorpus, list[BadRow]]:
    """A recording with a bad row gives its other clips, but is not whole: that row may be a word that was said.

    No audio outside the folder `within` is opened.
    """
    entries, bad, notes = _listed(path)
    by_file: dict[Path, list[Entry]] = defaultdict(list)
    for entry in entries:
        if within and not entry.path.resolve().is_relative_to(within.resolve()):
            bad.append(BadRow(entry.table, entry.line, f"there is no file {entry.file} beside the manifest."))
        else:
            by_file[entry.path].append(entry)
    doubtful = {row.file for row in bad}
    kept: dict[str, Entry] = {}
    recordings: list[AnnotatedRecording] = []
    for done, listed in enumerate(by_file.values()):
        progress(done, len(by_file))
        try:
            heard, late = _heard(listed)
        except AudioError as error:
            bad.append(BadRow(listed[0].table, listed[0].line, f"{listed[0].recording or listed[0].file}: {error}"))
            continue
        bad += late
        kept |= {entry.file: entry for entry in heard}
        if any(entry.recording and entry.kind != "reference" for entry in heard):
            if late or heard[0].recording in doubtful:
                notes.append(f"No false matches are counted in {heard[0].recording} until its bad rows are mended.")
            else:
                recordings.append(_recording(heard))
    clips = clips_among([kept[entry.file] for entry in entries if entry.file in kept])
    return LabelledCorpus(clips, recordings, notes), sorted(bad)


def _listed(path: Path) -> tuple[list[Entry], list[BadRow], list[str]]:
    manifest = path / MANIFEST if path.is_dir() else path
    if manifest == path or manifest.exists():
        return *read_manifest(manifest), []
    folder = LabelledFolder(path)
    entries, bad = entries_from(folder.rows(), path)
    return entries, [*folder.bad, *bad], folder.notes


def _heard(entries: Sequence[Entry]) -> tuple[list[Entry], list[BadRow]]:
    """One file's rows, cut short at its end; and those that start after it."""
    first = entries[0]
    if not first.excerpts:
        return [_whole_file(first)], []
    seconds, heard, late = first.excerpts.seconds(), [], []
    for entry in entries:
        if not (segment := entry.segment):
            heard.append(entry)
        elif segment.start < seconds:
            heard.append(replace(entry, end=min(segment.end, seconds)))
        else:
            reason = f"it starts at {segment.start} s, but {entry.recording} lasts {seconds:.2f} s."
            late.append(BadRow(entry.table, entry.line, reason))
    return heard, late


def _whole_file(entry: Entry) -> Entry:
    """A file of no word that is too long for a clip is a recording with one label."""
    try:
        entry.load()
    except AudioError as error:
        if error.code not in ("too_long", "too_large"):
            raise
        if entry.kind in ("reference", "mimic"):
            raise AudioError(error.code, f"{error} Give the word's start and end.") from error
        excerpts = Excerpts(entry.path)
        if excerpts.seconds() <= MAX_SECONDS:
            raise
        return replace(entry, recording=entry.file, excerpts=excerpts, start=0.0, end=excerpts.seconds())
    return entry


def _recording(entries: Sequence[Entry]) -> RecordingFile:
    first = entries[0]
    assert first.excerpts
    timed = sorted((entry for entry in entries if entry.segment), key=lambda entry: (entry.start, entry.end))
    labels = (TimedLabel(**{each.name: getattr(entry, each.name) for each in fields(TimedLabel)}) for entry in timed)
    birds = Counter(
        (e.species, e.individual) for e in entries if e.kind in (*PARROT_KINDS, WHOLE) and (e.species or e.individual)
    )
    species, individual = max(birds, key=birds.__getitem__, default=("", ""))
    return RecordingFile(
        name=first.recording,
        household=first.household,
        seconds=first.excerpts.seconds(),
        annotations=tuple(labels),
        blocks=partial(stream, first.path),
        species=species,
        individual=individual,
        simulated=any(entry.simulated for entry in entries),
        path=first.path,
        source=first.source,
    )
