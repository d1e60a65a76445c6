"""Zip files of labelled recordings, which may come from anywhere."""

import re
import shutil
import stat
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from lzma import LZMAError
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import BadZipFile, ZipFile, ZipInfo

from buddybird.common.charsets import CharsetError, decode_text
from buddybird.corpus.folders import REFERENCES
from buddybird.corpus.reading import MANIFEST
from buddybird.fitting.examples import Progress, quietly

MAX_UNPACKED_BYTES = 50 * 10**9
MAX_MEMBERS = 200_000
MAX_DEPTH = 20
UTF_8_FLAG = 0x800


@contextmanager
def unpacked(archive: Path, progress: Progress = quietly) -> Iterator[Path]:
    """A temporary folder, named after the zip file or the one folder that it holds. Raises ValueError."""
    with TemporaryDirectory(prefix="buddybird-import-") as scratch:
        root = Path(scratch, archive.stem.strip(".") or "upload")
        root.mkdir()
        try:
            with ZipFile(archive) as opened:
                _extract(opened, root, progress)
        # A RuntimeError is a password, or a compression that Python lacks.
        except (BadZipFile, EOFError, LZMAError, OSError, RuntimeError, ValueError, zlib.error) as error:
            cause = getattr(error, "strerror", None) or error
            raise ValueError(f"{archive.name} cannot be unpacked: {cause}") from error
        while len(held := list(root.iterdir())) == 1 and held[0].is_dir() and held[0].name.casefold() != REFERENCES:
            root = held[0]
        yield root


def sides_of(source: Path) -> list[Path]:
    """A folder with no manifest.csv may hold a dev and a test side, as manifests or as folders."""
    if not source.is_dir() or (source / MANIFEST).exists():
        return [source]
    for suffix in (".csv", ""):
        sides = [source / f"dev{suffix}", source / f"test{suffix}"]
        if all(map(Path.exists, sides)):
            return sides
    return [source]


def _extract(archive: ZipFile, root: Path, progress: Progress) -> None:
    members = [member for member in archive.infolist() if not member.is_dir()]
    size = sum(member.file_size for member in members)  # No member is read past the size that it states.
    if len(members) > MAX_MEMBERS or size > MAX_UNPACKED_BYTES:
        raise ValueError(f"the limits are {MAX_MEMBERS:,} files and {MAX_UNPACKED_BYTES // 10**9} GB unpacked.")
    if size > shutil.disk_usage(root).free / 2:
        raise ValueError(f"its {size // 10**6:,} MB would take over half the room in the temporary folder.")
    for done, (member, name) in enumerate(zip(members, _names(members), strict=True)):
        progress(done, len(members))
        parts = [part for part in re.split(r"[\\/]", name) if part not in ("", ".")]
        if ".." in parts or stat.S_ISLNK(member.external_attr >> 16):
            raise ValueError(f"{name} is a link, or leads out of its folder.")
        if len(parts) > MAX_DEPTH:
            raise ValueError(f"the limit is {MAX_DEPTH} folders deep.")
        if member.flag_bits & 1:
            raise ValueError("it has a password.")
        if any(part.startswith((".", "__MACOSX")) for part in parts):
            continue
        (path := root.joinpath(*parts)).parent.mkdir(parents=True, exist_ok=True)
        with archive.open(member) as source, path.open("wb") as copy:
            shutil.copyfileobj(source, copy)


def _names(members: list[ZipInfo]) -> list[str]:
    """Windows and macOS leave a name's encoding unstated, and Python then reads it as CP437."""
    unstated = [member.filename for member in members if not member.flag_bits & UTF_8_FLAG]
    try:
        names = iter(decode_text("\n".join(unstated).encode("cp437")).split("\n"))
    except CharsetError as error:
        raise ValueError("the encoding of its files' names is in doubt. Zip it with UTF-8 names.") from error
    return [member.filename if member.flag_bits & UTF_8_FLAG else next(names) for member in members]
