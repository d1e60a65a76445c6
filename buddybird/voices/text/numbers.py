"""Numbers as a person reads them aloud."""

import functools
import re

from unicode_rbnf import FormatPurpose, RbnfEngine

LONGEST_NUMBER = 6
_POINT = {"en": "point", "ko": "점", "es": "coma", "fr": "virgule", "it": "virgola", "ru": "запятая"}
_DECIMAL_COMMA = ("es", "fr", "it", "ru")
_ORDINAL_ENDINGS = {"es": "er|o|a|do|da|ro|ra", "fr": "er|re|ère|e|ème|eme", "it": "o|a", "ru": "-?(?:й|я|е|го|ый|ая)"}
_CLOCK = re.compile(r"(?<![0-9:])([01]?[0-9]|2[0-3]):([0-5][0-9])(?![0-9]|:[0-9])")


def spell_numbers(text: str, language: str) -> str:
    """Write numbers as words, and codes such as 007 or a phone number digit by digit."""
    group, point = (r"[. ]", "[.,]") if language in _DECIMAL_COMMA else (",", r"\.")
    whole = rf"[1-9][0-9]{{0,2}}(?:{group}[0-9]{{3}})+(?![0-9])|[0-9]+"
    if language == "en":
        text = _CLOCK.sub(_clock, text)
        text = re.sub(rf"({whole})(?:st|nd|rd|th)\b", _ordinal, text, flags=re.IGNORECASE)
        text = re.sub(r"\b([1-9]0|(?:19|20)[1-9]0)['’]?s\b", _decade, text, flags=re.IGNORECASE)
        text = re.sub(r"(?<!\S)\.(?=[0-9])", " point ", text)

    def spell(number: re.Match[str]) -> str:
        if number["count"]:  # 1.2.3 has no decimals.
            return ",".join(f" {_whole(part, language)} " for part in re.split("[.,]", number["count"]))
        words = _whole(number["whole"], language)
        if number["decimals"]:
            words += f" {_POINT.get(language, '.')} {_digits(number['decimals'], language)}"
        return f" {_minus(language) if number['minus'] else ''} {words} "

    count = rf"[0-9]{{1,2}}(?:{point}[0-9]{{1,2}}){{2,}}(?![0-9])"
    pattern = rf"(?P<count>{count})|(?P<minus>^[-−](?![0-9]+-)|−)?(?P<whole>{whole})(?:{point}(?P<decimals>[0-9]+))?"
    return re.sub(pattern, spell, text).replace("\N{SOFT HYPHEN}", "")


def unclear_number(text: str, language: str) -> str | None:
    """One that can be read in several ways: a fraction or a date, and outside English a time or an ordinal."""
    forms = ["[/⁄][0-9]+"]
    if language != "en":
        forms.append(":[0-9]+")
    if language in _ORDINAL_ENDINGS:
        forms.append(rf"\.?(?:{_ORDINAL_ENDINGS[language]})\b")
    found = re.search(f"[0-9]+(?:{'|'.join(forms)})", text, re.IGNORECASE)
    return found[0] if found else None


def _whole(written: str, language: str) -> str:
    digits = re.sub("[^0-9]", "", written)
    longest = LONGEST_NUMBER if digits == written else 2 * LONGEST_NUMBER
    return _digits(digits, language) if digits.startswith("0") or len(digits) > longest else _say(digits, language)


def _digits(digits: str, language: str) -> str:
    return " ".join(_say(digit, language) for digit in digits)


def _minus(language: str) -> str:
    return _say("-1", language).split()[0]


def _clock(time: re.Match[str]) -> str:
    hours, minutes = int(time[1]), int(time[2])
    return f"{hours} o'clock " if minutes == 0 else f"{hours} oh {minutes}" if minutes < 10 else f"{hours} {minutes}"


def _ordinal(number: re.Match[str]) -> str:
    digits = number[1].replace(",", "")
    return number[1] if len(digits) > 2 * LONGEST_NUMBER else f" {_say(digits, 'en', FormatPurpose.ORDINAL)} "


def _decade(number: re.Match[str]) -> str:
    return f" {re.sub('y$', 'ie', _say(number[1], 'en', FormatPurpose.YEAR))}s "


def _say(number: str, language: str, purpose: FormatPurpose = FormatPurpose.CARDINAL) -> str:
    return _rules(language).format_number(int(number), purpose).text


@functools.cache
def _rules(language: str) -> RbnfEngine:
    return RbnfEngine.for_language(language)
