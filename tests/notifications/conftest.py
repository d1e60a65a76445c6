"""Push services of our own on loopback. No test here may look up or reach any other host."""

import json
import os
import socket
import ssl
import threading
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer
from ipaddress import ip_address

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.kdf.hkdf import HKDF
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat, PublicFormat
from django.utils.http import urlsafe_base64_encode

LOOPBACK = "127.0.0.1"


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.received.append((self.headers, self.rfile.read(int(self.headers["Content-Length"]))))
        self.send_response(self.server.status)
        self.send_header("Location", self.server.location)
        self.end_headers()

    def log_message(self, *_):
        pass


class PushService(HTTPServer):
    def __init__(self, pem):
        super().__init__((LOOPBACK, 0), Handler)
        self.host = f"{LOOPBACK}:{self.server_port}"
        self.received, self.connections, self.status, self.location = [], 0, 201, "/message"
        self._tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self._tls.load_cert_chain(pem)

    def get_request(self):
        peer, address = super().get_request()
        self.connections += 1
        return self._tls.wrap_socket(peer, server_side=True), address


class Browser:
    """The receiving side of RFC 8291, written from the RFC and not with the sender's library."""

    def __init__(self, service):
        self._service, self._key, self._auth = service, ec.generate_private_key(ec.SECP256R1()), os.urandom(16)
        self._public = self._key.public_key().public_bytes(Encoding.X962, PublicFormat.UncompressedPoint)
        keys = {"p256dh": urlsafe_base64_encode(self._public), "auth": urlsafe_base64_encode(self._auth)}
        self.subscription = {"endpoint": f"https://{service.host}/send/se:cr-et_", "expirationTime": None, "keys": keys}

    @property
    def messages(self):
        return [self._decrypt(body) for _headers, body in self._service.received]

    def _decrypt(self, body):
        salt, sender, record = body[:16], body[21 : 21 + body[20]], body[21 + body[20] :]
        shared = self._key.exchange(ec.ECDH(), ec.EllipticCurvePublicKey.from_encoded_point(ec.SECP256R1(), sender))
        secret = HKDF(hashes.SHA256(), 32, self._auth, b"WebPush: info\0" + self._public + sender).derive(shared)
        key = HKDF(hashes.SHA256(), 16, salt, b"Content-Encoding: aes128gcm\0").derive(secret)
        nonce = HKDF(hashes.SHA256(), 12, salt, b"Content-Encoding: nonce\0").derive(secret)
        plain = AESGCM(key).decrypt(nonce, record, None).rstrip(b"\0")
        assert plain[-1] == 2 and len(body) <= 4096
        return json.loads(plain[:-1])


@pytest.fixture(scope="session")
def pem(tmp_path_factory):
    key, name, now = (
        ec.generate_private_key(ec.SECP256R1()),
        x509.Name.from_rfc4514_string("CN=push"),
        datetime.now(UTC),
    )
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now - timedelta(1), now + timedelta(1))
        .add_extension(x509.SubjectAlternativeName([x509.IPAddress(ip_address(LOOPBACK))]), critical=False)
        .sign(key, hashes.SHA256())
    )
    path = tmp_path_factory.mktemp("push") / "push.pem"
    path.write_bytes(
        certificate.public_bytes(Encoding.PEM) + key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
    )
    return path


@pytest.fixture
def start_service(pem, monkeypatch):
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(pem))
    monkeypatch.setenv("no_proxy", "*")
    with ExitStack() as held:

        def start():
            service = held.enter_context(PushService(pem))
            threading.Thread(target=service.serve_forever, args=[0.01]).start()
            held.callback(service.shutdown)
            return service

        yield start


@pytest.fixture
def service(start_service, settings):
    """The only one that the server may call."""
    service = start_service()
    settings.PUSH_HOSTS = [service.host]
    return service


@pytest.fixture
def browser(service, api):
    """The owner's, subscribed."""
    browser = Browser(service)
    assert api.post("/api/v1/account/push/", browser.subscription, format="json").status_code == 201
    return browser


@pytest.fixture(autouse=True)
def loopback_only(monkeypatch):
    look_up = socket.getaddrinfo

    def guarded(host, *args, **options):
        if host != LOOPBACK:
            pytest.fail(f"{host} was about to be looked up.")
        return look_up(host, *args, **options)

    monkeypatch.setattr(socket, "getaddrinfo", guarded)
