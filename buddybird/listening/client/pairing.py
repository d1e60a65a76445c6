"""The server that a listener is paired with."""

import hashlib
import json
import ssl
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, urlsplit

import requests

from buddybird.common.addresses import CERTIFICATE_PATH
from buddybird.common.files import write_whole
from buddybird.listening.client.errors import ListenError

PAIRING_FILE = "pairing.json"
TIMEOUT_SECONDS = (5, 60)
HOW_TO_PAIR = "On BuddyBird's Listen page, choose “Pair another device”, and give its link to --pair."


@dataclass(frozen=True)
class Pairing:
    server: str
    authority: str  # The file of the server's own certificate authority, if it has one.
    token: str = ""
    household: str = ""
    name: str = ""

    def request(self, session: requests.Session, method: str, path: str, **options: Any) -> requests.Response:
        return session.request(
            method,
            f"{self.server}/api/v1/listener/{path}",
            headers={"Authorization": f"Bearer {self.token}"} if self.token else {},
            verify=self.authority or True,
            timeout=TIMEOUT_SECONDS,
            allow_redirects=False,  # A Wi-Fi's login page would answer 200.
            **options,
        )


def stored_pairing(folder: Path) -> Pairing:
    try:
        return Pairing(**json.loads((folder / PAIRING_FILE).read_bytes()))
    except FileNotFoundError:
        raise ListenError(f"This machine is not paired yet. {HOW_TO_PAIR}") from None


def pair_by_link(link: str, folder: Path) -> Pairing:
    """The same link again gives the same pairing, so a service's command line may keep it."""
    parts = urlsplit(link.strip())
    secrets = {name: values[0] for name, values in parse_qs(parts.fragment).items()}
    if parts.scheme not in ("http", "https") or "pair" not in secrets:
        raise ListenError(f"That is not a whole pairing link; put it in quotes. {HOW_TO_PAIR}")
    used = folder / "used-code"
    if used.exists() and used.read_text() == secrets["pair"]:
        return stored_pairing(folder)
    server = f"{parts.scheme}://{parts.netloc}"
    try:
        with requests.Session() as session:
            authority = _fetch_authority(session, parts.netloc, secrets["ca"], folder) if "ca" in secrets else ""
            response = Pairing(server, authority).request(session, "POST", "pair/", json={"code": secrets["pair"]})
    except requests.RequestException as error:
        raise ListenError(f"Cannot reach {server}: {error}") from error
    if response.status_code != 200:
        raise ListenError(problem_in(response))
    answer = response.json()
    pairing = Pairing(server, authority, answer["token"], answer["household"], answer["name"])
    write_whole(folder / PAIRING_FILE, json.dumps(asdict(pairing)).encode())
    write_whole(used, secrets["pair"].encode())
    return pairing


def error_of(response: requests.Response) -> dict[str, Any]:
    """Empty unless it is our API that refused, and not a proxy on the way."""
    try:
        body = response.json()
    except ValueError:
        return {}
    return body if isinstance(body, dict) and {"code", "message"} <= body.keys() else {}


def problem_in(response: requests.Response) -> str:
    return error_of(response).get("message", f"The server answered with status {response.status_code}.")


def _fetch_authority(session: requests.Session, netloc: str, fingerprint: str, folder: Path) -> str:
    """Over plain HTTP, since the link's fingerprint vouches for it."""
    response = session.get(f"http://{netloc}{CERTIFICATE_PATH}", timeout=TIMEOUT_SECONDS)
    try:
        certificate = ssl.PEM_cert_to_DER_cert(response.text)
    except ValueError:
        certificate = b""
    if hashlib.sha256(certificate).hexdigest() != fingerprint:
        raise ListenError(f"The certificate at {netloc} is not the one that the link names. Ask for a new link.")
    # Written from what was checked: the answer could hold a second certificate after it.
    write_whole(path := folder / f"{fingerprint[:12]}.crt", ssl.DER_cert_to_PEM_cert(certificate).encode())
    return str(path)
