"""Why a clip is no mimic, in plain words."""

from django.utils.translation import gettext

from buddybird.engine.results import REASONS

REVIEWED, ANSWERED, PLAYED = "reviewed", "answered", "played"


def explain(code: str) -> str:
    """In the active language."""
    if code == REVIEWED:
        return gettext("Staff listened, and did not hear the bird say a word.")
    if code == ANSWERED:
        return gettext("You listened, and it was none of the words that you teach.")
    if code == PLAYED:
        return gettext("It was a sound that BuddyBird played.")
    return gettext(REASONS[code])
