from django.utils.translation import gettext as _

from buddybird.common.refusal import Refusal
from buddybird.common.spelling import tidy, word_key
from buddybird.households.locks import require
from buddybird.households.models import Clip, Label, LabelUndo, User, Word
from buddybird.households.recordings import checked_stretch
from buddybird.labelling.comparisons import compare
from buddybird.labelling.confirmed_mimics import cut_confirmed_mimics
from buddybird.pipeline.publish import publishing
from buddybird.review import queue


def add_label(
    *,
    clip: Clip,
    kind: str,
    word: str = "",
    inaccurate: bool = False,
    start: float | None = None,
    end: float | None = None,
    reviewer: User | None = None,
    queue_reason: str = Label.QueueReason.CHOSEN,
) -> Label:
    """Say what a clip is, or what is in it from `start` to `end` seconds (see pipeline/annotation.py).

    `word` is the text that was spoken, whether or not the household teaches it.
    """
    if inaccurate and kind != Label.Kind.MIMIC:
        raise Refusal("invalid", _("Only a mimic can be inaccurate."))
    if start is not None or end is not None:
        start, end = checked_stretch(clip, start, end)
    with publishing(clip):
        require(clip)
        taught = Word.objects.filter(household=clip.household_id, key=word_key(word)).first()
        label = Label.objects.create(
            clip=clip,
            kind=Label.Kind(kind),
            word=taught,
            word_text=taught.text if taught else tidy(word),
            inaccurate=inaccurate,
            start=start,
            end=end,
            reviewer=reviewer,
            queue_reason=queue_reason,
        )
        _tell_review(label)
    cut_confirmed_mimics(clip)
    return label


def undo_label(*, label: Label, reviewer: User | None = None) -> None:
    """Withdraw a label, so that the one before it, or else the model, speaks again."""
    with publishing(label.clip):
        if LabelUndo.objects.get_or_create(label=label, defaults={"reviewer": reviewer})[1]:
            _tell_review(label)
    cut_confirmed_mimics(label.clip)


def _tell_review(label: Label) -> None:
    if label.queue_reason != Label.QueueReason.IMPORTED:
        queue.follow_labels(clip_id=label.clip_id)
        compare(clip_id=label.clip_id)
