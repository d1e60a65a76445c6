"""`openapi-python-client` makes a client of the served schema, and the client calls the real web server."""

import importlib
import io
import re
import subprocess
import sys
from types import SimpleNamespace
from uuid import UUID

import pytest
import requests

from tests.conftest import PASSWORD
from tests.sounds import tone

PACKAGE = "generated_birds"


@pytest.fixture
def generated(web_url, tmp_path, monkeypatch):
    """Its models and types, and each operation by its id. Every module has been imported."""
    schema = requests.get(f"{web_url}/api/schema/", timeout=120)
    (tmp_path / "schema.json").write_bytes(schema.content)
    (tmp_path / "config.yaml").write_text("post_hooks: []")  # They only tidy the code.
    options = f"--path schema.json --config config.yaml --meta none --output-path {PACKAGE} --fail-on-warning"
    command = [sys.executable, "-m", "openapi_python_client", "generate", *options.split()]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr

    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    paths = [path.relative_to(tmp_path).with_suffix("") for path in (tmp_path / PACKAGE).rglob("[!_]*.py")]
    modules = {path: importlib.import_module(".".join(path.parts)) for path in paths}
    operations = {path.name: module for path, module in modules.items() if path.parts[1] == "api"}
    assert set(operations) == {
        each["operationId"] for path in schema.json()["paths"].values() for each in path.values()
    }
    return SimpleNamespace(package=sys.modules[PACKAGE], operations=operations, schema=schema.json())


def test_a_generated_client_works(generated, web_url, word, owner, judged, things, monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    package, sound = generated.package, tone(2)
    models, client = package.models, package.Client(web_url, raise_on_unexpected_status=True)

    def call(operation, *args, **options):
        return generated.operations[operation].sync_detailed(*args, client=client, **options).parsed

    def file():
        return package.types.File(io.BytesIO(sound), "sound.wav")

    token = call("auth_login_create", body=models.LoginRequest(owner.email, PASSWORD)).token
    client = package.AuthenticatedClient(web_url, token, raise_on_unexpected_status=True)
    bird = call("birds_create", body=models.BirdRequest("Mango"))
    assert call("birds_partial_update", bird.id, body=models.PatchedBirdRequest(name="Papaya")).name == "Papaya"
    assert call("birds_retrieve", UUID(int=1)).code == "not_found"
    assert call("birds_create", body=models.BirdRequest("")).fields["name"][0].code == "blank"

    clip = call("clips_create", body=models.ClipUploadRequest(bird=bird.id, audio=file(), word=word.id))
    assert (clip.outcome, clip.named_word, clip.duration) == ("pending", word.id, 2)
    assert call("clips_audio_retrieve", clip.id).payload.read() == sound
    batch = call("clips_batch_create", body=models.BatchRequest([file()], f'[{{"bird": "{bird.id}"}}]'))
    assert batch.results[0].status == 201
    recording = call("recordings_create", body=models.UploadedRecordingRequest("sunday", len(sound)))
    assert call("recordings_parts_update", recording.id, 0, body=models.UploadPartRequest(file())).state == "listening"
    assert call("recordings_timeline_list", recording.id).results == []

    mimic = judged(said=[(word, 0.7, 0.2, 0.9), (word, 0.4, 2, 3, "maybe"), (word, 0.4, 4, 5, "maybe")])
    answer = models.NewAnswerRequest.from_dict({"said": "squawk", "start": 2, "end": 3})
    assert call("clips_answers_create", mimic.id, body=answer).clip.matches[0].word_text == word.text
    assert "event: clips" in call("live_retrieve", seconds=0)

    # Every other read must parse too.
    for path, methods in generated.schema["paths"].items():
        if (read := methods.get("get")) and not path.startswith(("/api/v1/live/", "/api/v1/listener/")):
            ids = [things[name].id for name in re.findall(r"(\w+)/\{", path)]
            response = generated.operations[read["operationId"]].sync_detailed(*ids, client=client)
            assert response.status_code == 200 and response.parsed is not None, path
