"""CSV files as spreadsheets save them, and as they can safely open them."""

import csv
import io
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from itertools import islice

from buddybird.common.charsets import CharsetError, decode_text

SEPARATORS = ",;\t|"
TITLE_ROWS = 20
# A spreadsheet runs a cell that starts like this, unless an apostrophe comes first.
_FORMULA = re.compile(r"'*[=+\-@\t\r]")


class SheetError(ValueError):
    """The message names the cause, for people."""


def read_rows(content: bytes, required: Collection[str]) -> Iterator[tuple[int, dict[str, str]]]:
    """Each filled row with the line that it starts on. The header is the first row that names the required columns."""
    if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise SheetError("The file is a workbook. Save it as CSV UTF-8.")
    try:
        text = decode_text(content)
    except CharsetError as error:
        raise SheetError(str(error)) from error
    missing = set(required)
    for separator in SEPARATORS:
        rows = _filled_rows(text, separator)
        with suppress(SheetError):  # Quotation marks make no sense with the wrong separator.
            for _, cells in islice(rows, TITLE_ROWS):
                header = [cell.casefold() for cell in cells]
                missing = min(missing, set(required) - set(header), key=len)
                if not missing:
                    return _by_column(header, rows)
    raise SheetError(f"No header row names the columns {', '.join(required)}. Missing: {', '.join(sorted(missing))}.")


def write_rows(rows: Iterable[Iterable[object]]) -> str:
    """CSV in which no text can run as a formula. Save it as `utf-8-sig`, without which Excel garbles Korean."""
    out = io.StringIO()
    csv.writer(out).writerows(
        [f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell for cell in row] for row in rows
    )
    return out.getvalue()


def _filled_rows(text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True, strict=True)
    line = 1
    try:
        for cells in reader:
            cells = [cell.replace("\0", "").strip() for cell in cells]
            if any(cells):
                yield line, [cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell for cell in cells]
            line = reader.line_num + 1
    except csv.Error as error:
        raise SheetError(f"Line {line} cannot be read; is a quotation mark left open? ({error})") from error


def _by_column(header: list[str], rows: Iterator[tuple[int, list[str]]]) -> Iterator[tuple[int, dict[str, str]]]:
    if twice := next((name for name in header if name and header.count(name) > 1), None):
        raise SheetError(f"The header names the column {twice!r} twice.")
    for line, cells in rows:
        # Sheets that were pasted together repeat their header.
        if [cell.casefold() for cell in cells] != header:
            yield line, dict(zip(header, cells + [""] * len(header), strict=False))
