"""Pronunciations from gruut's language packages: a dictionary, and a CRF for other words.

We read their eSpeak-style half, which is the notation that Piper's voices learned. The gruut
library itself is left out, as it needs an LGPL package.
"""

import base64
import importlib.util
import json
import sqlite3
from collections.abc import Collection
from contextlib import closing
from pathlib import Path

import pycrfsuite

from buddybird.voices.errors import VoiceError, gettext_noop

CONTEXT_LETTERS = 3


def is_installed(language: str) -> bool:
    return importlib.util.find_spec(f"gruut_lang_{language}") is not None


def look_up(words: Collection[str], language: str) -> dict[str, str]:
    """Return the IPA of each lower-case word."""
    found = entries(words, language)
    return found | guesses(set(words) - found.keys(), language)


def entries(words: Collection[str], language: str) -> dict[str, str]:
    """Return the IPA of those words that the dictionary has."""
    with _dictionary(language) as db:
        # The table has no index, so all words share one scan. The first pronunciation wins.
        rows = db.execute(
            "SELECT word, phonemes FROM word_phonemes"
            " WHERE word IN (SELECT value FROM json_each(?)) ORDER BY pron_order DESC",
            [json.dumps(list(words))],
        )
        return {word: phonemes.replace(" ", "") for word, phonemes in rows}


def guesses(words: Collection[str], language: str) -> dict[str, str]:
    """Return the IPA that each word's spelling suggests."""
    if not words:
        return {}
    tagger = pycrfsuite.Tagger()
    with tagger.open(str(_folder(language) / "g2p" / "model.crf")):
        return {word: _guess(tagger, word) for word in words}


def known_words(language: str) -> set[str]:
    """Return every word of the language's dictionary."""
    with _dictionary(language) as db:
        return {word for (word,) in db.execute("SELECT word FROM word_phonemes")}


def _dictionary(language: str) -> closing[sqlite3.Connection]:
    return closing(sqlite3.connect(f"{(_folder(language) / 'lexicon.db').as_uri()}?immutable=1", uri=True))


def _folder(language: str) -> Path:
    try:
        package = importlib.import_module(f"gruut_lang_{language}")
    except ModuleNotFoundError:
        message = gettext_noop(
            "This server has no dictionary for “%(language)s”. Give the pronunciation in IPA,"
            " or have the operator install the voice-languages extra."
        )
        raise VoiceError("no_dictionary", message, {"language": language}) from None
    return Path(package.get_lang_dir()) / "espeak"


def _guess(tagger: pycrfsuite.Tagger, word: str) -> str:
    # The models name letters and sounds in base64, as CRFsuite takes only ASCII.
    letters = [base64.b64encode(letter.encode()).decode() for letter in word]
    features: list[dict[str, str | float]] = []
    for place in range(len(letters)):
        near = range(max(place - CONTEXT_LETTERS, 0), min(place + CONTEXT_LETTERS + 1, len(word)))
        features.append({"bias": 1.0, "grapheme": letters[place]})
        features[-1] |= {f"grapheme{at - place:+}": letters[at] for at in near if at != place}
    features[0]["begin"] = features[-1]["end"] = 1.0
    sounds = "".join(base64.b64decode(label).decode() for label in tagger.tag(features))
    return sounds.replace("|", "").replace("_", "")
