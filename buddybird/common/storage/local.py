import os
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from django.core.files import File
from django.core.files.storage import FileSystemStorage

PROBE_BYTES = 2**20


class LocalFiles(FileSystemStorage):
    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        with suppress(OSError):  # Reading or writing will report it.
            Path(self.location).mkdir(mode=0o700, exist_ok=True)

    def _open(self, name: str, mode: str = "rb") -> File:
        if not Path(self.location).is_dir():
            raise OSError(f"The folder {self.location} is not there.")
        return super()._open(name, mode)  # type: ignore[misc]

    def _save(self, name: str, content: File) -> str:
        try:
            name = super()._save(name, content)  # type: ignore[misc]
            # The row is flushed when it commits, and after a power cut it must still find its file.
            _flush(Path(self.path(name)))
            _flush(Path(self.path(name)).parent)
        except OSError:
            with suppress(OSError):
                self.delete(name)  # A full disk leaves part of one.
            raise
        return name

    def probe(self) -> None:
        """Raises unless a clip could be stored."""
        with tempfile.TemporaryFile(dir=self.location) as file:
            file.write(bytes(PROBE_BYTES))

    def inventory(self) -> Iterator[tuple[str, float]]:
        """Each file's name, and when it was written."""
        for folder, _, names in os.walk(self.location):
            for path in (Path(folder, name) for name in names):
                with suppress(FileNotFoundError):  # Erased since the folder was listed.
                    yield path.relative_to(self.location).as_posix(), path.stat().st_mtime


def _flush(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
