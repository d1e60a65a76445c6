"""Telling a listener what to play, and when.

The server keeps the timetable and hands it out a little ahead. So it knows of each sound before any listener can
upload it, and a listener that loses the network cannot play on into the quiet hours.
"""

from collections.abc import Collection
from datetime import datetime, timedelta
from uuid import UUID

from django.db import transaction
from django.db.models import F
from django.utils import timezone

from buddybird.households.locks import lock_household
from buddybird.households.models import Reference
from buddybird.listening.models import Listener, Playback, PracticeSession
from buddybird.listening.quiet_hours import local_time, quiet_hours_of
from buddybird.listening.schedules import start_due_session
from buddybird.listening.sessions import ABANDONED_AFTER, can_practise
from buddybird.listening.sounds import sounds_for

AHEAD = timedelta(seconds=15)
NOTICE = timedelta(seconds=2)  # For the answer to arrive, and the audio to be fetched.


def cues_for(*, listener: Listener) -> tuple[PracticeSession | None, list[Playback]]:
    """Its running session, and all that it should play from now on. It drops any other cue that it holds."""
    if able := can_practise(listener):
        start_due_session(listener=listener)
    now, playing = timezone.now(), None
    recent = listener.household.practicesessions.filter(listener=listener, next_at__gt=now - ABANDONED_AFTER)
    for session in recent.select_related("word"):
        if session.state != session.State.ENDED:
            playing = session
        elif session.next_at > now:  # It was stopped, and this answer calls off what was cued.
            session.cues.filter(starts_at__gt=now + NOTICE).delete()
    if playing is None:
        return None, []
    if able and playing.ended_at is None and playing.next_at < now + AHEAD:
        _cue(playing, now)
    return playing, list(playing.cues.filter(starts_at__gt=now).order_by("starts_at"))


def count_plays(*, listener: Listener, played: Collection[UUID]) -> None:
    """A cue that is reported twice counts once."""
    for cue in Playback.objects.filter(id__in=played, session__listener=listener, reported=False):
        with transaction.atomic():
            if Playback.objects.filter(id=cue.id, reported=False).update(reported=True):
                PracticeSession.objects.filter(cues=cue).update(plays=F("plays") + 1)


def _cue(stale: PracticeSession, now: datetime) -> None:
    household = stale.household
    with lock_household(household.id):
        if not (session := PracticeSession.objects.filter(id=stale.id, ended_at=None).first()):
            return
        sounds, quiet = sounds_for(session.word, session.sounds), quiet_hours_of(household)
        session.next_at = max(session.next_at, now + NOTICE)  # A listener that was away goes on where it left off.
        while sounds and session.cued < session.rounds * session.repeats and session.next_at < now + AHEAD:
            sound = sounds[session.cued // session.repeats % len(sounds)]
            ends_at = session.next_at + timedelta(seconds=sound.stretch.end - sound.stretch.start)
            if any(local_time(household, moment) in quiet for moment in (session.next_at, ends_at)):
                sounds = []
                break
            source = {"reference" if isinstance(sound.recording, Reference) else "prompt": sound.recording}
            stretch = {"start": sound.stretch.start, "end": sound.stretch.end}
            session.cues.create(household=household, starts_at=session.next_at, **source, **stretch)
            session.started_at = session.started_at or session.next_at
            session.cued += 1
            resting = session.cued % session.repeats == 0 and session.cued < session.rounds * session.repeats
            session.next_at = ends_at + timedelta(seconds=session.rest if resting else session.pause)
        if not sounds or session.cued == session.rounds * session.repeats:
            session.ended_at = session.next_at if session.cued else now
        session.save(update_fields=["started_at", "next_at", "ended_at", "cued"])
