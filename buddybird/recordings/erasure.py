"""Deleting a recording with the clips that were cut from it."""

from datetime import datetime, timedelta
from time import monotonic

from buddybird.accounts.erasure import erase_clip
from buddybird.households.locks import lock_household
from buddybird.households.models import Clip
from buddybird.recordings.models import UploadedRecording

UNFINISHED_KEPT = timedelta(days=7)


def erase_recording(*, recording: UploadedRecording, seconds: float = 2) -> None:
    """Nobody sees it from now on. A worker deletes the clips that take longer than `seconds`."""
    deadline, row = monotonic() + seconds, UploadedRecording.objects.filter(id=recording.id)
    with lock_household(recording.household_id, must_exist=False):
        row.update(erasing=True, claim_token=None)
    while clips := list(Clip.objects.filter(piece__recording=recording)[:50]):
        for clip in clips:
            if monotonic() > deadline:
                return
            erase_clip(clip)
    with lock_household(recording.household_id, must_exist=False):
        row.delete()


def finish_erasing(seconds: float) -> None:
    deadline = monotonic() + seconds
    for recording in UploadedRecording.objects.filter(erasing=True):
        erase_recording(recording=recording, seconds=deadline - monotonic())


def erase_abandoned_uploads(now: datetime) -> None:
    for recording in UploadedRecording.objects.filter(uploaded_at=None, created_at__lt=now - UNFINISHED_KEPT):
        erase_recording(recording=recording)
