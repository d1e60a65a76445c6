"""A stand-in for the model hub on this machine, which turns callers away as the hub's documentation says."""

import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        *_, commit, file = self.path.split("/")
        status = self.server.status_of(file, self.headers["Authorization"])
        self.send_response(status)
        if status == 200:
            for name, value in {"Content-Length": "2", "ETag": file.encode().hex(), "X-Repo-Commit": commit}.items():
                self.send_header(name, value)
        elif status == 404 and self.server.has_the_model:
            self.send_header("X-Repo-Commit", commit)
            self.send_header("X-Error-Code", "EntryNotFound")
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        self.wfile.write(b"{}")

    def log_message(self, *args):
        pass


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """The real client's hub. Set its `status_of(file, token)`."""
    from huggingface_hub import constants

    with HTTPServer(("127.0.0.1", 0), Hub) as server:
        server.has_the_model = True
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        template = f"http://127.0.0.1:{server.server_port}/{{repo_id}}/resolve/{{revision}}/{{filename}}"
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", False)
        monkeypatch.setenv("HF_TOKEN", "made-up")
        yield server
        server.shutdown()
