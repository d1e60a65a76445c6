"""Asking for a prompt, and making it."""

import io

from django.utils.translation import gettext as _

from buddybird.audio.decode import to_wav
from buddybird.common.leases import Status
from buddybird.common.refusal import Refusal
from buddybird.households.locks import lock_household, require
from buddybird.households.models import Word
from buddybird.households.recordings import Upload, storing
from buddybird.voices.catalogue import synthesiser_of, voices_for
from buddybird.voices.contract import Delivery
from buddybird.voices.models import Prompt, Voice
from buddybird.voices.orders import announce
from buddybird.voices.speaking import pronunciation_for, say

MAX_PROMPTS = 20


def request_prompt(
    *, word: Word, voice: Voice | None = None, pronunciation: str = "", pitch: float = 0, pace: float = 1
) -> tuple[Prompt, bool]:
    """The prompt, and whether it is new. Text that cannot be spoken is refused now, not by the worker."""
    voice = voice or voices_for(word)[0]
    sounds = pronunciation_for(word.text, voice.language, pronunciation or word.pronunciation, voice.version.spec)
    wanted = {"voice": voice, "pronunciation": sounds, "pitch": pitch, "pace": pace}
    with lock_household(word.household_id):
        require(word)
        if same := word.prompts.exclude(status=Status.FAILED).filter(**wanted).first():
            return same, False
        if word.prompts.count() >= MAX_PROMPTS:
            raise Refusal("too_many_prompts", _("A word can have up to %d prompts. Delete one first.") % MAX_PROMPTS)
        announce(prompt := word.prompts.create(duration=0, simulated=True, **wanted))
        return prompt, True


def spoken(voice: Voice, pronunciation: str, delivery: Delivery) -> Upload:
    return Upload(io.BytesIO(to_wav(say(synthesiser_of(voice.version), pronunciation, delivery))))


def make_prompt(prompt: Prompt) -> None:
    """For a claimed prompt."""
    voice = prompt.voice
    upload = spoken(voice, prompt.pronunciation, Delivery(voice.speaker, voice.accent, prompt.pitch, prompt.pace))
    with storing(prompt, upload):
        stored = {name: getattr(prompt, name) for name in ("audio", "media_type", "duration", "sha256")}
        prompt.while_claimed().update(**stored)
        prompt.finish()
