"""Delivering what is due. A crash between a service's answer and our commit is the one way to send twice."""

import logging
from collections.abc import Sequence
from datetime import timedelta
from time import monotonic

from django.conf import settings
from django.db import transaction
from django.utils import timezone, translation

from buddybird.common.leases import Status
from buddybird.common.refusal import Refusal
from buddybird.notifications.messages import message_of, send_evening_mail
from buddybird.notifications.models import NoticeDelivery, Preferences
from buddybird.notifications.push import SubscriptionEnded, send_push

logger = logging.getLogger(__name__)

SHORTEST_WAIT, LONGEST_WAIT, TRIED_FOR = timedelta(seconds=30), timedelta(hours=1), timedelta(days=1)


def deliver(*, worker: str, seconds: float) -> None:
    deadline = monotonic() + seconds
    NoticeDelivery.requeue_overdue(fail=_give_up)
    unsent = NoticeDelivery.objects.filter(status__in=[Status.QUEUED, Status.RUNNING], due_at__lte=timezone.now())
    for key, member, subscription in list(unsent.order_by("due_at").values_list("id", "member", "subscription")[:500]):
        # A member's notices go in one mail, under the lease of the first.
        together = unsent.filter(id=key) if subscription else unsent.filter(member=member, subscription=None)
        batch = list(together.select_related("notice__event__bird", "notice__listener", "subscription").order_by("id"))
        if batch and batch[0].claim(worker=worker, lease=settings.CLIP_LEASE):
            with batch[0].attempt(fail=_give_up):
                _attempt(batch)
        if monotonic() > deadline:
            return


def _attempt(batch: Sequence[NoticeDelivery]) -> None:
    first, rows = batch[0], NoticeDelivery.objects.filter(id__in=[each.id for each in batch])
    preferences = Preferences.objects.select_related("member__user").get(member=first.member_id)
    wanted = [each for each in batch if _is_still_wanted(each, preferences)]
    status = Status.DONE
    try:
        with translation.override(preferences.language):
            if wanted and first.subscription:
                send_push(first.subscription, message_of(first.notice))
            elif wanted:
                send_evening_mail(preferences, [each.notice for each in wanted])
    except SubscriptionEnded:
        assert first.subscription
        first.subscription.delete()
        return
    except (OSError, Refusal) as error:
        logger.warning("A notification was not sent: %s", error)
        now, status = timezone.now(), Status.FAILED
        since = first.failing_since or now
        if isinstance(error, OSError) and now - since < TRIED_FOR:
            with transaction.atomic():  # Each wait is as long as all before it.
                rows.update(failing_since=since, due_at=now + min(max(now - since, SHORTEST_WAIT), LONGEST_WAIT))
                first.give_back()
            return
    with transaction.atomic():
        # Not `finish`: the first may have been erased meanwhile, and the others were sent all the same.
        rows.update(status=status, claim_token=None, lease_until=None)
        rows.exclude(id__in=[each.id for each in wanted]).delete()


def _is_still_wanted(delivery: NoticeDelivery, preferences: Preferences) -> bool:
    """The member may have opted out since, or the listener recovered."""
    notice = delivery.notice
    return (
        preferences.member.user.is_active
        and getattr(preferences, notice.kind)
        and (preferences.evening_mail or delivery.subscription is not None)
        and (notice.listener is None or notice.listener.trouble_since == notice.trouble_since)
    )


def _give_up(delivery: NoticeDelivery, error: Exception) -> None:
    delivery.finish(Status.FAILED)
