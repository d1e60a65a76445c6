"""Character error rate."""

from collections.abc import Sequence

from buddybird.voices.text.numbers import spell_numbers
from buddybird.voices.text.pronounce import without_accents


def character_error_rate(said: Sequence[str], heard: Sequence[str], language: str) -> float:
    """100 × (substitutions + deletions + insertions) / letters said, over all the texts."""
    pairs = [(_letters(text, language), _letters(guess, language)) for text, guess in zip(said, heard, strict=True)]
    return 100 * sum(edit_distance(*pair) for pair in pairs) / sum(len(text) for text, _ in pairs)


def edit_distance(said: str, heard: str) -> int:
    row = list(range(len(heard) + 1))
    for at, letter in enumerate(said, 1):
        above, row = row, [at]
        for column, other in enumerate(heard):
            row.append(min(above[column] + (letter != other), above[column + 1] + 1, row[-1] + 1))
    return row[-1]


def _letters(text: str, language: str) -> str:
    """What is compared: no case, accents, spaces or punctuation, and numbers as words."""
    return "".join(filter(str.isalnum, without_accents(spell_numbers(text, language).lower())))
