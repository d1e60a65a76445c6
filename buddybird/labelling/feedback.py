"""What an owner may say about a clip. None of it changes the outcome."""

from django.utils.translation import gettext as _

from buddybird.common.refusal import Refusal
from buddybird.households.locks import require
from buddybird.households.models import Clip, Feedback, Outcome, User
from buddybird.pipeline.annotation import annotate
from buddybird.pipeline.publish import publishing
from buddybird.pipeline.showing import words_shown
from buddybird.pipeline.triage import undisputed_reason
from buddybird.review import queue
from buddybird.review.models import Reason


def give_feedback(*, clip: Clip, user: User, right: bool, note: str = "", submit: bool = False) -> None:
    """It replaces any earlier feedback from the household."""
    with publishing(clip):
        require(clip)
        shown = annotate(clip)
        if shown.outcome == Outcome.PENDING:
            raise Refusal("not_judged", _("This clip has not been judged yet."))
        about = {"outcome": shown.outcome, "words": sorted(words_shown(shown)), "current": True}
        opinion = about | {"user": user, "right": right, "note": note}
        Feedback.objects.update_or_create(clip=clip, defaults=opinion)
        _set_dispute(clip, disputed=not right)
        if submit:
            _set_flags(clip, {"submitted": True})


def withdraw_feedback(*, clip: Clip) -> None:
    with publishing(clip):
        if Feedback.objects.filter(clip=clip).delete()[0]:
            _set_dispute(clip, disputed=False)


def mark_clip(*, clip: Clip, **flags: bool) -> None:
    """`kept` spares its audio, and `submitted` also lets staff hear it."""
    with publishing(clip):
        require(clip)
        _set_flags(clip, flags)


def _set_flags(clip: Clip, flags: dict[str, bool]) -> None:
    clip.refresh_from_db(fields=["audio"])
    if any(flags.values()) and not clip.audio:
        raise Refusal("audio_expired", _("This audio is no longer kept."))
    for name, value in flags.items():
        setattr(clip, name, value)
    clip.save(update_fields=list(flags))
    if "submitted" in flags:
        if not Feedback.objects.filter(clip=clip).exists():  # Feedback says more than a bare submission does.
            if clip.submitted:
                queue.enqueue(clip_id=clip.id, reason=Reason.DISPUTED)
            else:
                _set_dispute(clip, disputed=False)
        queue.follow_submission(clip_id=clip.id)


def _set_dispute(clip: Clip, *, disputed: bool) -> None:
    if disputed:
        queue.dispute(clip_id=clip.id)
    else:
        queue.end_dispute(clip_id=clip.id, reason=undisputed_reason(clip))
