"""The hub's real client, against a stand-in hub on this machine."""

import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from huggingface_hub import constants

from buddybird.encoders import download


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        status = self.server.statuses.pop(0) if len(self.server.statuses) > 1 else self.server.statuses[0]
        self.send_response(status)
        for name, value in {"ETag": "1", "Content-Length": "2", "X-Repo-Commit": self.path.split("/")[-2]}.items():
            if status == 200:
                self.send_header(name, value)
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        self.wfile.write(b"{}")

    def log_message(self, *args):
        pass


@pytest.fixture
def hub(weights, tmp_path, monkeypatch):
    server = HTTPServer(("127.0.0.1", 0), Hub)
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    address = f"http://127.0.0.1:{server.server_port}"
    monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", address + "/{repo_id}/resolve/{revision}/{filename}")
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr("time.sleep", lambda seconds: None)
    yield server
    server.shutdown()
    server.server_close()


def fetch():
    return download.hub_file("someone/model", "config.json", "0" * 40)


@pytest.mark.parametrize("status", [403, 404])
def test_a_refusal_names_its_status_and_is_not_remembered(hub, status):
    hub.statuses = [status]
    with pytest.raises(download.ModelRefused, match=str(status)):
        fetch()
    hub.statuses = [200]
    assert fetch().read_text() == "{}"


def test_a_lasting_fault_is_reported(hub):
    hub.statuses = [503]
    with pytest.raises(download.ModelUnreachable, match="could not be downloaded"):
        fetch()


def test_a_passing_fault_is_retried(hub):
    hub.statuses = [503] * 7 + [200]
    assert fetch().read_text() == "{}"


@pytest.mark.parametrize(("content", "kept"), [(b"weights", True), (b"wei\0\0ts", False)])
def test_downloaded_weights_are_discarded_if_they_differ_from_their_digest(tmp_path, content, kept):
    blob = tmp_path / hashlib.sha256(b"weights").hexdigest()
    blob.write_bytes(content)
    (tmp_path / "model.safetensors").symlink_to(blob)
    download.discard_damaged(tmp_path)
    assert blob.exists() == (tmp_path / "model.safetensors").is_symlink() == kept
