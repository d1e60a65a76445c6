"""The text of a file that a spreadsheet saved. Excel's plain "CSV" is in the system's code page, and does not say so.

Detectors guess from letter statistics, which a few words among thousands of file names do not have.
"""

import codecs
import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress

_TYPOGRAPHY = "‘’“”„«»–—…¡¿°€\N{NO-BREAK SPACE}"


class CharsetError(ValueError):
    """The message names the line, for people."""


def decode_text(content: bytes) -> str:
    """Unicode if it is valid as that. Otherwise CP949 or Windows-1252, if just one of them gives words."""
    with suppress(UnicodeDecodeError):
        if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            return content.decode("utf_16")
        if 0 in content[:2]:
            return content.decode("utf_16_le" if content[0] else "utf_16_be")
    try:
        return content.decode("utf_8_sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start)
    readings = []
    for encoding, looks_right in (("cp949", _looks_korean), ("cp1252", _looks_western)):
        with suppress(UnicodeDecodeError):
            if looks_right(text := content.decode(encoding)):
                readings.append(text)
    if len(readings) == 1:
        return readings[0]
    doubt = " or ".join(repr(text.split("\n")[line].strip()[:200]) for text in readings)
    cause = f"could be {doubt}" if readings else "is not UTF-8, nor is the file plainly CP949 or Windows-1252"
    raise CharsetError(f"Line {line + 1} {cause}. Save the file as CSV UTF-8.")


def _looks_korean(text: str) -> bool:
    """Western text misread as Korean has rare syllables or Chinese characters inside its words: it뭩."""
    has_hangul = re.search("[ㄱ-ㅣ가-힣]", text) is not None
    return has_hangul and all(not in_word or any(map(_is_common_syllable, run)) for run, in_word in _runs(text))


def _looks_western(text: str) -> bool:
    """Other scripts misread as Western are strings of accents and signs: ¾È³ç."""

    def fits(run: str, in_word: bool) -> bool:
        letters = [sign for sign in run if sign not in _TYPOGRAPHY]
        accents = len(letters) <= 2 and all(unicodedata.category(sign) in ("Ll", "Lu") for sign in letters)
        return len(run) == 1 or not letters or (accents and (in_word or len(letters) == 1))

    return all(fits(*each) for each in _runs(text))


def _runs(text: str) -> Iterator[tuple[str, bool]]:
    """Each stretch outside ASCII, and whether it touches an ASCII letter."""
    for run in re.finditer(r"[^\x00-\x7f]+", text):
        neighbours = text[run.start() - 1 : run.start()] + text[run.end() : run.end() + 1]
        yield run[0], any(map(str.isalpha, neighbours))


def _is_common_syllable(sign: str) -> bool:
    """One of the 2,350 of KS X 1001, both of whose bytes lie outside ASCII."""
    return "가" <= sign <= "힣" and min(sign.encode("cp949")) > 0xA0
