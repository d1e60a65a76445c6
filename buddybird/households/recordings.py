"""Taking audio in, and reading it back."""

import hashlib
import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from django.core.files.base import ContentFile
from django.db import transaction

from buddybird.audio.decode import MAX_BYTES, SAMPLE_RATE, Samples, decode, decode_with_type
from buddybird.households.models import Recording
from buddybird.outages import read_stored, using_storage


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
    with transaction.atomic():
        # Inside the block: when a commit fails, the row may exist all the same, so its file must stay.
        try:
            yield
        except Exception:
            with using_storage():
                recording.audio.delete(save=False)
            raise


def samples_of(recording: Recording) -> Samples:
    return decode(io.BytesIO(read_stored(recording.audio)))
