"""Why a clip is no mimic, in plain words."""

from django.utils.translation import gettext

from buddybird.engine.results import REASONS

REVIEWED = "reviewed"


def explain(code: str) -> str:
    """In the active language."""
    if code == REVIEWED:
        return gettext("Staff listened, and did not hear the bird say a word.")
    return gettext(REASONS[code])
