"""Starting and stopping practice. A household has one session at a time."""

from datetime import datetime, timedelta
from typing import Any

from django.db.models import F, Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from buddybird.common.refusal import Refusal
from buddybird.households.locks import lock_household, require
from buddybird.households.models import Household, Word
from buddybird.listening.models import Listener, ListenerState, PracticeSession, Routine
from buddybird.listening.quiet_hours import local_time, refuse_if_quiet
from buddybird.listening.sounds import require_sounds

ABANDONED_AFTER = timedelta(minutes=5)
ANSWERS_WITHIN = timedelta(seconds=15)


def start_session(
    *,
    household: Household,
    word: Word,
    listener: Listener | None = None,
    sounds: str = Routine.Sounds.ALL,
    **routine: Any,
) -> PracticeSession:
    """It takes the place of any that is running, and begins at its listener's next heartbeat."""
    now = timezone.now()
    refuse_if_quiet(household, local_time(household, now))
    with lock_household(household.id):
        require(word, listener)
        require_sounds(word, sounds)
        choices = [listener] if listener else household.listeners.order_by("-reported_since")
        if not (player := next(filter(can_practise, choices), None)):
            raise Refusal("no_listener", _("Practice needs a listener with a speaker. Start listening first."))
        running(household, now).update(ended_at=now)
        return household.practicesessions.create(word=word, listener=player, bird=player.bird, sounds=sounds, **routine)


def stop_session(*, session: PracticeSession) -> None:
    now = timezone.now()
    with lock_household(session.household_id):
        require(session)
        running(session.household, now).filter(id=session.id).update(ended_at=now)
        session.refresh_from_db()


def can_practise(listener: Listener) -> bool:
    """One that cannot hear would miss the bird's answers."""
    return listener.can_play and listener.state == ListenerState.LISTENING


def running(household: Household, now: datetime) -> QuerySet[PracticeSession]:
    return household.practicesessions.filter(Q(ended_at=None) | Q(ended_at__gt=now))


def end_abandoned_sessions() -> None:
    abandoned = PracticeSession.objects.filter(ended_at=None, next_at__lt=timezone.now() - ABANDONED_AFTER)
    abandoned.update(ended_at=F("next_at"))


def word_practised(*, listener: Listener, at: datetime) -> Word | None:
    """Only for the bird that practised: a named word hides the others, which a bird in another room may be saying."""
    by_the_cage = (Q(listener=listener) | Q(bird=listener.bird_id)) if listener.bird_id else Q(listener=listener)
    sessions = listener.household.practicesessions.filter(
        by_the_cage,
        Q(ended_at=None) | Q(ended_at__gt=at - ANSWERS_WITHIN),
        next_at__gt=at - ANSWERS_WITHIN,
        started_at__lte=at + timedelta(seconds=1),  # A clip begins with its lead-in.
    )
    session = sessions.select_related("word").order_by("-started_at").first()
    return session.word if session else None
