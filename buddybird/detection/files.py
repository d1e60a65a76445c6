"""Which recordings `buddybird judge` was given, and where their label tables go."""

from collections.abc import Sequence
from pathlib import Path

from buddybird.corpus.folders import is_sound
from buddybird.detection.formats import TABLE_ENDINGS
from buddybird.engine.folders import files_in


def recordings_in(given: str) -> list[tuple[str, Path]]:
    """Each with its place within the given folder, of whose files only those named as audio or video count."""
    if not (root := Path(given)).is_dir():
        return [(given, Path(root.name))]
    if found := [(str(file), file.relative_to(root)) for file in files_in(root) if is_sound(file)]:
        return found
    raise ValueError(f"{given} holds no audio or video.")


def table_paths(recordings: Sequence[tuple[str, Path]], style: str, folder: Path) -> dict[str, Path]:
    """None may exist already: it could hold a person's labels."""
    if style not in TABLE_ENDINGS:
        raise ValueError(f"--output is for --format {' or '.join(TABLE_ENDINGS)}. Redirect the others to a file.")
    tables = {file: folder / place.with_name(place.stem + TABLE_ENDINGS[style]) for file, place in recordings}
    files: dict[Path, str] = {}
    for file, table in tables.items():
        if table.exists():
            raise ValueError(f"{table} exists. Give --output another folder.")
        if files.setdefault(table, file) != file:
            raise ValueError(f"{files[table]} and {file} would both be labelled in {table}. Judge them apart.")
    folder.mkdir(parents=True, exist_ok=True)
    return tables
