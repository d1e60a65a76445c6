"""Taking audio in, and reading it back."""

import hashlib
import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from django.core.files.base import ContentFile
from django.db import IntegrityError, transaction
from django.utils.translation import gettext as _

from buddybird.audio.decode import MAX_BYTES, MIN_SECONDS, SAMPLE_RATE, Samples, decode, decode_with_type
from buddybird.audio.segment import Segment, silenced
from buddybird.common.outages import read_stored, using_storage
from buddybird.common.refusal import Refusal
from buddybird.households.models import Clip, Recording

ROUNDING_SECONDS = 0.1


class Upload:
    """Audio that is known to decode. Raises AudioError for any that does not."""

    def __init__(self, source: IO[bytes]) -> None:
        self.content = source.read(MAX_BYTES + 1)
        self.samples, self.media_type = decode_with_type(io.BytesIO(self.content))
        self.sha256 = hashlib.sha256(self.content).hexdigest()


@contextmanager
def storing(recording: Recording, upload: Upload) -> Iterator[None]:
    """Write the file, then open the transaction in which the caller saves the row.

    In that order no row ever lacks its file, and no lock is held while the storage works.
    """
    recording.media_type = upload.media_type
    recording.duration = len(upload.samples) / SAMPLE_RATE
    recording.sha256 = upload.sha256
    with using_storage():
        recording.audio.save("audio", ContentFile(upload.content), save=False)
    committing = False
    try:
        with transaction.atomic():
            yield
            committing = True
    except Exception as error:
        # After a failed commit the row may exist all the same, so its file stays, unless a constraint refused it.
        if not committing or isinstance(error, IntegrityError):
            with using_storage():
                recording.audio.delete(save=False)
        raise


def checked_stretch(recording: Recording, start: float | None, end: float | None) -> tuple[float, float]:
    """Seconds that a person gave. A player rounds the duration, so an end just past it is taken for the end."""
    if start is not None and end is not None and end <= recording.duration + ROUNDING_SECONDS:
        end = min(end, recording.duration)
        if start >= 0 and round(end - start, 3) >= MIN_SECONDS:
            return start, end
    message = _("Give a start and an end, at least %(least)s s apart, within the recording's %(duration).2f s.")
    raise Refusal("bad_stretch", message % {"least": MIN_SECONDS, "duration": recording.duration})


def samples_of(recording: Recording) -> Samples:
    """Of a clip, without what we played: it must never be judged, or learned, as the bird."""
    samples = decode(io.BytesIO(read_stored(recording.audio)))
    return silenced(samples, [Segment(*each) for each in recording.played]) if isinstance(recording, Clip) else samples
