"""All of a household's data as a zip file, made while it is sent."""

import io
import json
import zipfile
from collections.abc import Callable, Iterable, Iterator
from tempfile import SpooledTemporaryFile
from typing import Any
from uuid import UUID

from django.core.serializers.json import DjangoJSONEncoder
from django.db.models import Model, Prefetch, QuerySet

from buddybird.api.paging import OldestFirst
from buddybird.common.outages import read_stored
from buddybird.households.models import Clip, Label, Membership, Recording, Reference
from buddybird.listening.quiet_hours import quiet_hours_of
from buddybird.pipeline.models import Result
from buddybird.voices.models import Prompt

BATCH = 200
ROUTINE = ("id", "word", "listener", "sounds", "rounds", "repeats", "pause", "rest", "created_at")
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
    household = member.household
    tables: dict[str, Iterable[object]] = {
        "household": [_pick(household, "id name time_zone sharing research created_at")],
        "members": list(household.memberships.values("user", "user__email", "role", "created_at")),
        "birds": list(household.birds.values("id", "name", "species", "created_at")),
        "words": list(household.words.values("id", "text", "language", "pronunciation", "created_at")),
        "listeners": list(household.listeners.values("id", "name", "bird", "seen_at", "created_at")),
        "listening": list(household.listening_spells.values("listener", "began_at", "ended_at")),
        "quiet_hours": [_pick(quiet_hours_of(household), "start end")],
        "schedules": list(household.schedules.values(*ROUTINE, "at", "weekdays", "enabled")),
        "practice": list(household.practicesessions.values(*ROUTINE, "bird", "started_at", "ended_at", "plays")),
        "listens": (_pick(listen, "created_at clip reference") for listen in _walk(household.listens.all())),
    }
    if member.role == Membership.Role.OWNER:
        tables["invitations"] = list(household.invitations.values("id", "email", "created_at", "expires_at"))
    recordings: list[tuple[str, QuerySet, Callable[[Any], dict[str, Any]]]] = [
        ("references", Reference.objects.filter(word__household=household).order_by("created_at"), _reference),
        ("prompts", Prompt.objects.filter(word__household=household).order_by("created_at"), _prompt),
        ("clips", _with_history(household.clips.order_by("captured_at")), _clip),
    ]
    promised = {name: list(rows.values_list("id", flat=True)) for name, rows, _describe in recordings}
    for name, table in tables.items():
        yield from _write_table(archive, name, map(_line, table))
    for name, rows, describe in recordings:
        # A row is written down with its audio, so that the table names no file that the zip lacks.
        with SpooledTemporaryFile(max_size=TABLE_BYTES_IN_MEMORY) as lines:
            for recording in _each_of(promised[name], rows, member):
                lines.write(_line(describe(recording) | {"file": _write_audio(archive, recording)}))
                yield
            lines.seek(0)
            yield from _write_table(archive, name, lines)


def _write_table(archive: zipfile.ZipFile, name: str, lines: Iterable[bytes]) -> Iterator[None]:
    with archive.open(f"{name}.jsonl", "w", force_zip64=True) as file:
        for line in lines:
            file.write(line)
            yield


def _line(row: object) -> bytes:
    return json.dumps(row, cls=DjangoJSONEncoder, ensure_ascii=False).encode() + b"\n"


def _write_audio(archive: zipfile.ZipFile, recording: Recording) -> str | None:
    """Its path in the zip, or None if it has expired."""
    try:
        content = read_stored(recording.audio)
    except FileNotFoundError:
        if not type(recording)._default_manager.filter(pk=recording.pk).exists():
            raise ExportOvertaken("A recording was deleted during the export.") from None
        return None
    archive.writestr(zipfile.ZipInfo(_path(recording), recording.created_at.timetuple()[:6]), content)
    return _path(recording)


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


def _walk(rows: QuerySet) -> Iterator[Any]:
    """By short queries: a cursor held open for a slow phone would keep the database from tidying up."""
    order, after = OldestFirst(), None
    while batch := list(order.following(rows, after)[:BATCH]):
        yield from batch
        after = batch[-1].created_at, batch[-1].pk


def _pick(row: Model, names: str) -> dict[str, Any]:
    """A foreign key as its id."""
    return {name: row.serializable_value(name) for name in names.split()}


def _path(recording: Recording) -> str:
    extension = _EXTENSIONS.get(recording.media_type, recording.media_type.partition("/")[2].removeprefix("x-"))
    return f"{recording._meta.model_name}s/{recording.id}.{extension}"


def _recording(recording: Recording, names: str) -> dict[str, Any]:
    return _pick(recording, f"id {names} duration created_at")


def _reference(reference: Reference) -> dict[str, Any]:
    return _recording(reference, "word origin takes corrected warnings")


def _prompt(prompt: Prompt) -> dict[str, Any]:
    return _recording(prompt, "word voice pronunciation pitch pace")


def _with_history(clips: QuerySet[Clip]) -> QuerySet[Clip]:
    results = Result.objects.select_related("gate", "judgement").order_by("id")
    labels = Label.objects.select_related("undo").order_by("id")
    return clips.select_related("feedback").prefetch_related(
        "mimics", "maybes", Prefetch("results", results), Prefetch("labels", labels)
    )


def _clip(clip: Clip) -> dict[str, Any]:
    heard = "word word_text score start end inaccurate"
    opinion = "user right note outcome words current created_at"
    return _recording(
        clip, f"bird named_word client_id captured_at outcome reason {heard} reviewed kept submitted expires_at"
    ) | {
        "matches": [_pick(mimic, heard) for mimic in clip.mimics.all()],
        "maybes": [_pick(maybe, "word word_text score start end reason") for maybe in clip.maybes.all()],
        "feedback": _pick(clip.feedback, opinion) if hasattr(clip, "feedback") else None,
        "labels": [
            _pick(label, "kind word_text inaccurate start end created_at") | {"undone": hasattr(label, "undo")}
            for label in clip.labels.all()
        ],
        "results": [_result(result) for result in clip.results.all()],
    }


def _result(result: Result) -> dict[str, Any]:
    utterances = result.judgement.utterances if result.judgement else ()
    return _pick(result, "state outcome reason created_at") | {
        "gate": result.gate and _pick(result.gate, "loudness_dbfs score passed"),
        # Not the best reference, which may be another household's.
        "words": [
            {name: getattr(each, name) for name in ("word", "score", "start", "end", "decision", "reason")}
            | {"accepted": each.decision == "match"}
            for each in utterances
        ],
    }
