"""The hub's real client, against a stand-in that turns callers away as the hub's documentation says."""

import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from huggingface_hub import constants

from buddybird.encoders.download import ModelRefused, ModelUnreachable, model_folder

COMMIT = "1" * 40


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        file = self.path.rpartition("/")[2]
        status = self.server.status_of(file, self.headers["Authorization"])
        self.send_response(status)
        self.send_header("Content-Length", "2")
        self.send_header("X-Repo-Commit", COMMIT)
        self.send_header(*(("X-Error-Code", "EntryNotFound") if status == 404 else ("ETag", file.encode().hex())))
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        self.wfile.write(b"{}")

    def log_message(self, *args):
        pass


@pytest.fixture
def hub(tmp_path, monkeypatch):
    with HTTPServer(("127.0.0.1", 0), Hub) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        template = f"http://127.0.0.1:{server.server_port}/{{repo_id}}/resolve/{{revision}}/{{filename}}"
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", False)
        monkeypatch.setenv("HF_TOKEN", "made-up")
        yield server
        server.shutdown()


def weights():
    return sorted(path.name for path in model_folder("whisper-base", COMMIT).iterdir() if "model" in path.name)


@pytest.mark.parametrize("status", [401, 403])
def test_a_bad_token_does_not_stand_in_the_way_of_a_public_model(hub, status):
    hub.status_of = lambda file, token: status if token else 200

    assert weights() == ["model.safetensors"]


def test_a_private_model_is_fetched_with_the_token_or_asks_for_one(hub):
    hub.status_of = lambda file, token: 401
    with pytest.raises(ModelRefused, match=r"\(401\).*HF_TOKEN"):
        weights()

    hub.status_of = lambda file, token: 200 if token else 401
    assert weights() == ["model.safetensors"]


def test_blocked_weights_are_not_taken_for_missing_ones(hub):
    hub.status_of = lambda file, token: 200 if file.endswith(".json") else 403
    with pytest.raises(ModelUnreachable, match=r"model\.safetensors .* \(403\).*firewall"):
        weights()

    hub.status_of = lambda file, token: 200
    assert weights() == ["model.safetensors"]


def test_weights_in_the_older_format_are_found(hub):
    hub.status_of = lambda file, token: 404 if file == "model.safetensors" else 200

    assert weights() == ["pytorch_model.bin"]
