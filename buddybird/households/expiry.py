"""When a clip's audio is deleted. Its row and its results stay."""

from datetime import UTC, datetime, timedelta
from time import monotonic
from uuid import UUID

from django.conf import settings
from django.db.models import QuerySet
from django.utils import timezone

from buddybird.common.batches import in_batches
from buddybird.common.leases import Status
from buddybird.households.cleanup import delete_audio
from buddybird.households.locks import lock_household
from buddybird.households.models import Clip, Household, Outcome

# A slip of the finger that stops sparing an old clip can be put right within this time.
GRACE = timedelta(days=1)
MOST_EXPIRED_EARLY = 100  # In one upload's transaction.
_BEING_JUDGED = (Status.QUEUED, Status.RUNNING)


def with_expiry_facts(clips: QuerySet[Clip]) -> QuerySet[Clip]:
    return clips.select_related("household", "feedback")


def expiry_of(clip: Clip) -> datetime | None:
    """None for audio that is spared, or not judged yet, or gone."""
    disputed = hasattr(clip, "feedback") and clip.feedback.disputes
    if (
        not clip.audio
        or clip.household.kind != Household.Kind.HOME
        or clip.outcome in (Outcome.PENDING, Outcome.MIMIC, Outcome.MAYBE)
        or clip.kept
        or clip.submitted
        or disputed
        or clip.teaches_voice
        or (clip.reviewed and clip.household.research)
    ):
        return None
    kept_for = _kept_for(clip)
    soonest = timezone.now() + min(GRACE, kept_for)
    return max(clip.created_at + kept_for, min(soonest, clip.expires_at or soonest))


def _kept_for(clip: Clip) -> timedelta:
    usual = settings.NOT_PARROT_AUDIO_KEPT if clip.outcome == Outcome.NOT_PARROT else settings.CLIP_AUDIO_KEPT
    if not clip.overheard:
        return usual
    has_bird = clip.outcome in (Outcome.NO_MIMIC, Outcome.NO_REFERENCE)
    return min(usual, settings.OVERHEARD_BIRD_KEPT if has_bird else settings.OVERHEARD_AUDIO_KEPT)


def redate(clips: QuerySet[Clip]) -> int:
    """After a change to what spares them. Gives how many got a new date."""
    stored = in_batches(with_expiry_facts(clips.exclude(audio="")))
    outdated = [(clip.household_id, clip.id) for clip in stored if expiry_of(clip) != clip.expires_at]
    for household_id, clip_id in outdated:
        _settle(household_id, clip_id)
    return len(outdated)


def expire_audio(seconds: float, *, due_by: datetime) -> bool:
    """Delete the audio that is due, for about that long. True if some is left."""
    deadline = monotonic() + seconds
    due = Clip.objects.filter(expires_at__lte=due_by).exclude(status__in=_BEING_JUDGED).exclude(audio="")
    while batch := list(due.order_by("expires_at").values_list("household", "id")[:200]):
        for household_id, clip_id in batch:
            _settle(household_id, clip_id, due_by)
        if monotonic() > deadline:
            return True
    return False


def expire_early(*, household: Household, size: int) -> None:
    """Free about that many bytes, of what listeners sent and is next to expire anyway. Call it under the lock."""
    expiring = household.clips.filter(overheard=True, expires_at__isnull=False).exclude(status__in=_BEING_JUDGED)
    for clip_id, freed in list(expiring.order_by("expires_at").values_list("id", "size")[:MOST_EXPIRED_EARLY]):
        _settle(household.id, clip_id, datetime.max.replace(tzinfo=UTC))
        if (size := size - freed) <= 0:
            return


def _settle(household_id: UUID, clip_id: UUID, due_by: datetime | None = None) -> None:
    """Decided afresh under the lock: the owner may just have kept the clip, or the operator lengthened the period."""
    with lock_household(household_id, must_exist=False) as change:
        row = Clip.objects.filter(id=clip_id)
        if not (clip := with_expiry_facts(row).first()):
            return
        expires_at = expiry_of(clip)
        if expires_at and due_by and expires_at <= due_by and clip.status not in _BEING_JUDGED:
            row.update(audio="", expires_at=None, change=change)
            delete_audio(clip)
            clip.voices.all().delete()
        else:
            row.update(expires_at=expires_at, change=change)
