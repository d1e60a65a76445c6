"""Text to IPA, for Korean, English, Spanish, French, Italian and Russian."""

import re
import unicodedata
from collections.abc import Sequence

from ko_pron import romanise

from buddybird.voices.errors import VoiceError, gettext_noop
from buddybird.voices.text import english, ipa, lexicon
from buddybird.voices.text.numbers import spell_numbers, unclear_number

_LETTERS = {
    "en": "a-zA-Z",
    "ko": "가-힣",
    "es": "a-záéíóúüñ",
    "fr": "a-zàâæçéèêëîïôœùûüÿ",
    "it": "a-zàèéìíîòóùú",
    "ru": "а-яё",
}
_APOSTROPHES = str.maketrans("’‘ʼ´`", "'" * 5)
_PAUSES = str.maketrans({";": ",", ":": ",", "。": ".", "、": ","})
# Signs that a person would read aloud, so that dropping one would teach another phrase.
_SPOKEN_SIGNS = "#$%&+=@€£₩¥¢°×÷"


def readable_languages() -> list[str]:
    """Those whose text can be read with what is installed."""
    return [language for language in _LETTERS if language == "ko" or lexicon.is_installed(language)]


def pronounce(text: str, language: str) -> str:
    """Return the IPA of a text, or raise VoiceError naming what cannot be spoken."""
    return pronounce_all([text], language)[0]


def pronounce_all(texts: Sequence[str], language: str) -> list[str]:
    """As `pronounce`, with one pass over the dictionary for all the texts."""
    pieces = [split_words(text, language) for text in texts]
    words = {piece for text in pieces for piece in text if piece not in ipa.PUNCTUATION}
    if language == "ko":
        # Of alternatives, which come as "a] ~ [b", the first is the standard one.
        sounds = {word: romanise(word, "ipa").partition("]")[0] for word in words}
    elif language == "en":
        sounds = english.look_up(words)
    else:
        sounds = lexicon.look_up(words, language)
    if silent := sorted(word for word in words if not sounds[word]):
        raise _unspeakable(silent[0], language)
    return [
        _stressed(ipa.tidy("".join(f" {sounds[piece]}" if piece in sounds else piece for piece in text)))
        for text in pieces
    ]


def split_words(text: str, language: str) -> list[str]:
    """Return the words, with numbers spelled out, and the punctuation after them. Only English keeps capitals."""
    if language not in _LETTERS:
        message = gettext_noop(
            "Text can be read in %(known)s, but not in “%(language)s”. Give the pronunciation in IPA."
        )
        raise VoiceError("unknown_language", message, {"known": ", ".join(_LETTERS), "language": language})
    text = unicodedata.normalize("NFKC", text.translate(_APOSTROPHES))
    if number := unclear_number(text, language):
        raise _unspeakable(number, language)
    text = spell_numbers(text, language).translate(_PAUSES)
    text = english.without_abbreviation_dots(without_accents(text)) if language == "en" else text.lower()
    letter = f"[{_LETTERS[language]}]"
    for sign in re.sub(letter, "", text):
        if sign.isalnum() or sign in _SPOKEN_SIGNS:
            raise _unspeakable(sign, language)
    apostrophes = "" if language in ("ko", "ru") else f"(?:'{letter}+)*"
    found = re.findall(rf"({letter}+{apostrophes})\s*([{ipa.PUNCTUATION}])?", text)
    if not found:
        raise VoiceError("nothing_to_say", gettext_noop("The text has no word to say."))
    return [piece for pair in found for piece in pair if piece]


def without_accents(text: str) -> str:
    """Turn café into cafe. Hangul syllables stay whole."""
    letters = unicodedata.normalize("NFD", text)
    return unicodedata.normalize("NFC", "".join(c for c in letters if not unicodedata.combining(c)))


def _unspeakable(piece: str, language: str) -> VoiceError:
    message = gettext_noop(
        "“%(piece)s” cannot be read in the language “%(language)s”."
        " Spell it out, choose another language, or give the pronunciation in IPA."
    )
    return VoiceError("unspeakable", message, {"piece": piece, "language": language})


def _stressed(sounds: str) -> str:
    """The dictionary gives words such as "up" as they sound within a sentence. Alone, they take the stress."""
    return sounds if "ˈ" in sounds else "ˈ".join(sounds.rsplit("ˌ", 1))
