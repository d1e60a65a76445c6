"""Turning uploaded recordings into clips, a slice at a time. It runs no model, and never on a clip worker."""

import io
from collections.abc import Iterator
from datetime import timedelta
from time import monotonic
from uuid import UUID

import numpy as np
from django.conf import settings
from django.db.models import Exists, OuterRef
from django.utils import timezone

from buddybird.accounts.erasure import erase_clip
from buddybird.audio.cutter import FRAME, LONGEST, Cut, Cutter
from buddybird.audio.decode import MIN_SECONDS, SAMPLE_RATE, Samples, stream_file, to_wav
from buddybird.audio.errors import AudioError
from buddybird.common.leases import ClaimLost, Status
from buddybird.common.refusal import Refusal
from buddybird.households.locks import lock_household
from buddybird.households.models import Clip
from buddybird.households.recordings import Upload
from buddybird.pipeline.submit import submit_clip
from buddybird.recordings.models import Piece, UploadedRecording
from buddybird.recordings.parts import JoinedParts
from buddybird.recordings.progress import waiting_pieces
from buddybird.recordings.uploading import MAX_RECORDING_SECONDS

AT_ONCE = 8  # Each keeps a decoder open.
MOST_WAITING = 100  # Of one recording's clips. Cutting any further ahead would only take the workers' cores.


class PieceReader:
    """One worker's place in a recording.

    Many formats cannot be sought exactly, so a worker that has no place decodes its way to where the last one stopped.
    """

    def __init__(self, recording: UploadedRecording) -> None:
        self.problem, self.seconds = "", 0.0
        self._pieces = self._cut(JoinedParts(recording))
        self.advance()

    def advance(self) -> None:
        self.piece = next(self._pieces, None)

    def _cut(self, file: JoinedParts) -> Iterator[Cut]:
        """As a listener would. An empty piece says that all before it have been given, so that a silence can pause."""
        cutter = Cutter()
        for block in self._blocks(file):
            yield from cutter.push(block)
            yield Cut(max(0, cutter.heard - (LONGEST + 1) * FRAME), np.zeros(0, np.float32))
        yield from cutter.flush()

    def _blocks(self, file: JoinedParts) -> Iterator[Samples]:
        """A fault of the file ends it, and what came before is still heard."""
        try:
            try:
                for block in stream_file(io.BufferedReader(file)):
                    file.check()
                    if self.seconds >= MAX_RECORDING_SECONDS:
                        raise AudioError("too_long", "")
                    self.seconds += len(block) / SAMPLE_RATE
                    yield block
            finally:
                file.check()
        except AudioError as error:
            self.problem = error.code
        except FileNotFoundError:
            self.problem = "unreadable"


class RecordingWorker:
    def __init__(self, name: str) -> None:
        self.name = name
        self._readers: dict[UUID, PieceReader] = {}

    def work(self, seconds: float) -> None:
        """Share about that long among the oldest recording of each waiting household."""
        UploadedRecording.requeue_overdue(fail=_give_up)
        unfinished = UploadedRecording.objects.filter(
            status__in=[Status.QUEUED, Status.RUNNING], uploaded_at__isnull=False, erasing=False
        )
        older = unfinished.filter(household=OuterRef("household"), uploaded_at__lt=OuterRef("uploaded_at"))
        served = list(unfinished.filter(~Exists(older), household__erasing=False).order_by("uploaded_at")[:AT_ONCE])
        self._readers = {each.id: self._readers[each.id] for each in served if each.id in self._readers}
        for recording in served:
            room = MOST_WAITING - waiting_pieces(recording.household_id, recording.id).count()
            if room > 0 and recording.claim(worker=self.name, lease=settings.CLIP_LEASE):
                with recording.attempt(fail=_give_up):
                    self._cut(recording, room, monotonic() + seconds / len(served))

    def _cut(self, recording: UploadedRecording, room: int, deadline: float) -> None:
        """The reader is kept only after a slice that went well."""
        recording.refresh_from_db(fields=["cut_seconds"])  # Another worker may have had a turn since it was listed.
        reader = self._readers.pop(recording.id, None) or PieceReader(recording)
        while piece := reader.piece:
            if len(piece.samples) >= MIN_SECONDS * SAMPLE_RATE and piece.start / SAMPLE_RATE >= recording.cut_seconds:
                try:
                    _store(recording, piece)
                except Refusal as refusal:
                    return _finish(recording, refusal.code, heard=piece.start / SAMPLE_RATE)
                room -= 1
            reader.advance()
            if reader.piece and (not room or monotonic() > deadline):
                _pause(recording, reader.piece.start / SAMPLE_RATE)
                self._readers[recording.id] = reader
                return None
        return _finish(recording, reader.problem, heard=reader.seconds)


def _store(recording: UploadedRecording, piece: Cut) -> None:
    """Its `client_id` finds the clip again if the worker dies between the two steps."""
    assert recording.started_at
    start, end = piece.start / SAMPLE_RATE, (piece.start + len(piece.samples)) / SAMPLE_RATE
    began_at = recording.started_at + timedelta(seconds=start)
    clip, _is_new = submit_clip(
        household=recording.household,
        bird=recording.bird,
        upload=Upload(io.BytesIO(to_wav(piece.samples))),
        client_id=f"{recording.id}@{start:.2f}",
        captured_at=min(began_at, timezone.now()),
        priority=Clip.Priority.RECORDING,
        overheard=True,
    )
    with lock_household(recording.household_id, must_exist=False):
        is_claimed = recording.while_claimed().update(cut_seconds=end, attempts=1)
        if not UploadedRecording.objects.filter(id=recording.id, erasing=False).exists():
            erase_clip(clip)
        elif Clip.objects.filter(id=clip.id).exists():
            place = Piece(clip=clip, recording=recording, offset=start, began_at=began_at)
            Piece.objects.bulk_create([place], ignore_conflicts=True)
    if not is_claimed:
        raise ClaimLost


def _pause(recording: UploadedRecording, seconds: float) -> None:
    """Only progress forgives earlier crashes, or a file that crashes the decoder late would be tried for ever."""
    with lock_household(recording.household_id, must_exist=False):
        recording.while_claimed().filter(cut_seconds__lt=seconds).update(cut_seconds=seconds, attempts=1)
        recording.give_back()


def _finish(recording: UploadedRecording, problem: str, *, heard: float) -> None:
    """The file goes: all that is worth keeping of hours of a home's sound is in the clips."""
    duration = max(heard, recording.duration or 0) if problem else heard
    with lock_household(recording.household_id, must_exist=False):
        recording.while_claimed().update(problem=problem, cut_seconds=heard, duration=duration or None, reserved=0)
        recording.finish(Status.DONE if heard else Status.FAILED)
        recording.parts.all().delete()


def _give_up(recording: UploadedRecording, error: Exception) -> None:
    _finish(recording, "unreadable", heard=recording.cut_seconds)
