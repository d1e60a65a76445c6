"""The Korean catalogue and the strings that it must hold, without GNU gettext. Run this module to compile it."""

import io
from functools import cache
from pathlib import Path

import unfold
from babel.messages.extract import DEFAULT_KEYWORDS, extract
from babel.messages.mofile import write_mo
from babel.messages.pofile import read_po
from django.utils.translation.template import templatize

from buddybird.app.assets import script_strings
from buddybird.engine import results

ROOT = Path(__file__).parents[1]
CATALOGUE = ROOT / "buddybird" / "locale" / "ko" / "LC_MESSAGES" / "django.po"
KEYWORDS = DEFAULT_KEYWORDS | {
    "gettext_lazy": None,
    "gettext_noop": None,
    "ngettext_lazy": (1, 2),
    "pgettext_lazy": DEFAULT_KEYWORDS["pgettext"],
}


def strings_in(*folders, skip=()):
    """Each (context, message) with its first file. A message with a plural is a pair."""
    found = {}
    for path in sorted(path for folder in folders for path in folder.rglob("*")):
        if path.suffix in (".py", ".html", ".txt") and not set(skip) & set(path.parts):
            source = path.read_text("utf-8")
            # Templates become stubs of Python, as they do for makemessages.
            lines = [source] if path.suffix == ".py" else [line.strip() for line in templatize(source).splitlines()]
            for line in lines:
                for _, message, _, context in extract("python", io.BytesIO(line.encode()), KEYWORDS):
                    found.setdefault((context, message), path)
    return found


@cache
def our_strings():
    folders = (ROOT / name for name in ("buddybird", "evaluation", "gating", "judging", "templates"))
    # The engine has no Django, so its reasons are translated where they are shown.
    reasons = {(None, reason): Path(results.__file__) for reason in results.REASONS.values()}
    scripts = {(None, text): path for text, path in script_strings().items()}
    return reasons | scripts | strings_in(*folders, skip=["migrations", "practice", "shipped"])


@cache
def theme_strings():
    """django-unfold brings no Korean. Its optional packages are not installed as apps."""
    return strings_in(Path(unfold.__file__).parent, skip=["contrib", "static", "unfold_crispy"])


def read_catalogue():
    return read_po(io.BytesIO(CATALOGUE.read_bytes()), abort_invalid=True)


if __name__ == "__main__":
    with CATALOGUE.with_suffix(".mo").open("wb") as compiled:
        write_mo(compiled, read_catalogue())
