"""Every server here is the test's own, on 127.0.0.1."""

import socket
import ssl
from datetime import timedelta
from functools import partial

import pytest
import requests
from cryptography import x509
from cryptography.hazmat.primitives import serialization
from django.core.handlers.wsgi import WSGIHandler
from django.test import Client
from django.utils import timezone

from buddybird import wsgi
from buddybird.listening.client.pairing import pair_by_link
from buddybird.ops import supervisor
from buddybird.ops.sockets import listen
from buddybird.ops.tls import authority, identity
from tests.servers import running_web_server
from tests.sounds import tone


@pytest.fixture
def home(settings, tmp_path, monkeypatch):
    """A machine whose addresses are those in `home.addresses`. Nothing calls them."""

    class Machine:
        addresses = ["192.168.1.20"]
        identity = staticmethod(partial(identity.current_identity, "0.0.0.0", 8000))

    settings.HOME_DIR, settings.ALLOWED_HOSTS = tmp_path, ["*"]
    monkeypatch.setattr(identity, "machine_addresses", lambda every: Machine.addresses)
    monkeypatch.setattr(socket, "gethostname", lambda: "Mina's Laptop.lan")
    return Machine


def accepts(root, chain, host):
    """A handshake in memory, as strict as Python 3.13's."""
    client = ssl.create_default_context(cafile=root)
    client.verify_flags |= ssl.VERIFY_X509_STRICT
    server = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    server.load_cert_chain(chain)
    up, down = ssl.MemoryBIO(), ssl.MemoryBIO()
    ends = [client.wrap_bio(down, up, server_hostname=host), server.wrap_bio(up, down, server_side=True)]
    try:
        for end in ends:
            with pytest.raises(ssl.SSLWantReadError):
                end.do_handshake()
        ends[0].do_handshake()
    except ssl.SSLCertVerificationError as error:
        return error.verify_message
    return True


def test_the_certificate_holds_for_this_machines_names(home, settings):
    settings.ALLOWED_HOSTS = ["birds.example.com", ".example.org", "localhost"]
    found = home.identity()

    names = ["birds.example.com", "192.168.1.20", "mina-s-laptop.local", "localhost", "127.0.0.1", "::1"]
    assert {accepts(found.folder / "root.crt", found.folder / "server.pem", name) for name in names} == {True}
    assert found.url == "https://birds.example.com:8000"
    assert {path.stat().st_mode & 0o777 for path in found.folder.iterdir()} == {0o600}


@pytest.mark.parametrize("site", ["bank.example.com", "a.birds.example.com", "printer.local", "192.168.1.1", "fd00::1"])
def test_whoever_steals_the_stored_keys_can_vouch_for_no_other_site(home, settings, tmp_path, site):
    settings.ALLOWED_HOSTS = ["birds.example.com"]
    folder = home.identity().folder
    stolen = (folder / "issuer.pem").read_bytes()
    issuer = authority._Signer(serialization.load_pem_private_key(stolen, None), x509.load_pem_x509_certificate(stolen))
    name = x509.IPAddress(address) if (address := authority.as_address(site)) else x509.DNSName(site)
    forged = authority._sign("Forged", issuer, authority.AUTHORITY_VALID, [x509.SubjectAlternativeName([name])])
    (tmp_path / "forged.pem").write_bytes(forged.pem() + issuer.certificate.public_bytes(serialization.Encoding.PEM))

    assert accepts(folder / "root.crt", tmp_path / "forged.pem", site).endswith("subtree violation")
    assert sum(path.read_text().count("BEGIN PRIVATE KEY") for path in folder.iterdir()) == 2  # Not the root's.


def test_each_address_keeps_the_authority_that_phones_already_trust(home):
    at_home = home.identity()
    home.addresses = ["10.0.0.7"]
    away = home.identity()
    home.addresses = ["172.17.0.1", "192.168.1.20"]

    assert home.identity() == at_home and away.fingerprint != at_home.fingerprint


