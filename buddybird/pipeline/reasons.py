"""Why a clip is no mimic, in plain words."""

from django.utils.translation import gettext_lazy as _

_SENTENCES = {
    "reviewed": _("Staff listened, and did not hear the bird say a word."),
}


def explain(code: str) -> str:
    return str(_SENTENCES[code])
