"""Where a clip's way begins: it is stored, queued and announced."""

from typing import Any

from django.db import IntegrityError, transaction

from buddybird.common.leases import Status
from buddybird.households.birds import only_bird
from buddybird.households.locks import lock_household, require
from buddybird.households.models import Clip, Household
from buddybird.households.quota import claim_space
from buddybird.households.recordings import Upload, storing
from buddybird.pipeline.queue import announce_new_clip


def submit_clip(*, household: Household, upload: Upload, client_id: str = "", **fields: Any) -> tuple[Clip, bool]:
    """The clip, and whether it is new: the same audio under the same `client_id` gives the first clip back.

    Other audio under a known `client_id` is another clip, as when a reinstalled app counts from 1 again.
    A new clip is queued, unless `fields` give it another status. With no `bird`, it is the household's only one's;
    among several, the voice tells.
    """
    # The exclusion repeats the unique index's condition, without which the index would not be used.
    sent_before = household.clips.exclude(client_id="").filter(client_id=client_id, sha256=upload.sha256)
    if client_id and (earlier := sent_before.first()):
        return earlier, False
    clip = Clip(household=household, client_id=client_id, size=len(upload.content), **fields)
    try:
        with storing(clip, upload), lock_household(household.id) as change:
            require(clip.bird, clip.named_word)
            if not clip.bird_id and household.kind == Household.Kind.HOME:
                clip.bird = only_bird(household.id)
            claim_space(household=household, size=clip.size)
            clip.change = change
            clip.save(force_insert=True)
    except IntegrityError:
        # The phone's retry may have overtaken this.
        if earlier := sent_before.first():
            return earlier, False
        raise
    if clip.status == Status.QUEUED:
        transaction.on_commit(announce_new_clip, robust=True)
    return clip, True
