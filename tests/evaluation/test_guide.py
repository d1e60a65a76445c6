"""The examples in the researchers' guide and the manifests' page."""

import io
import re
import shlex
import shutil
from pathlib import Path

import pytest
from django.core.management import call_command

from buddybird.manifests import read_examples, write_manifest

DOCS = Path(__file__).parents[2] / "docs"


def examples(page, language):
    found = re.findall(f"```{language}\n(.*?)```", (DOCS / page).read_text(encoding="utf-8"), re.DOTALL)
    assert found
    return found


def run_commands(page):
    out = io.StringIO()
    for line in "".join(examples(page, "sh")).splitlines():
        call_command(*shlex.split(line, comments=True)[1:], stdout=out)
    return out.getvalue()


@pytest.fixture(autouse=True)
def in_the_flocks_folder(manifest, tmp_path, monkeypatch):
    shutil.copytree(manifest.parent, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


def test_fit_save_and_register(scenes, engine, db, monkeypatch):
    shutil.copytree(scenes, ".", dirs_exist_ok=True)
    monkeypatch.setattr("evaluation.study.fitting.fit_engine", lambda *_, **__: engine)  # Another test fits.
    monkeypatch.setattr("evaluation.study.evaluate.CLIPS_A_PROCESS", 10**6)

    said = run_commands("research.md")

    assert said.startswith("The engine finds") and said.count("Registered ") == 2 and Path("curve.svg").exists()


def test_import_and_export(db):
    entries = read_examples(Path("flock.csv"))
    for name, wanted in (("dev.csv", True), ("test.csv", False)):
        Path(name).write_bytes(write_manifest(e for e in entries if (e.household == entries[0].household) == wanted))

    run_commands("manifests.md")

    sizes = [len(read_examples(Path(name))) for name in ("labels/manifest.csv", "flock/dev.csv", "flock/test.csv")]
    assert sizes == [90, 15, 75]


def test_the_sample_manifest_reads():
    Path("sample.csv").write_text(sample := examples("manifests.md", "csv")[0], encoding="utf-8")
    Path("audio").mkdir()
    for file in re.findall(r"^audio/[^,]+", sample, re.MULTILINE):
        Path(file).touch()

    assert [entry.accurate for entry in read_examples(Path("sample.csv"))] == [True, False, True, True]
