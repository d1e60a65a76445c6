"""From a word to finished audio: a prompt to play, or references to judge by."""

import itertools
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Protocol, TypeVar

import numpy as np

from buddybird.audio.decode import SAMPLE_RATE, Samples
from buddybird.audio.level import with_peak
from buddybird.common.spelling import language_of
from buddybird.voices.contract import Delivery, Synthesiser
from buddybird.voices.errors import VoiceError, gettext_noop
from buddybird.voices.text import ipa
from buddybird.voices.text.pronounce import pronounce

# About 15 s at the usual pace.
MAX_SOUNDS = 200
REFERENCES_A_WORD = 6
REFERENCE_PACES = (1.0, 0.85, 1.15)
# Bluetooth speakers swallow the start of a sound.
EDGE_SILENCE = SAMPLE_RATE // 5
FADE = np.linspace(0, 1, SAMPLE_RATE // 100, dtype=np.float32)


class VoiceTraits(Protocol):
    @property
    def speaker(self) -> str: ...
    @property
    def language(self) -> str: ...
    @property
    def accent(self) -> str: ...
    @property
    def phrases_cer(self) -> float: ...


OfferT = TypeVar("OfferT", bound=VoiceTraits)


def pronunciation_for(text: str, language: str, given: str, spec: Mapping[str, Any]) -> str:
    """The owner's own IPA, or else the dictionary's, checked against what the model of `spec` can say."""
    tokens = ipa.tokenize(given or pronounce(text, language))
    if len(tokens) - 2 > MAX_SOUNDS:
        message = gettext_noop("That is too long to say: the limit is %(limit)d sounds.")
        raise VoiceError("too_long_to_say", message, {"limit": MAX_SOUNDS})
    ipa.require_learned(tokens, spec["tokens"])
    return "".join(tokens).strip()


def say(voice: Synthesiser, pronunciation: str, delivery: Delivery) -> Samples:
    samples = with_peak(voice.speak(pronunciation, delivery), 0.8)
    samples[: len(FADE)] *= FADE
    samples[-len(FADE) :] *= FADE[::-1]
    return np.pad(samples, EDGE_SILENCE)


def clearest_first(offers: Sequence[OfferT]) -> list[OfferT]:
    """Foreign accents come last, however clear they are."""
    return sorted(offers, key=lambda offer: (language_of(offer.accent) != offer.language, offer.phrases_cer))


def plan_references(
    offers: Sequence[OfferT], sounds_for: Callable[[OfferT], str]
) -> list[tuple[OfferT, str, Delivery]]:
    """As many speakers as can say the word, since the bird will sound like none of them; then other paces."""
    by_speaker: dict[str, tuple[OfferT, str]] = {}
    refusals = []
    for offer in clearest_first(offers):
        try:
            by_speaker.setdefault(offer.speaker, (offer, sounds_for(offer)))
        except VoiceError as refusal:
            refusals.append(refusal)
    if not by_speaker:
        raise refusals[0]
    plans = itertools.islice(itertools.product(REFERENCE_PACES, by_speaker.values()), REFERENCES_A_WORD)
    return [(offer, sounds, Delivery(offer.speaker, offer.accent, pace=pace)) for pace, (offer, sounds) in plans]


def no_voice(language: str) -> VoiceError:
    message = gettext_noop("No voice has passed the listening test in “%(language)s”. Record the word instead.")
    return VoiceError("no_voice", message, {"language": language})
