import pkgutil
import re
import runpy
import tomllib
from collections import Counter
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parent.parent
UNLOCKED_EXTRAS = {"benchmarks", "voice-training"}


def test_the_lock_pins_every_dependency_within_its_bounds():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = [names for extra, names in project["optional-dependencies"].items() if extra not in UNLOCKED_EXTRAS]
    pins = [Requirement(line) for line in (ROOT / "constraints.txt").read_text().splitlines() if line[0] != "#"]

    for needed in (Requirement(line) for lines in (project["dependencies"], *extras) for line in lines):
        versions = [str(pin.specifier).removeprefix("==") for pin in pins if pin.name == canonicalize_name(needed.name)]
        assert versions, f"Run `make lock` for {needed}."
        assert all(version in needed.specifier for version in versions), f"Run `make lock` for {needed}."


@pytest.mark.parametrize(
    ("platform", "needs"),
    [
        (((3, 11), "Linux", "x86_64", "2.36"), None),
        (((3, 14), "Linux", "aarch64", "2.28"), None),
        (((3, 13), "Darwin", "arm64", "26.1.1"), None),
        (((3, 9), "Darwin", "arm64", "15.0"), "Python 3.11 to 3.14"),
        (((3, 15), "Linux", "x86_64", "2.41"), "Python 3.11 to 3.14"),
        (((3, 12), "Darwin", "x86_64", "15.0"), "Apple silicon"),
        (((3, 12), "Darwin", "arm64", "13.6"), "macOS 14"),
        (((3, 12), "Linux", "x86_64", ""), "glibc 2.28"),
        (((3, 11), "Linux", "armv7l", "2.36"), "64-bit"),
    ],
)
def test_make_names_what_a_platform_lacks(platform, needs):
    obstacle = runpy.run_path(str(ROOT / ".ci/check_platform.py"))["obstacle"](*platform)

    assert needs in obstacle if needs else obstacle is None


def test_the_layers_hold_every_package():
    [layers, *_others] = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["importlinter"]["contracts"]
    held = {name.strip() for layer in layers["layers"] for name in layer.split("|")}

    assert {f"buddybird.{each.name}" for each in pkgutil.iter_modules([ROOT / "buddybird"])} <= held


def test_no_two_classes_share_a_name():
    files = [file for top in ("buddybird", "evaluation", "gating", "judging") for file in (ROOT / top).rglob("*.py")]
    names = Counter(name for file in files for name in re.findall(r"^class (\w+)", file.read_text(), re.MULTILINE))

    assert {name for name, count in names.items() if count > 1} == {"Command", "Migration"}  # Django names these.
