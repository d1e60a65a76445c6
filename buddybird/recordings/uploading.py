"""Taking a large file in a part at a time, so that a dropped connection costs one part."""

import hashlib
import io
from datetime import datetime, timedelta

from django.core.files.base import ContentFile
from django.utils import timezone
from django.utils.translation import gettext as _

from buddybird.audio.containers import open_sound_track
from buddybird.audio.errors import AudioError
from buddybird.celery import send_on_commit
from buddybird.common.leases import Status
from buddybird.common.outages import using_storage
from buddybird.common.refusal import Refusal
from buddybird.households.locks import lock_household, require
from buddybird.households.models import Bird, Household
from buddybird.households.quota import claim_space
from buddybird.recordings.erasure import erase_recording
from buddybird.recordings.models import MAX_HOURS, MAX_RECORDING_BYTES, PART_BYTES, UploadedRecording, UploadPart
from buddybird.recordings.parts import JoinedParts

MAX_UNFINISHED = 5
# A recorder that is set to the limit runs a little over.
MAX_RECORDING_SECONDS = MAX_HOURS * 3600 + 60


def begin_upload(
    *, household: Household, name: str, size: int, bird: Bird | None = None, started_at: datetime | None = None
) -> UploadedRecording:
    if not size:
        raise AudioError("empty", "The file is empty.")
    if size > MAX_RECORDING_BYTES:
        raise Refusal("too_large", _("The recording is too large: the limit is %d GB.") % (MAX_RECORDING_BYTES >> 30))
    with lock_household(household.id):
        require(bird)
        if household.uploaded_recordings.filter(reserved__gt=0).count() >= MAX_UNFINISHED:
            message = _("%d recordings are still on their way. Wait for one to finish, or delete one.")
            raise Refusal("too_many_recordings", message % MAX_UNFINISHED)
        claim_space(household=household, size=size)
        return household.uploaded_recordings.create(
            name=name, size=size, reserved=size, part_size=PART_BYTES, bird=bird, started_at=started_at
        )


def missing_parts(recording: UploadedRecording) -> list[int]:
    """In the order to send them: a file tells its format and length at one of its ends."""
    if recording.uploaded_at:
        return []
    arrived, last = {part.number for part in recording.parts.all()}, recording.part_count - 1
    return [number for number in dict.fromkeys([0, last, *range(1, last)]) if number not in arrived]


def add_part(*, recording: UploadedRecording, number: int, content: bytes) -> None:
    """Sending one again is harmless. The last to arrive queues the recording."""
    wanted = min(recording.part_size, recording.size - number * recording.part_size)
    if wanted <= 0:
        raise Refusal("bad_part", _("This recording has the parts 0 to %d.") % (recording.part_count - 1))
    if len(content) != wanted:
        message = _("This part must hold %(wanted)d bytes, not %(sent)d.")
        raise Refusal("bad_part", message % {"wanted": wanted, "sent": len(content)})
    if recording.uploaded_at:
        return
    part = UploadPart(recording=recording, number=number, sha256=hashlib.sha256(content).hexdigest())
    try:
        tells_more = number in (0, recording.part_count - 1) or missing_parts(recording) == [number]
        _keep(part, content, _seconds(JoinedParts(recording, {number: content})) if tells_more else None)
    except (AudioError, Refusal) as error:
        if error.code not in ("bad_part", "no_household"):  # The file itself will never be taken.
            erase_recording(recording=recording)
        raise


def _seconds(file: JoinedParts) -> float | None:
    """None if the file does not say, or if that takes a part that has not arrived."""
    try:
        try:
            with open_sound_track(io.BufferedReader(file)) as track:
                seconds = track.likely_seconds(over=MAX_RECORDING_SECONDS)
        finally:
            file.check()
    except FileNotFoundError:
        return None
    if seconds and seconds > MAX_RECORDING_SECONDS:
        raise Refusal("too_long", _("The recording is too long: the limit is %d hours.") % MAX_HOURS)
    return seconds


def _keep(part: UploadPart, content: bytes, seconds: float | None) -> None:
    """The file first, so that no row lacks one and no lock is held while the storage works."""
    with using_storage():
        part.audio.save("audio", ContentFile(content), save=False)
    is_needed = False
    try:
        with lock_household(part.recording.household_id):
            is_needed = _add_row(part, seconds)
    finally:
        if not is_needed:
            with using_storage():
                part.audio.delete(save=False)


def _add_row(part: UploadPart, seconds: float | None) -> bool:
    """False if a retry overtook it."""
    recording = part.recording
    require(recording)
    recording.refresh_from_db()
    checksums = dict(recording.parts.values_list("number", "sha256"))
    if checksums.get(part.number, part.sha256) != part.sha256:
        raise Refusal("bad_part", _("This part has arrived with other content. Start a new upload for another file."))
    if recording.uploaded_at or part.number in checksums:
        return False
    part.save(force_insert=True)
    checksums[part.number] = part.sha256
    recording.duration = seconds or recording.duration
    if len(checksums) == recording.part_count:
        _queue(recording, hashlib.sha256("".join(checksums[each] for each in sorted(checksums)).encode()).hexdigest())
    recording.save(update_fields=["duration", "digest", "uploaded_at", "started_at"])
    return True


def _queue(recording: UploadedRecording, digest: str) -> None:
    earlier = recording.household.uploaded_recordings.filter(digest=digest, erasing=False).exclude(status=Status.FAILED)
    if earlier.exists():  # Each of its words would be counted twice.
        message = _("You have brought this recording before. To have it heard again, delete the earlier one first.")
        raise Refusal("already_uploaded", message)
    recording.digest, recording.uploaded_at = digest, timezone.now()
    latest = recording.created_at - timedelta(seconds=recording.duration or 0)
    recording.started_at = min(recording.started_at or latest, latest)
    send_on_commit("recordings.cut", expires=60)
