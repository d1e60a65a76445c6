"""The time by which things are deleted. A wrong clock can be put right, and what it deleted cannot."""

from datetime import datetime, timedelta

from django.utils import timezone

from buddybird.pipeline.models import ClockReading

LONGEST_STEP = timedelta(minutes=30)  # `api.tidy` reads the clock three times as often.
DOUBTED_FOR = timedelta(days=1)


def believed_now() -> datetime:
    """The clock's time, less each jump forward that has not yet stood for a day of running.

    A long stop looks like a jump, and is doubted like one.
    """
    now, running = timezone.now(), timedelta()
    if last := ClockReading.objects.order_by("id").last():
        step = now - last.shown
        running = last.running + (step if timedelta() < step <= LONGEST_STEP else timedelta())
    ClockReading.objects.create(shown=now, running=running)
    ClockReading.objects.filter(running__lt=running - DOUBTED_FOR).delete()
    return min(now, *(reading.shown + (running - reading.running) for reading in ClockReading.objects.all()))
