"""The hub's real client, against a stand-in hub on this machine."""

import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from huggingface_hub import constants

from buddybird.encoders import download
from buddybird.engine.defaults import FIRST_CHOICE, SECOND_CHOICE, default_encoder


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


@pytest.mark.parametrize("status", [403, 404])
def test_a_refusal_switches_to_whisper_for_good_and_says_so(hub, status):
    hub.statuses, said = [status], []
    assert default_encoder(said.append) == SECOND_CHOICE
    hub.statuses = [200]
    assert default_encoder(said.append) == SECOND_CHOICE
    assert len(said) == 1
    assert str(status) in said[0]


def test_a_lasting_fault_is_reported_and_switches_nothing(hub):
    hub.statuses = [503]
    with pytest.raises(download.ModelUnreachable, match="could not be downloaded"):
        default_encoder(print)
    hub.statuses = [200]
    assert default_encoder(print) == FIRST_CHOICE


def test_a_passing_fault_is_retried(hub):
    hub.statuses = [503] * 7 + [200]
    assert default_encoder(print) == FIRST_CHOICE
