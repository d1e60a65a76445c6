"""The pages' static files, and the strings that their scripts show."""

import hashlib
import json
import re
from functools import cache
from pathlib import Path

STATIC_DIR = Path(__file__).parent / "static"
_TRANSLATED = re.compile(r'\bt\(\s*("(?:[^"\\]|\\.)*")')


@cache
def static_files() -> list[Path]:
    return sorted(path for path in STATIC_DIR.rglob("*") if path.is_file())


@cache
def static_version() -> str:
    return hashlib.sha256(b"".join(path.read_bytes() for path in static_files())).hexdigest()[:16]


@cache
def script_strings() -> dict[str, Path]:
    """Each literal that a script gives to `t()`, and that script."""
    scripts = (path for path in static_files() if path.suffix == ".js")
    return {json.loads(text): path for path in scripts for text in _TRANSLATED.findall(path.read_text("utf-8"))}
