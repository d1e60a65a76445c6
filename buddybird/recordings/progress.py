"""How far a recording has come, and what was said in it."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from django.db.models import Count, OuterRef, QuerySet, Subquery

from buddybird.common.leases import Status
from buddybird.households.models import Clip, Outcome
from buddybird.recordings.models import Piece, UploadedRecording


@dataclass(frozen=True)
class RecordingProgress:
    state: str
    share: float | None  # Of that state. None if the file does not tell its length.
    heard_seconds: float


def waiting_pieces(household: Any, recording: Any) -> QuerySet[Any]:
    """By way of the household's pending clips, which are few, where a recording's pieces are thousands."""
    pending = Clip.objects.filter(household=household, outcome=Outcome.PENDING)
    place = Piece.objects.filter(clip=OuterRef("id"))
    placed = pending.annotate(of=Subquery(place.values("recording")), offset=Subquery(place.values("offset")))
    return placed.filter(of=recording)


def with_progress(recordings: QuerySet[UploadedRecording]) -> QuerySet[UploadedRecording]:
    """Those that are not being erased, ready for `progress_of`."""
    waiting = waiting_pieces(OuterRef("household"), OuterRef("id")).order_by("offset").values("offset")
    return recordings.filter(erasing=False).annotate(first_waiting=Subquery(waiting[:1]), parts_arrived=Count("parts"))


def progress_of(recording: Any) -> RecordingProgress:
    """For a row of `with_progress`."""
    if not recording.uploaded_at:
        return RecordingProgress("uploading", round(recording.parts_arrived / recording.part_count, 3), 0)
    if recording.first_waiting is None and recording.status in (Status.DONE, Status.FAILED):
        return RecordingProgress(recording.status, 1, round(recording.cut_seconds, 1))
    heard = recording.cut_seconds if recording.first_waiting is None else recording.first_waiting
    share = min(round(heard / recording.duration, 3), 0.99) if recording.duration else None
    return RecordingProgress("listening", share, round(heard, 1))


def timeline(
    recording: UploadedRecording, outcomes: Collection[str] = (Outcome.MIMIC, Outcome.MAYBE)
) -> QuerySet[Piece]:
    return recording.pieces.filter(clip__outcome__in=outcomes).order_by("began_at")
