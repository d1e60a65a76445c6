"""The decoder knows no Django, so its errors are translated here, by code."""

from django.utils.translation import gettext as _

from buddybird.audio import containers, decode


def audio_message(error: decode.AudioError) -> str:
    limits = {
        "mb": decode.MAX_BYTES // 10**6,
        "channels": containers.MAX_CHANNELS,
        "khz": containers.MAX_SOURCE_RATE // 1000,
    }
    messages = {
        "empty": _("The file is empty."),
        "not_audio": _("The file is not audio in a supported format (%s).") % containers.FORMAT_NAMES,
        "cut_short": _("The file is cut short or damaged: part of the recording is missing."),
        "not_finite": _("The audio holds samples that are not finite numbers."),
        "too_short": _("The audio is too short: it must last at least %s s.") % decode.MIN_SECONDS,
        "too_long": _("The audio is too long: the limit is %d s.") % decode.MAX_SECONDS,
        "too_large": _("The audio is too large: the limits are %(mb)d MB, %(channels)d channels and %(khz)d kHz.")
        % limits,
        "too_quiet": _("The recording is too quiet. Record closer to the microphone."),
    }
    return messages.get(error.code, str(error))
