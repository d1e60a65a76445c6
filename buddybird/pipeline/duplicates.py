"""One utterance that two listeners heard counts once: in the clip that showed it first."""

from collections.abc import Sequence
from datetime import timedelta

from buddybird.audio.decode import MAX_SECONDS
from buddybird.common.spelling import word_key
from buddybird.households.models import Clip, Mimic

LONGEST_CLIP = timedelta(seconds=MAX_SECONDS)


def mark_duplicates(clip: Clip, matches: Sequence[Mimic]) -> None:
    """Of the clip's unsaved matches. Listeners follow the server's clock, so their times can be compared."""
    if not (clip.listener_id and matches):
        return
    nearby = Mimic.objects.filter(
        household=clip.household_id,
        captured_at__range=(clip.captured_at - LONGEST_CLIP, clip.captured_at + LONGEST_CLIP),
        clip__listener_id__isnull=False,
        duplicate=False,
    )
    others = list(nearby.exclude(clip__listener_id=clip.listener_id))
    for match in matches:
        if original := next((other for other in others if _coincide(match, other)), None):
            match.duplicate = True
            others.remove(original)


def _coincide(one: Mimic, other: Mimic) -> bool:
    """Any overlap will do, as clocks differ a little. Two birds may say one word together."""
    if one.start is None or one.end is None or other.start is None or other.end is None:
        return False
    later = (other.captured_at - one.captured_at).total_seconds()
    return (
        word_key(one.word_text) == word_key(other.word_text)
        and len({one.bird_id, other.bird_id} - {None}) < 2
        and one.start < other.end + later
        and other.start + later < one.end
    )