def test_a_running_server_is_given_a_renewed_certificate_under_the_same_authority(home, clock, db, monkeypatch):
    started = []

    class UnstartedChild:
        def __init__(self, name, command, env, **_):
            self.name, self.replace = name, started.append
            started.append(env)

        def needs_restart(self):
            return False

    monkeypatch.setattr(supervisor, "Child", UnstartedChild)
    monkeypatch.setattr(supervisor, "needs_own_https", lambda address: True)
    monkeypatch.setattr(supervisor, "IDENTITY_SECONDS", 0)
    monkeypatch.setattr(supervisor, "close_old_connections", lambda: None)
    with listen("127.0.0.1", 0) as listener:
        watcher = supervisor.Supervisor(listener, "0.0.0.0", print)
        watcher.start_web(["*"])
        for days in (334, 2):
            assert len(started) == 1
            clock.advance(days=days)
            watcher.watch(until=iter([False, True]).__next__)

    renewed = x509.load_pem_x509_certificate((watcher.identity.folder / "server.pem").read_bytes())
    assert len(started) == 2 and started[1].items() <= started[0].items()
    assert renewed.not_valid_after_utc == timezone.now() + timedelta(days=365)


def test_only_an_address_beyond_loopback_with_no_proxy_needs_it(settings):
    assert [identity.needs_own_https(each) for each in ("127.0.0.1", "::1", "0.0.0.0", "::", "192.168.1.20")] == [
        *(False, False, True, True, True)
    ]
    settings.SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    assert not identity.needs_own_https("0.0.0.0")


@pytest.fixture
def own_https(home, settings):
    found = home.identity()
    for name, value in found.environment.items():
        setattr(settings, name.removeprefix("BUDDYBIRD_"), value)
    return found


def test_one_port_speaks_both_and_the_command_trusts_it_by_its_link(
    own_https, transactional_db, api, tmp_path, settings, monkeypatch
):
    monkeypatch.setattr(wsgi, "application", WSGIHandler())  # Its middleware reads the settings once.
    with (
        running_web_server() as (_, (host, port)),
        socket.create_connection((host, port)),
        requests.Session() as session,
    ):
        settings.OWN_HTTPS_URL = url = f"https://{host}:{port}"
        with pytest.raises(requests.exceptions.SSLError):
            requests.get(f"{url}/livez")
        secure = requests.get(f"{url}/admin/login/", verify=own_https.folder / "root.crt")
        plain = requests.get(f"http://{host}:{port}/admin/login/")

        pairing = pair_by_link(api.post("/api/v1/listeners/", {"name": "Pi"}).json()["pairing"]["link"], tmp_path)
        beat = pairing.request(session, "POST", "heartbeat/", json={"state": "listening", "seconds": 1})
        fields = {"client_id": "one", "captured_at": timezone.now()}
        upload = pairing.request(session, "POST", "clips/", data=fields, files={"audio": tone(10)})
        session.close()

    assert [cookie.secure for answer in (secure, plain) for cookie in answer.cookies] == [True, False]
    assert beat.json()["name"] == "Pi" and upload.status_code == 201


def test_plain_http_from_another_machine_gets_only_the_certificate(own_https, db):
    phone = Client(REMOTE_ADDR="192.168.1.30", HTTP_ACCEPT_LANGUAGE="en")
    login = phone.post("/api/v1/auth/login/", {"email": "a@example.com", "password": "secret"})

    assert (login.status_code, login.json()["code"]) == (503, "https_required")
    assert phone.get("/listen/?a=1")["Location"] == "https://192.168.1.20:8000/listen/?a=1"
    assert own_https.fingerprint.upper() in phone.get("/trust/").text.replace(" ", "")
    assert phone.get("/trust/buddybird.crt").content == (own_https.folder / "root.crt").read_bytes()
    assert phone.get("/listen/", secure=True).status_code == 200
