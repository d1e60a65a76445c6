"""Why a recording was refused, or heard only in part."""

from django.utils.translation import gettext as _

from buddybird.audio.errors import AudioError
from buddybird.households.audio_messages import audio_message
from buddybird.recordings.models import MAX_HOURS, UploadedRecording


def problem_of(recording: UploadedRecording) -> dict[str, str] | None:
    if not (code := recording.problem):
        return None
    messages = {
        "too_long": _("We listened to the first %d hours, which is the limit.") % MAX_HOURS,
        "storage_full": _("Your household's storage became full, so we stopped listening."),
        "unreadable": _("We could not read this file to its end."),
    }
    return {"code": code, "message": messages.get(code) or audio_message(AudioError(code, messages["unreadable"]))}
