"""A certificate authority that can vouch for this server's names, and for nothing else.

Some systems ignore the name constraints of a root that the user installed. So the root signs one issuer with the
same constraints, which every verifier enforces, and its own key is never stored.
"""

import secrets
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from ipaddress import ip_network
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

from buddybird.common.addresses import as_address
from buddybird.common.files import write_whole

ROOT_FILE, ISSUER_FILE, SERVER_FILE = "root.crt", "issuer.pem", "server.pem"
# Fixed, so that an authority which was made under a wrong clock never has to be trusted anew.
AUTHORITY_VALID = (datetime(2020, 1, 1, tzinfo=UTC), datetime(2080, 1, 1, tzinfo=UTC))
LIFETIME, RENEWED_BEFORE = timedelta(days=365), timedelta(days=30)  # Apple refuses more than 825 days.


@dataclass(frozen=True)
class _Signer:
    key: ec.EllipticCurvePrivateKey
    certificate: x509.Certificate

    def pem(self) -> bytes:
        plain = serialization.NoEncryption()
        key = self.key.private_bytes(serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, plain)
        return key + _pem(self.certificate)


def create_authority(folder: Path, hosts: Sequence[str]) -> None:
    """`hosts` are names and addresses. The folder appears whole, or not at all."""
    title, limits = f"BuddyBird at {hosts[0][:30]} ({secrets.token_hex(3)})", _constraints(hosts)
    root = _sign(title, None, AUTHORITY_VALID, [limits, x509.BasicConstraints(True, 1)])
    issuer = _sign(f"{title} issuer", root, AUTHORITY_VALID, [limits, x509.BasicConstraints(True, 0)])
    folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    draft = Path(tempfile.mkdtemp(dir=folder.parent))
    write_whole(draft / ROOT_FILE, _pem(root.certificate))
    write_whole(draft / ISSUER_FILE, issuer.pem())
    draft.rename(folder)


def renew_if_due(folder: Path, now: datetime) -> bool:
    """The server's key and chain, for all the names that the authority may vouch for. True if they are new."""
    if (path := folder / SERVER_FILE).exists():
        current = x509.load_pem_x509_certificate(path.read_bytes())
        if current.not_valid_before_utc <= now < current.not_valid_after_utc - RENEWED_BEFORE:
            return False
    stored = (folder / ISSUER_FILE).read_bytes()
    key, certificate = serialization.load_pem_private_key(stored, None), x509.load_pem_x509_certificate(stored)
    assert isinstance(key, ec.EllipticCurvePrivateKey)
    permitted = certificate.extensions.get_extension_for_class(x509.NameConstraints).value.permitted_subtrees or []
    names = [x509.IPAddress(each.value[0]) if isinstance(each, x509.IPAddress) else each for each in permitted]  # type: ignore[index]
    extensions = [x509.SubjectAlternativeName(names), x509.BasicConstraints(False, None)]
    server = _sign("BuddyBird server", _Signer(key, certificate), (now - timedelta(days=2), now + LIFETIME), extensions)
    write_whole(path, server.pem() + _pem(certificate))
    return True


def fingerprint(folder: Path) -> str:
    return x509.load_pem_x509_certificate((folder / ROOT_FILE).read_bytes()).fingerprint(hashes.SHA256()).hex()


def _constraints(hosts: Sequence[str]) -> x509.NameConstraints:
    addresses = [x509.IPAddress(ip_network(address)) for address in map(as_address, hosts) if address]
    names = [host for host in hosts if not as_address(host)]
    # A name also permits all below it, and a machine may be called `dev`, or `example.com`.
    below = [x509.DNSName(f".{name}") for name in names if name != "localhost" and not name.endswith(".local")]
    return x509.NameConstraints([*addresses, *map(x509.DNSName, names)], below or None)


def _sign(
    title: str, signer: _Signer | None, valid: tuple[datetime, datetime], extensions: Sequence[x509.ExtensionType]
) -> _Signer:
    """A new key and its certificate. With no signer, it signs itself."""
    key, subject = ec.generate_private_key(ec.SECP256R1()), x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, title)])
    signing_key, issuer = (signer.key, signer.certificate.subject) if signer else (key, subject)
    is_authority = any(isinstance(each, x509.NameConstraints) for each in extensions)
    unused = ("content_commitment", "key_encipherment", "data_encipherment", "key_agreement", "encipher_only")
    usage = x509.KeyUsage(
        digital_signature=not is_authority,
        key_cert_sign=is_authority,
        crl_sign=is_authority,
        decipher_only=False,
        **dict.fromkeys(unused, False),
    )
    builder = (
        x509.CertificateBuilder()
        .subject_name(subject)
        .issuer_name(issuer)
        .public_key(key.public_key())
        .serial_number(x509.random_serial_number())
        .not_valid_before(valid[0])
        .not_valid_after(valid[1])
        .add_extension(usage, critical=True)
        .add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), critical=False)
        .add_extension(x509.AuthorityKeyIdentifier.from_issuer_public_key(signing_key.public_key()), critical=False)
    )
    if signer:  # So that the issuer can sign no mail and no code.
        builder = builder.add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]), critical=False)
    for each in extensions:
        builder = builder.add_extension(each, critical=not isinstance(each, x509.SubjectAlternativeName))
    return _Signer(key, builder.sign(signing_key, hashes.SHA256()))


def _pem(certificate: x509.Certificate) -> bytes:
    return certificate.public_bytes(serialization.Encoding.PEM)
