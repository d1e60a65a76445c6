"""English as people type it. The dictionary knows only the careful spelling, and the CRF guesses badly at the rest."""

import re
from collections.abc import Collection, Iterator

from buddybird.voices.text import lexicon

# Words that the dictionary lacks, or knows only as another word.
_RESPELLED = {
    "ok": "okay",
    "im": "i'm",
    "wont": "won't",
    "ur": "your",
    "pls": "please",
    "plz": "please",
    "thx": "thanks",
    "thnx": "thanks",
    "jr": "junior",
    "vs": "versus",
    "uhoh": "uh oh",
    "woohoo": "woo hoo",
    "haha": "ha ha",
    "hehe": "hee hee",
    "hoho": "ho ho",
}
_NOISE = re.compile("s+h+|ps+t|[bgp]r{2,}|h*m+|z+|tsk|pf+t|s+")
_LETTER_A = {"AY": "ˈeɪ"}  # The dictionary's "a" is the article.
LONGEST_INITIALS = 3
_TITLE_DOT = re.compile(r"\b(mrs?|ms|dr|st|vs|prof)\.(?=\s*\w)", re.IGNORECASE)
_DOTTED = re.compile(r"\b[a-z](?:\.[a-z]\b)+\.?", re.IGNORECASE)


def without_abbreviation_dots(text: str) -> str:
    """Or each would end a sentence. Dotted initials become single letters."""

    def letters(initials: re.Match[str]) -> str:
        return " ".join(initials[0].lower().split(".")).replace("a", "AY")

    return _DOTTED.sub(letters, _TITLE_DOT.sub(r"\1 ", text))


def look_up(words: Collection[str]) -> dict[str, str]:
    """The IPA of each word, in the case in which it was typed."""
    readings = {word: list(_readings(word)) for word in words}
    parts = {part for each in readings.values() for reading in each for part in reading}
    known = lexicon.entries(parts, "en") | _LETTER_A
    sounds = {}
    for word, each in readings.items():
        if reading := next((reading for reading in each if known.keys() >= set(reading)), None):
            sounds[word] = " ".join(known[part] for part in reading)
    unknown = {word: _unstretched(word.lower(), 2) for word in words if word not in sounds}
    guesses = lexicon.guesses(unknown.values(), "en")
    return sounds | {word: guesses[spelling] for word, spelling in unknown.items()}


def _readings(typed: str) -> Iterator[list[str]]:
    """What may be meant, as words to look up, the likeliest first."""
    word = typed.lower()
    yield [typed] if typed in _LETTER_A else _RESPELLED.get(word, word).split()
    if _NOISE.fullmatch(word):
        return
    for place in (-3, -2, -1):  # Whos, youre, yall.
        if word[place:] in ("s", "t", "d", "m", "re", "ve", "ll", "all", "mon"):
            yield [f"{word[:place]}'{word[place:]}"]
    if (typed.isupper() and len(word) <= LONGEST_INITIALS) or not re.search("[aeiouy]", word):
        yield _letters(word)
    if re.search(r"(.)\1\1|([aeiouy])\2$", word):  # Helloooo, gooood, hii.
        for plain in (re.sub(r"(.)\1+$", r"\1", _unstretched(word, 2)), _unstretched(word, 1), _unstretched(word, 2)):
            yield _RESPELLED.get(plain, plain).split()
    if repeated := re.fullmatch(r"(h[aeo]|.{3,}?)\1+", word):  # Byebye, hahaha.
        yield [repeated[1]] * (len(word) // len(repeated[1]))


def _unstretched(word: str, letters: int) -> str:
    return re.sub(r"(.)\1{2,}", r"\1" * letters, word)


def _letters(word: str) -> list[str]:
    return ["AY" if letter == "a" else letter for letter in word.replace("'", "")]
