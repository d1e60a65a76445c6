"""By which address phones reach this server, and the certificate for it."""

import hashlib
import re
import socket
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import psutil
from django.conf import settings
from django.utils import timezone

from buddybird.common.addresses import EVERY_ADDRESS, as_address, in_url, is_loopback
from buddybird.ops.tls import authority
from buddybird.ops.tls.trust import TRUST_PAGE, in_pairs

LOOPBACK = ("localhost", "127.0.0.1", "::1")


@dataclass(frozen=True)
class Identity:
    url: str
    folder: Path
    fingerprint: str
    renewed_at: float

    @property
    def environment(self) -> dict[str, str]:
        return {
            "BUDDYBIRD_OWN_HTTPS_URL": self.url,
            "BUDDYBIRD_OWN_TLS_FOLDER": str(self.folder),
            "BUDDYBIRD_OWN_CA_FINGERPRINT": self.fingerprint,
        }

    @property
    def instructions(self) -> str:
        return (
            f"  Phones       {self.url}/\n"
            "  It has a certificate of its own, so a browser warns until it is told to trust it. For the steps, open\n"
            f"  {self.url.replace('https', 'http', 1)}{TRUST_PAGE} on each device.\n"
            f"  Certificate  {self.folder / authority.ROOT_FILE}\n"
            f"  SHA-256      {in_pairs(self.fingerprint)}\n"
        )


def needs_own_https(address: str) -> bool:
    """For the address that the socket is bound to. With BUDDYBIRD_HTTPS, a proxy ends TLS."""
    return not (is_loopback(address) or settings.SECURE_PROXY_SSL_HEADER)


def current_identity(host: str, port: int) -> Identity:
    """Each address has an authority of its own, so a laptop that comes home is trusted as before."""
    allowed = (name.strip("[]").lower() for name in settings.ALLOWED_HOSTS)
    named = [name for name in allowed if name[0] not in "*." and not is_loopback(name)]
    places = [host] if host not in EVERY_ADDRESS else machine_addresses(host) or [_local_name()]
    choices = [list(dict.fromkeys([*named, place])) for place in places]
    hosts = next((each for each in choices if _folder(each).exists()), choices[0])
    if not (folder := _folder(hosts)).exists():
        authority.create_authority(folder, list(dict.fromkeys([*hosts, _local_name(), *LOOPBACK])))
    authority.renew_if_due(folder, timezone.now())
    renewed_at = (folder / authority.SERVER_FILE).stat().st_mtime
    return Identity(f"https://{in_url(hosts[0])}:{port}", folder, authority.fingerprint(folder), renewed_at)


def machine_addresses(every: str) -> list[str]:
    """Those of its family that another device could call, the busiest interface's first."""
    family = socket.AF_INET6 if ":" in every else socket.AF_INET
    traffic = psutil.net_io_counters(pernic=True)
    up = [name for name, stats in psutil.net_if_stats().items() if stats.isup and "pointopoint" not in stats.flags]
    up.sort(key=lambda name: -traffic[name].bytes_recv if name in traffic else 0)
    interfaces = psutil.net_if_addrs()
    found = (as_address(each.address) for name in up for each in interfaces.get(name, ()) if each.family == family)
    return [str(address) for address in found if address and not (address.is_loopback or address.is_link_local)]


def _local_name() -> str:
    """As mDNS announces it."""
    label = re.sub(r"[^a-z0-9]+", "-", socket.gethostname().lower().partition(".")[0]).strip("-")
    return f"{label or 'buddybird'}.local"


def _folder(hosts: Sequence[str]) -> Path:
    return settings.HOME_DIR / "tls" / hashlib.sha256(" ".join(sorted(hosts)).encode()).hexdigest()[:12]
