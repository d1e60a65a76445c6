"""Housekeeping, on Celery's clock. A task's name is in stored messages, so it stays when its code moves."""

from knox.models import AuthToken

from buddybird.accounts.erasure import finish_erasures
from buddybird.accounts.outbox import discard_lapsed_mail
from buddybird.api.models import Spending
from buddybird.celery import app, send_on_commit
from buddybird.deployment.pruning import prune_encodings, prune_shadow_results
from buddybird.households.changes import forget_old_deletions
from buddybird.households.expiry import expire_audio
from buddybird.households.models import Invitation
from buddybird.notifications.news import forget_old_notices
from buddybird.ops.clock import believed_now
from buddybird.recordings.erasure import erase_abandoned_uploads
from buddybird.review.queue import drop_stale
from evaluation.models import Job

SHIFT_SECONDS = 20


@app.task(name="api.tidy")
def tidy() -> None:
    """Delete what owners were promised would go, and what has lapsed."""
    now = believed_now()
    Spending.objects.filter(ends_at__lt=now).delete()
    AuthToken.objects.filter(expiry__lt=now).delete()
    Invitation.objects.filter(expires_at__lt=now).delete()
    discard_lapsed_mail()
    erase_abandoned_uploads(now)
    if finish_erasures(SHIFT_SECONDS) | expire_audio(SHIFT_SECONDS, due_by=now):
        send_on_commit(tidy)


@app.task(name="review.drop_stale_tickets")
def tidy_review_queue() -> None:
    drop_stale(believed_now())


@app.task(name="ops.prune")
def prune() -> None:
    """Delete what would otherwise grow for ever."""
    now = believed_now()
    forget_old_deletions(now)
    forget_old_notices(now)
    prune_shadow_results(now)
    if not Job.objects.filter(urgent=True, state__in=Job.OPEN).exists():  # A promotion is encoding references.
        prune_encodings(now)
