import os
import tempfile
from pathlib import Path


def write_whole(path: Path, content: bytes) -> None:
    """Even after a power cut, the file holds all of it or what it held before. Only its owner can read it."""
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".") as folder:
        with tempfile.NamedTemporaryFile(dir=folder, delete=False) as draft:
            draft.write(content)
            draft.flush()
            os.fsync(draft.fileno())
        Path(draft.name).replace(path)
