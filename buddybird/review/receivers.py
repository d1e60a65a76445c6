"""The queue hears of changes by signal, because the packages that make them lie below this one."""

from collections.abc import Collection
from typing import Any

from django.db.models.signals import post_delete, post_save
from django.dispatch import receiver

from buddybird.households.models import Clip, Feedback, Household, Label, LabelUndo, Outcome
from buddybird.labelling.comparisons import compare
from buddybird.pipeline.models import Result
from buddybird.review import queue
from buddybird.review.models import Reason


@receiver(post_save, sender=Result)
def queue_judged_clip(instance: Result, raw: bool, **_: Any) -> None:
    if raw or instance.outcome == Outcome.FAILED:
        return
    if instance.state == Result.State.CURRENT:
        queue.enqueue(clip_id=instance.clip_id, reason=queue.reason_for(instance))
    elif instance.disagrees:
        queue.enqueue(clip_id=instance.clip_id, reason=Reason.SHADOW)


@receiver(post_save, sender=Feedback)
def follow_feedback(instance: Feedback, raw: bool, **_: Any) -> None:
    if not raw:
        (queue.end_dispute if instance.right else queue.dispute)(clip_id=instance.clip_id)


@receiver(post_delete, sender=Feedback)
def follow_withdrawn_feedback(instance: Feedback, origin: object, **_: Any) -> None:
    if getattr(origin, "model", type(origin)) is Feedback:
        queue.end_dispute(clip_id=instance.clip_id)


@receiver(post_save, sender=Label)
@receiver(post_save, sender=LabelUndo)
def follow_label(instance: Label | LabelUndo, raw: bool, **_: Any) -> None:
    if raw:
        return
    label = instance if isinstance(instance, Label) else instance.label
    if label.queue_reason != Reason.IMPORTED:
        queue.follow_labels(clip_id=label.clip_id)
        compare(clip_id=label.clip_id)


@receiver(post_save, sender=Household)
def follow_research(instance: Household, created: bool, update_fields: Collection[str] | None, **_: Any) -> None:
    if not created and (update_fields is None or "research" in update_fields):
        queue.follow_research(household=instance)


@receiver(post_save, sender=Clip)
def follow_submission(instance: Clip, update_fields: Collection[str] | None, **_: Any) -> None:
    if "submitted" not in (update_fields or ()):
        return
    if not Feedback.objects.filter(clip=instance).exists():  # Feedback says more than a bare submission does.
        if instance.submitted:
            queue.enqueue(clip_id=instance.id, reason=Reason.DISPUTED)
        else:
            queue.end_dispute(clip_id=instance.id)
    queue.follow_submission(clip_id=instance.id)
