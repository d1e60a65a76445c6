"""Labelled data as a manifest with its audio."""

import mimetypes
from collections.abc import Iterator, Sequence
from dataclasses import replace

from django.utils.translation import gettext as _

from buddybird.common.outages import read_stored
from buddybird.common.refusal import Refusal
from buddybird.manifests import Entry, write_manifest
from evaluation.datasets.freezing import entries_of
from evaluation.models import Item, Side

MANIFEST = "manifest.csv"
# Those that Python's own table lacks, or that differ from one system to the next.
SUFFIXES = {"audio/flac": ".flac", "audio/mp4": ".m4a", "audio/ogg": ".ogg", "audio/wav": ".wav", "audio/webm": ".webm"}


def exported_files(items: Sequence[Item], manifest: str = MANIFEST) -> Iterator[tuple[str, bytes]]:
    """Names and contents: the audio as it arrived, then the manifest. A dataset's two sides get one each too."""
    sides: dict[str, list[Entry]] = {side: [] for side in Side.values}
    entries = []
    for entry in entries_of(items):
        recording = entry.item.recording
        suffix = SUFFIXES.get(recording.media_type) or mimetypes.guess_extension(recording.media_type) or ""
        entries.append(replace(entry, file=f"audio/{entry.kind}-{recording.id.hex}{suffix}"))
        sides.get(entry.item.side, []).append(entries[-1])
        try:
            content = read_stored(recording.audio)
        except FileNotFoundError:
            raise Refusal("gone", _("The audio of %s has just been deleted, or is lost.") % recording) from None
        yield entries[-1].file, content
    yield manifest, write_manifest(entries)
    stem = "" if manifest == MANIFEST else manifest.removesuffix(".csv") + "-"
    yield from ((f"{stem}{side}.csv", write_manifest(listed)) for side, listed in sides.items() if listed)
