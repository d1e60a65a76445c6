"""Labelled data as a manifest with its audio."""

import mimetypes
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from pathlib import Path, PurePosixPath

import numpy as np
from django.utils.translation import gettext as _

from buddybird.common.outages import read_stored, using_storage
from buddybird.common.refusal import Refusal
from buddybird.corpus.reading import MANIFEST
from buddybird.manifests import WHOLE, Entry, write_manifest
from evaluation.datasets.freezing import entries_of
from evaluation.datasets.long_recordings import labels_in
from evaluation.models import DatasetRecording, Item, LongRecording, Side

# Those that Python's own table lacks, or that differ from one system to the next.
SUFFIXES = {"audio/flac": ".flac", "audio/mp4": ".m4a", "audio/ogg": ".ogg", "audio/wav": ".wav", "audio/webm": ".webm"}


def exported_files(
    items: Sequence[Item], manifest: str = MANIFEST, recordings: Sequence[DatasetRecording] = ()
) -> Iterator[tuple[str, bytes]]:
    """Names and contents: the audio as it arrived, then the manifest. A dataset's two sides get one each too.

    `recordings` are listed in place of the items that were cut from them, and `copy_recording` writes their audio.
    """
    whole = {each.recording_id for each in recordings}
    listed: list[tuple[str, Entry]] = []
    for entry in entries_of(item for item in items if item.cut_from_id not in whole):
        recording = entry.item.recording
        suffix = SUFFIXES.get(recording.media_type) or mimetypes.guess_extension(recording.media_type) or ""
        name = f"audio/{entry.kind}-{recording.id.hex}{suffix}"
        listed.append((entry.item.side, replace(entry, file=name, recording="", start=None, end=None)))
        try:
            content = read_stored(recording.audio)
        except FileNotFoundError:
            raise Refusal("gone", _("The audio of %s has just been deleted, or is lost.") % recording) from None
        yield name, content
    listed += [(each.side, row) for each in recordings for row in _rows_of(each)]
    yield manifest, write_manifest(entry for _side, entry in listed)
    stem = "" if manifest == MANIFEST else manifest.removesuffix(".csv") + "-"
    for wanted in Side.values:
        if rows := [entry for side, entry in listed if side == wanted]:
            yield f"{stem}{wanted}.csv", write_manifest(rows)


def copy_recording(recording: LongRecording, folder: Path) -> None:
    with using_storage():
        stored = recording.audio.storage.open(recording.audio.name or "")
    with stored, (folder / _name_of(recording)).open("wb") as copy:
        copy.writelines(stored.chunks())


def _name_of(recording: LongRecording) -> str:
    return f"audio/{WHOLE}-{recording.id.hex}{PurePosixPath(recording.name).suffix}"


def _rows_of(frozen: DatasetRecording) -> list[Entry]:
    recording = frozen.recording
    shared = Entry(
        load=lambda: np.zeros(0, np.float32),
        kind=WHOLE,
        household=frozen.household_name,
        species=frozen.species,
        individual=frozen.individual,
        file=_name_of(recording),
        simulated=recording.simulated,
        source=recording.source,
    )
    return [shared, *(replace(shared, **asdict(label)) for label in labels_in(frozen.annotations))]
