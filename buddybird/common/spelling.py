"""When two spellings are the same word, when one word holds another, and which language a text is in."""

import re
import unicodedata

MAX_KEY_LENGTH = 300  # Folding can make a text many times longer.

_APOSTROPHES = str.maketrans(dict.fromkeys("\u2018\u2019\u201b\u02bc\u2032\u00b4`", "'"))
_SPOKEN_PUNCTUATION = "#%&@"
# Thai, Lao, Burmese and Khmer, which put no space between words, and whose vowels are marks or letters.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"
# Hangul, kana and Han, in which each character is a syllable.
_SYLLABLES = "\uac00-\ud7a3\u3041-\u30ff\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"


def tidy(text: str) -> str:
    """The text as it is shown: composed, with single plain spaces."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def word_key(text: str) -> str:
    """The same for spellings that differ only in case, width, spacing, hyphens, apostrophes or other punctuation."""
    visible = "".join(sign for sign in text.replace("\u200b", " ") if unicodedata.category(sign) != "Cf")
    folded = unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", visible.translate(_APOSTROPHES)).casefold())
    spaced = "".join(" " if _is_silent(sign) else sign for sign in folded.translate(_APOSTROPHES))
    words = filter(None, (word.strip("'") for word in spaced.split()))
    return (" ".join(words) or tidy(text))[:MAX_KEY_LENGTH].strip()


def contains(longer: str, shorter: str) -> bool:
    """Whether saying one word says the other: 안녕하세요 and 안녕, "hello there" and "hello", but not "this" and "hi".

    In scripts that spell syllables or put no spaces, any run of whole characters counts; elsewhere whole words do.
    """
    longer, shorter = word_key(longer), word_key(shorter)
    if not shorter or shorter == longer:
        return False
    starts = (found.start() for found in re.finditer(f"(?={re.escape(shorter)})", longer))
    return any(_is_boundary(longer, start) and _is_boundary(longer, start + len(shorter)) for start in starts)


def language_of(accent: str) -> str:
    """The language of a code such as ko-KR."""
    return accent.replace("_", "-").partition("-")[0].lower()


def guess_language(text: str) -> str:
    """Korean or Russian by its script, and otherwise English."""
    text = unicodedata.normalize("NFKC", text).lower()
    return next((code for code, letters in (("ko", "[가-힣]"), ("ru", "[а-яё]")) if re.search(letters, text)), "en")


def _is_silent(sign: str) -> bool:
    return unicodedata.category(sign).startswith("P") and sign not in f"'{_SPOKEN_PUNCTUATION}"


def _is_boundary(key: str, index: int) -> bool:
    """Whether a word can begin or end before `key[index]`."""
    if index in (0, len(key)):
        return True
    pair = key[index - 1 : index + 1]
    if unicodedata.category(key[index]).startswith("M"):  # A vowel sign or a tone belongs to the letter before it.
        return False
    if re.search(f"[{_SYLLABLES}{_UNSPACED}]", pair):
        return True
    return not all(sign == "'" or unicodedata.category(sign)[0] in "LMN" for sign in pair)


def spoken_language(text: str, stated: str) -> str:
    """The stated language, else the one that the text's script suggests."""
    return language_of(stated) or guess_language(text)
