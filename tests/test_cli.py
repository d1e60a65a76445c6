import subprocess
import sys

import pytest
from django.core.exceptions import ImproperlyConfigured

from buddybird.common import environment

HEAVY = {"librosa", "matplotlib", "numba", "onnxruntime", "sklearn", "torch", "transformers"}


def run(*arguments):
    """What it printed, and the packages that it imported."""
    done = subprocess.run([sys.executable, "-X", "importtime", *arguments], capture_output=True, text=True, check=True)
    return done.stdout, {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}


def test_help_leads_with_our_commands_and_loads_no_model_library():
    output, imported = run("-m", "buddybird", "--help")

    assert [line.split()[0] for line in output.splitlines() if line.startswith("  ")][:2] == ["serve", "judge"]
    assert "django" in imported
    assert not HEAVY & imported


def test_the_web_server_and_an_idle_worker_load_no_model_library():
    script = "import buddybird.wsgi, buddybird.urls, buddybird.celery as c; c.app.loader.import_default_modules()"

    _, imported = run("-c", script)

    assert "buddybird.pipeline.worker" in imported
    assert not HEAVY & imported


@pytest.mark.parametrize("read", [environment.flag, environment.number])
def test_a_mistyped_setting_is_named(read, monkeypatch):
    monkeypatch.setenv("BUDDYBIRD_SOMETHING", "maybe")

    with pytest.raises(ImproperlyConfigured, match="BUDDYBIRD_SOMETHING"):
        read("BUDDYBIRD_SOMETHING", 1)
