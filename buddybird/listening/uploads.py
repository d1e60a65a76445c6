"""A clip from a listener."""

from datetime import datetime, timedelta

from django.utils import timezone

from buddybird.audio.decode import SAMPLE_RATE
from buddybird.households.models import Clip
from buddybird.households.recordings import Upload
from buddybird.listening.echoes import played_in
from buddybird.listening.models import Listener
from buddybird.listening.sessions import word_practised
from buddybird.pipeline.submit import submit_clip

LATE_AFTER = timedelta(minutes=5)


def is_late(captured_at: datetime) -> bool:
    """It waited in an outbox. It must not hold up what the bird is saying now."""
    return timezone.now() - captured_at > LATE_AFTER


def receive_from(*, listener: Listener, upload: Upload, client_id: str, captured_at: datetime) -> tuple[Clip, bool]:
    """The clip, and whether it is new. `captured_at` is its first sample's time, by the server's clock."""
    now, duration = timezone.now(), timedelta(seconds=len(upload.samples) / SAMPLE_RATE)
    wrong_clock = captured_at > now
    if wrong_clock:
        captured_at = now - duration
    household = listener.household
    return submit_clip(
        household=household,
        upload=upload,
        client_id=client_id,
        bird=listener.bird,
        named_word=word_practised(listener=listener, at=captured_at),
        captured_at=captured_at,
        overheard=True,
        listener_id=listener.id,
        played=played_in(household=household, samples=upload.samples, began_at=None if wrong_clock else captured_at),
        priority=Clip.Priority.AGAIN if is_late(captured_at) else Clip.Priority.NEW,
    )
