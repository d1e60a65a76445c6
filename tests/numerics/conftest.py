import json
from pathlib import Path
from subprocess import CompletedProcess
from types import SimpleNamespace

import pytest


@pytest.fixture
def weights(tmp_path, monkeypatch):
    """An operator's folder of models, with nothing compiled yet."""
    monkeypatch.setenv("BUDDYBIRD_WEIGHTS", str(tmp_path / "weights"))
    monkeypatch.setenv("BUDDYBIRD_MODELS", str(tmp_path / "models"))
    return tmp_path / "weights"


@pytest.fixture
def compiled_here(monkeypatch):
    """The compiler runs in this process, which has already spent its seconds on importing torch."""
    from buddybird.encoders.compiler import write_graph
    from buddybird.encoders.spec import EncoderSpec

    def run(command, **_):
        fields, source, destination = command[-3:]
        write_graph(EncoderSpec(**json.loads(fields)), Path(source), Path(destination))
        return CompletedProcess(command, 0)

    monkeypatch.setattr("buddybird.encoders.runtime.subprocess", SimpleNamespace(run=run))
