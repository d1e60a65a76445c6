"""All of a household's data as a zip file, made while it is sent."""

import io
import json
import zipfile
from collections.abc import Iterable, Iterator
from datetime import datetime
from tempfile import SpooledTemporaryFile
from typing import Any
from uuid import UUID

from django.core.serializers.json import DjangoJSONEncoder
from django.db.models import QuerySet

from buddybird.api.export_tables import describe_long_recording, plain_tables, tables_with_audio
from buddybird.common.outages import read_stored
from buddybird.households.models import Membership, Recording
from buddybird.recordings.models import UploadPart

BATCH = 200
TABLE_BYTES_IN_MEMORY = 10_000_000
_EXTENSIONS = {
    "audio/mp4": "m4a",
    "audio/mpeg": "mp3",
    "audio/x-ms-wma": "wma",
    "video/x-msvideo": "avi",
    "video/mp2t": "ts",
}


class _Outbox(io.RawIOBase):
    """What the zip writer has produced since the last time that it was sent."""

    def __init__(self) -> None:
        self._parts: list[bytes] = []

    def write(self, data: Any) -> int:
        self._parts.append(bytes(data))
        return len(data)

    def take(self) -> bytes:
        parts, self._parts = self._parts, []
        return b"".join(parts)


class ExportOvertaken(Exception):
    """Something was deleted before the export reached it."""


def export_household(member: Membership) -> Iterator[bytes]:
    """All that there was when it began. If that fails, the zip lacks its directory and so cannot pass for the whole."""
    outbox = _Outbox()
    archive = zipfile.ZipFile(outbox, "w", zipfile.ZIP_DEFLATED, compresslevel=1)
    for _step in _write(archive, member):
        if ready := outbox.take():
            yield ready
    _require_membership(member)
    archive.close()
    yield outbox.take()


def _write(archive: zipfile.ZipFile, member: Membership) -> Iterator[None]:
    """It pauses wherever there may be something to send."""
    tables, recordings = plain_tables(member), tables_with_audio(member.household)
    promised = {name: list(rows.values_list("id", flat=True)) for name, rows, _describe in recordings}
    yield from _write_long_recordings(archive, member)
    for name, table in tables.items():
        yield from _write_table(archive, name, map(_line, table))
    for name, rows, describe in recordings:
        # A row is written down with its audio, so that the table names no file that the zip lacks.
        with SpooledTemporaryFile(max_size=TABLE_BYTES_IN_MEMORY) as lines:
            for recording in _each_of(promised[name], rows, member):
                path = _write_audio(archive, recording, _path(recording), recording.created_at)
                lines.write(_line(describe(recording) | {"file": path}))
                yield
            lines.seek(0)
            yield from _write_table(archive, name, lines)


def _write_long_recordings(archive: zipfile.ZipFile, member: Membership) -> Iterator[None]:
    """One that is not cut into clips yet comes as the parts of its file."""
    lines = []
    for recording in list(member.household.uploaded_recordings.filter(erasing=False).order_by("created_at")):
        paths = []
        for part in list(recording.parts.order_by("number")):
            path = f"recordings/{recording.id}/{part.number:04}.part"
            paths.append(_write_audio(archive, part, path, recording.created_at))
            yield
        lines.append(_line(describe_long_recording(recording) | {"parts": paths}))
    yield from _write_table(archive, "recordings", lines)


def _write_table(archive: zipfile.ZipFile, name: str, lines: Iterable[bytes]) -> Iterator[None]:
    with archive.open(f"{name}.jsonl", "w", force_zip64=True) as file:
        for line in lines:
            file.write(line)
            yield


def _line(row: object) -> bytes:
    return json.dumps(row, cls=DjangoJSONEncoder, ensure_ascii=False).encode() + b"\n"


def _write_audio(archive: zipfile.ZipFile, recording: Recording | UploadPart, path: str, made: datetime) -> str | None:
    """Its path in the zip, or None if it has expired."""
    try:
        content = read_stored(recording.audio)
    except FileNotFoundError:
        if not type(recording)._default_manager.filter(pk=recording.pk).exists():
            raise ExportOvertaken("A recording was deleted during the export.") from None
        return None
    archive.writestr(zipfile.ZipInfo(path, made.timetuple()[:6]), content)
    return path


def _each_of(ids: list[UUID], rows: QuerySet, member: Membership) -> Iterator[Recording]:
    for start in range(0, len(ids), BATCH):
        _require_membership(member)
        batch = ids[start : start + BATCH]
        if len(found := rows.in_bulk(batch)) < len(batch):
            raise ExportOvertaken("A recording was deleted during the export.")
        yield from (found[pk] for pk in batch)


def _require_membership(member: Membership) -> None:
    """Erasing a household ends its memberships before anything else goes."""
    if not Membership.objects.filter(pk=member.pk).exists():
        raise ExportOvertaken("The household was erased, or the member removed, during the export.")


def _path(recording: Recording) -> str:
    extension = _EXTENSIONS.get(recording.media_type, recording.media_type.partition("/")[2].removeprefix("x-"))
    return f"{recording._meta.model_name}s/{recording.id}.{extension}"
